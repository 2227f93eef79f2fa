/*
 * group_agg.h
 *	  Recognising gpu.group_agg, and building its result from finished groups.
 *
 * The aggregate gives an array of (key, n_rows, n_values, sum, min, max, avg), in no particular
 * order, or NULL if there were no rows.
 */
#ifndef FUNCTIONS_GROUP_AGG_H
#define FUNCTIONS_GROUP_AGG_H

#include "nodes/primnodes.h"
#include "utils/array.h"

#include "core/wire/protocol.h"

/* No sum of squares of floats up to this size overflows. */
#define GROUP_FLOAT_LIMIT 1e140

typedef enum GroupKeyKind
{
	GROUP_KEY_INT8,
	GROUP_KEY_TEXT /* compared in the Aggref's inputcollid */
} GroupKeyKind;

typedef enum GroupValueKind
{
	GROUP_VALUE_INT, /* the argument is int2, int4 or int8 */
	GROUP_VALUE_FLOAT8,
	GROUP_VALUE_NUMERIC
} GroupValueKind;

typedef struct GroupAggKinds
{
	GroupKeyKind key;
	GroupValueKind value;
} GroupAggKinds;

/* Integers of every width are int8 here. */
typedef struct GroupRow
{
	NullableDatum key;
	NullableDatum value;
} GroupRow;

/* One group, or a part of one. The sums, min and max are read only if n_values is not 0. */
typedef struct GroupTotals
{
	Datum key; /* int8 or text */
	bool key_is_null;
	int64 n_rows;
	int64 n_values;
	union
	{
		int128 int_sum;
		struct
		{
			double float_sum;		   /* as sum() gives it: -0 if every value was -0 */
			double squared_deviations; /* 0 will do if it cannot come near overflow */
		};
		Datum numeric_sum;
	};
	Datum min; /* int8, float8 or numeric */
	Datum max;
} GroupTotals;

/* The outputs of a query that computes the groups. */
typedef enum GroupCell
{
	GROUP_CELL_KEY,
	GROUP_CELL_ROWS,
	GROUP_CELL_VALUES,
	GROUP_CELL_MIN,
	GROUP_CELL_MAX,
	GROUP_CELL_SUM,
	N_GROUP_CELLS
} GroupCell;

/* The aggregate that computes a cell other than the key. The argument is the value's node. */
extern QueryTerm group_cell_aggregate(GroupCell cell, int argument);

/* A text key stays in the reply. Numerics are made in the current memory context. */
extern GroupTotals group_from_reply(const RowsReply *reply, uint32 row, GroupAggKinds kinds);

typedef struct GroupAggBuilder GroupAggBuilder;

/*
 * True if this calls gpu.group_agg, whose arguments are the key and the value. DISTINCT, ORDER BY
 * and FILTER are the caller's to look at. Like avg(), the aggregate fails on floats whose squares
 * overflow.
 */
extern bool group_agg_recognize(const Aggref *aggref, GroupAggKinds *kinds);

/* The kind of a value argument of this type. */
extern GroupValueKind group_agg_value_kind(Oid type);

/* Fails if a result of this many bytes would not fit in one value. */
extern void group_agg_check_size(Size bytes);

/* result_type is the Aggref's aggtype. The builder lives in the current memory context. */
extern GroupAggBuilder *group_agg_builder_create(Oid result_type);

/* Each copies a group, leaves nothing in the current context, and fails past a value's size. */
extern void group_agg_builder_add(GroupAggBuilder *builder, const GroupTotals *group);
extern void group_agg_builder_add_reply(GroupAggBuilder *builder, const RowsReply *reply,
										uint32 row, GroupAggKinds kinds);

/* The array, in the builder's context, or NULL if there was no group. Frees the builder. */
extern Datum group_agg_builder_finish(GroupAggBuilder *builder, bool *is_null);

#endif /* FUNCTIONS_GROUP_AGG_H */
