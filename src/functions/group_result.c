/*
 * group_result.c
 *	  The array that gpu.group_agg returns.
 *
 * Each group is written straight into the array's final bytes, so the result is held only once.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "functions/group_agg.h"

typedef enum GroupColumn
{
	COLUMN_KEY,
	COLUMN_N_ROWS,
	COLUMN_N_VALUES,
	COLUMN_SUM,
	COLUMN_MIN,
	COLUMN_MAX,
	COLUMN_AVG,
	N_COLUMNS
} GroupColumn;

struct GroupAggBuilder
{
	TupleDesc element;
	GroupValueKind value_kind;
	StringInfoData array;
	int n_groups;
	MemoryContext scratch; /* for one group */
};

GroupValueKind
group_agg_value_kind(Oid type)
{
	if (type == NUMERICOID)
		return GROUP_VALUE_NUMERIC;
	return type == FLOAT8OID ? GROUP_VALUE_FLOAT8 : GROUP_VALUE_INT;
}

void
group_agg_check_size(Size bytes)
{
	if (bytes >= MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("result of gpu.group_agg is too large"),
				errdetail("The groups are returned as one array, and a value cannot exceed 1 GB."),
				errhint("Use GROUP BY, which has no such limit."));
}

static void
pad_to(StringInfo buffer, Size length)
{
	while ((Size) buffer->len < length)
		appendStringInfoCharMacro(buffer, '\0');
}

GroupAggBuilder *
group_agg_builder_create(Oid result_type)
{
	GroupAggBuilder *builder = palloc0(sizeof(GroupAggBuilder));

	builder->element = lookup_rowtype_tupdesc_copy(get_element_type(result_type), -1);
	if (builder->element->natts != N_COLUMNS)
		elog(ERROR, "type %s has been altered", format_type_be(builder->element->tdtypeid));
	builder->value_kind =
		group_agg_value_kind(TupleDescAttr(builder->element, COLUMN_MIN)->atttypid);
	builder->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "gpu.group_agg element", ALLOCSET_SMALL_SIZES);
	initStringInfo(&builder->array);
	pad_to(&builder->array, ARR_OVERHEAD_NONULLS(1));
	return builder;
}

static void
set_sum_and_avg(GroupValueKind kind, const GroupTotals *group, Datum *values)
{
	if (kind == GROUP_VALUE_FLOAT8)
	{
		/* avg() adds its inputs to +0, so it never sees a sum of -0. */
		values[COLUMN_SUM] = Float8GetDatum(group->float_sum);
		values[COLUMN_AVG] = Float8GetDatum((group->float_sum + 0.0) / (double) group->n_values);
		return;
	}
	values[COLUMN_SUM] = kind == GROUP_VALUE_INT ? NumericGetDatum(wide_to_numeric(group->int_sum))
												 : group->numeric_sum;
	values[COLUMN_AVG] = DirectFunctionCall2(numeric_div, values[COLUMN_SUM],
											 NumericGetDatum(int64_to_numeric(group->n_values)));
}

static HeapTupleHeader
form_element(const GroupAggBuilder *builder, const GroupTotals *group)
{
	Datum values[N_COLUMNS] = {
		[COLUMN_KEY] = group->key,
		[COLUMN_N_ROWS] = Int64GetDatum(group->n_rows),
		[COLUMN_N_VALUES] = Int64GetDatum(group->n_values),
	};
	bool nulls[N_COLUMNS] = {[COLUMN_KEY] = group->key_is_null};

	if (group->n_values > 0)
	{
		values[COLUMN_MIN] = group->min;
		values[COLUMN_MAX] = group->max;
		set_sum_and_avg(builder->value_kind, group, values);
	}
	for (int column = COLUMN_SUM; column < N_COLUMNS; column++)
		nulls[column] = group->n_values == 0;
	return DatumGetHeapTupleHeader(
		HeapTupleGetDatum(heap_form_tuple(builder->element, values, nulls)));
}

void
group_agg_builder_add(GroupAggBuilder *builder, const GroupTotals *group)
{
	CHECK_FOR_INTERRUPTS();

	MemoryContext caller = MemoryContextSwitchTo(builder->scratch);
	HeapTupleHeader element = form_element(builder, group);
	Size length = HeapTupleHeaderGetDatumLength(element);
	Size end = builder->array.len + DOUBLEALIGN(length);

	MemoryContextSwitchTo(caller);
	group_agg_check_size(end);
	appendBinaryStringInfoNT(&builder->array, (const char *) element, (int) length);
	pad_to(&builder->array, end);
	builder->n_groups++;
	MemoryContextReset(builder->scratch);
}

void
group_agg_builder_add_reply(GroupAggBuilder *builder, const RowsReply *reply, uint32 row,
							GroupAggKinds kinds)
{
	MemoryContext caller = MemoryContextSwitchTo(builder->scratch);
	GroupTotals group = group_from_reply(reply, row, kinds);

	MemoryContextSwitchTo(caller);
	group_agg_builder_add(builder, &group);
}

Datum
group_agg_builder_finish(GroupAggBuilder *builder, bool *is_null)
{
	ArrayType *array = (ArrayType *) builder->array.data;

	SET_VARSIZE(array, builder->array.len);
	ARR_NDIM(array) = 1;
	ARR_ELEMTYPE(array) = builder->element->tdtypeid;
	ARR_DIMS(array)[0] = builder->n_groups;
	ARR_LBOUND(array)[0] = 1;
	*is_null = builder->n_groups == 0;

	MemoryContextDelete(builder->scratch);
	FreeTupleDesc(builder->element);
	pfree(builder);
	return PointerGetDatum(array);
}
