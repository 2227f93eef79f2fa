/*
 * groups.h
 *	  What the aggregate operator's parts share.
 */
#ifndef ENGINE_OPERATORS_GROUP_GROUPS_H
#define ENGINE_OPERATORS_GROUP_GROUPS_H

#include "engine/operators/group/measures.h"
#include "engine/operators/operators.h"

/* A hash table's size so far, and one that is sure to be enough. Both are 0 if there is none. */
typedef struct Sizing
{
	uint32_t n_slots;
	uint32_t enough;
} Sizing;

/* What the passes share. */
typedef struct Groups
{
	GroupStep step;
	GroupKey keys[QUERY_MAX_KEYS];
	bool has_digits; /* the keys give a slot, or a number that is hashed */
	Sizing hashing;	 /* until the slots have been found, unless they are direct */
	ColumnView *columns;
	Facts *facts;
} Groups;

/* slots.c */

extern void grow_table(Work *work, Sizing *sizing);

extern KeyTable create_key_table(Work *work, Sizing sizing, uint32_t n_keys);

extern void release_key_table(Work *work, const KeyTable *table);

/* Finds every kept row's slot, as often as it takes for the table to be large enough. */
extern void number_rows(const Rows *rows, Grouping *grouping, Sizing sizing);

/* Whether the groups are so many that a row's id should be the slot of each. */
extern bool has_many_groups(const Rows *rows, const QueryOperator *op);

extern void plan_slots(const Job *job, const Rows *rows, const QueryOperator *op, Groups *groups,
					   uint32_t n_words);

/* loop.c */

extern void set_loop(const Rows *rows, const QueryOperator *op, Groups *groups, MeasurePlan *plan);

extern uint64_t find_read_columns(const Rows *rows, const QueryOperator *op);

extern void find_if_narrow(const Rows *rows, const MeasurePlan *plan, Grouping *grouping);

/* Chooses their evaluator too. A heavy filter stays in the loop, where it can share a walk. */
extern void upload_row_programs(const Rows *rows, const QueryOperator *op, GroupKey *keys,
								MeasurePlan *plan, Grouping *grouping);

/* Tests the pending filter once, unless the loop is the general one over rows, which tests it. */
extern void find_kept(const Rows *rows, Grouping *grouping);

extern void run_loop(const Rows *rows, const MeasurePlan *plan, Grouping *grouping);

#endif /* ENGINE_OPERATORS_GROUP_GROUPS_H */
