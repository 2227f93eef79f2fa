/*
 * join.h
 *	  Joining two sets of rows.
 */
#ifndef ENGINE_OPERATORS_JOIN_JOIN_H
#define ENGINE_OPERATORS_JOIN_JOIN_H

#include "engine/operators/operators.h"

#define LEFT 0
#define RIGHT 1

/* Two nodes that are equal in rows that match. */
typedef struct Equality
{
	int32_t nodes[2]; /* of the left, and of the right */
	bool nulls_match;
} Equality;

typedef struct Join
{
	const Job *job;
	const QueryOperator *op; /* it says which kind, and makes any new column */
	Rows sides[2];			 /* settled */
	Equality keys[QUERY_MAX_KEYS];
	uint32_t n_keys;
	int32_t *conditions; /* the other nodes that must be true */
	uint32_t n_conditions;
	const bool *wanted; /* for each node, whether it is evaluated on the result */

	/* If more pairs than this have equal keys, the join is not done. It sets how many have. */
	uint64_t most_pairs;
	uint64_t n_pairs;
} Join;

/* join.c: false if it has too many pairs. Otherwise the sides are used up. */
extern bool join_rows(Join *join, Rows *result);

/* table.c: the rows of one side, by their keys. */
typedef struct BuiltTable
{
	Work *work;
	JoinTable table;
	uint32_t n_places;
	uint64_t n_probe_ids;
	bool is_unique;
	Owned *owned;
} BuiltTable;

/* The sides get the keys as columns, if they lack them. */
extern BuiltTable table_build(const Join *join, Rows sides[2], int build);

/* Both fill "hits". table_find() also fills "found": ids if the table is unique, else leaders. */
extern void table_find(BuiltTable *built);
extern void table_test(BuiltTable *built);

/* Sets the bit of each build row whose keys some probe row has. */
extern void table_mark_matches(BuiltTable *built, uint64_t *matched);
extern void table_release(BuiltTable *built);

/* pairs.c: the pairs of rows with equal keys, a piece at a time. */
typedef struct PairLister
{
	BuiltTable *built;
	PairStep step;
	uint64_t n_pairs;
	uint64_t n_listed;
	uint32_t piece_size;
} PairLister;

/* After table_find(). */
extern PairLister pairs_create(BuiltTable *built);

/*
 * Starts again, with the probe rows that are set in the bitmap, which must be hits. Each is paired
 * with up to "taken" of the build rows that have its keys, after the first "skipped".
 */
extern void pairs_start(PairLister *lister, const uint64_t *probes, uint64_t skipped,
						uint64_t taken);

/* The ids of the next piece, by JoinSide, which last until the next call. False at the end. */
extern bool pairs_next(PairLister *lister, RowList piece[2]);
extern void pairs_release(PairLister *lister);

#endif /* ENGINE_OPERATORS_JOIN_JOIN_H */
