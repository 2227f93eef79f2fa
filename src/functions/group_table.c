/*
 * group_table.c
 *	  The groups of gpu.group_agg, in a hash table in the backend.
 *
 * Each total is kept as the built-in aggregate keeps it. Given single rows, that goes down to which
 * of two equal values (0 and -0, or 1.0 and 1.00) min and max return.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/numeric.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "functions/group_table.h"
#include "functions/text_keys.h"

/* An outer GROUP BY may hold very many tables, so each starts small. */
#define INITIAL_GROUPS 2

/* What an element of the result takes at least, besides its key, and what values add to that. */
#define ELEMENT_MIN_BYTES (MAXALIGN(SizeofHeapTupleHeader) + 2 * sizeof(int64))
#define TOTALS_MIN_BYTES(kind) ((kind) == GROUP_VALUE_NUMERIC ? 12 : 22)

/* While the totals fit they are kept here, which saves allocating, and totals.numeric_sum is 0. */
typedef struct NumericGroup
{
	GroupTotals totals;
	Value sum;
	Value min;
	Value max;
} NumericGroup;

typedef struct GroupSlot
{
	Datum key;
	GroupTotals *group;
	uint32 hash;
	char status;
} GroupSlot;

struct GroupTable
{
	MemoryContext context;
	GroupAggKinds kinds;
	TextKeys text_keys;
	struct groups_hash *slots;
	GroupTotals *null_group;
	List *groups;		   /* in the order of their making, which is that of their memory */
	Size result_min_bytes; /* so that a result too large is refused before all rows are read */
};

static inline uint32
key_hash(const GroupTable *table, Datum key)
{
	if (table->kinds.key == GROUP_KEY_INT8)
		return hash_mix(0, DatumGetInt64(key)) >> 32;
	return text_keys_hash(&table->text_keys, key);
}

static inline bool
keys_equal(const GroupTable *table, Datum a, Datum b)
{
	if (table->kinds.key == GROUP_KEY_INT8)
		return DatumGetInt64(a) == DatumGetInt64(b);
	return text_keys_equal(&table->text_keys, a, b);
}

#define SH_PREFIX groups
#define SH_ELEMENT_TYPE GroupSlot
#define SH_KEY_TYPE Datum
#define SH_KEY key
#define SH_HASH_KEY(table, key) key_hash((table)->private_data, key)
#define SH_EQUAL(table, a, b) keys_equal((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static void
count_result_bytes(GroupTable *table, Size bytes)
{
	table->result_min_bytes += bytes;
	group_agg_check_size(table->result_min_bytes);
}

/* A copy of a varlena that lasts as long as the table. */
static Datum
keep(const GroupTable *table, Datum value)
{
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	Datum copy = datumCopy(value, false, -1);

	MemoryContextSwitchTo(caller);
	return copy;
}

static GroupTotals *
create_group(GroupTable *table, NullableDatum key)
{
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	GroupTotals *group = palloc0(table->kinds.value == GROUP_VALUE_NUMERIC ? sizeof(NumericGroup)
																		   : sizeof(GroupTotals));
	bool is_text = table->kinds.key == GROUP_KEY_TEXT;

	table->groups = lappend(table->groups, group);
	MemoryContextSwitchTo(caller);
	count_result_bytes(table, ELEMENT_MIN_BYTES);
	group->key_is_null = key.isnull;
	if (!key.isnull)
	{
		count_result_bytes(table,
						   is_text ? VARSIZE_ANY_EXHDR(DatumGetPointer(key.value)) : sizeof(int64));
		group->key = is_text ? keep(table, key.value) : key.value;
	}
	return group;
}

static GroupTotals *
find_group(GroupTable *table, NullableDatum key)
{
	if (key.isnull)
	{
		if (table->null_group == NULL)
			table->null_group = create_group(table, key);
		return table->null_group;
	}
	if (table->kinds.key == GROUP_KEY_TEXT)
		key.value = PointerGetDatum(DatumGetTextPP(key.value));

	bool found;
	GroupSlot *slot = groups_insert(table->slots, key.value, &found);

	if (!found)
	{
		slot->group = create_group(table, key);
		slot->key = slot->group->key;
	}
	return slot->group;
}

GroupTable *
group_table_create(MemoryContext context, GroupAggKinds kinds, Oid collation)
{
	GroupTable *table = MemoryContextAllocZero(context, sizeof(GroupTable));

	table->context = context;
	table->kinds = kinds;
	if (kinds.key == GROUP_KEY_TEXT)
		table->text_keys = text_keys(collation);
	table->slots = groups_create(context, INITIAL_GROUPS, table);
	return table;
}

static void
merge_integers(GroupTotals *totals, const GroupTotals *part)
{
	totals->int_sum += part->int_sum;
	if (totals->n_values == 0 || DatumGetInt64(part->min) < DatumGetInt64(totals->min))
		totals->min = part->min;
	if (totals->n_values == 0 || DatumGetInt64(part->max) > DatumGetInt64(totals->max))
		totals->max = part->max;
}

/* How far a sum of squared deviations grows, by Youngs and Cramer's method as avg() applies it. */
static double
added_deviations(const GroupTotals *totals, const GroupTotals *part)
{
	double before = (double) totals->n_values;
	double added = (double) part->n_values;

	if (part->n_values == 1)
	{
		double deviation = part->float_sum * (before + 1) - (totals->float_sum + part->float_sum);

		return deviation * deviation / ((before + 1) * before);
	}

	double distance = totals->float_sum / before - part->float_sum / added;

	return part->squared_deviations + before * added * distance * distance / (before + added);
}

static void
merge_floats(GroupTotals *totals, const GroupTotals *part)
{
	if (totals->n_values == 0)
	{
		totals->float_sum = part->float_sum;
		totals->squared_deviations = part->squared_deviations;
		totals->min = part->min;
		totals->max = part->max;
		return;
	}

	double sum = float8_pl(totals->float_sum, part->float_sum);

	if (isfinite(sum))
	{
		totals->squared_deviations += added_deviations(totals, part);
		if (isinf(totals->squared_deviations))
			float_overflow_error();
	}
	totals->float_sum = sum;
	if (!float8_lt(DatumGetFloat8(totals->min), DatumGetFloat8(part->min)))
		totals->min = part->min;
	if (!float8_gt(DatumGetFloat8(totals->max), DatumGetFloat8(part->max)))
		totals->max = part->max;
}

/* Replaces *total by combine(*total, value). */
static void
fold_numeric(const GroupTable *table, Datum *total, PGFunction combine, Datum value)
{
	Datum old = *total;
	Datum combined = old == 0 ? value : DirectFunctionCall2(combine, old, value);

	if (combined == old)
		return;
	*total = keep(table, combined);
	if (old != 0)
		pfree(DatumGetPointer(old));
}

static void
fold_numerics(const GroupTable *table, GroupTotals *totals, const GroupTotals *part)
{
	fold_numeric(table, &totals->numeric_sum, numeric_add, part->numeric_sum);
	fold_numeric(table, &totals->min, numeric_smaller, part->min);
	fold_numeric(table, &totals->max, numeric_larger, part->max);
}

/* False, with nothing changed, if a number does not fit. */
static bool
merge_decimals(NumericGroup *group, const GroupTotals *part)
{
	bool is_first = group->totals.n_values == 0;
	Value sum = numeric_to_value(part->numeric_sum);
	Value min = part->n_values == 1 ? sum : numeric_to_value(part->min);
	Value max = part->n_values == 1 ? sum : numeric_to_value(part->max);

	if (Max(sum.form, Max(min.form, max.form)) == DECIMAL_UNFIT ||
		!decimal_arithmetic(EXPR_ADD, group->sum, sum, &sum))
		return false;
	group->sum = sum;
	if (is_first || decimal_compare(group->min, min) >= 0)
		group->min = min;
	if (is_first || decimal_compare(group->max, max) <= 0)
		group->max = max;
	return true;
}

static bool
is_in_decimals(const GroupTable *table, const GroupTotals *totals)
{
	return table->kinds.value == GROUP_VALUE_NUMERIC && totals->n_values > 0 &&
		   totals->numeric_sum == 0;
}

static GroupTotals
totals_of_decimals(const NumericGroup *group)
{
	GroupTotals totals = group->totals;

	totals.numeric_sum = NumericGetDatum(value_to_numeric(group->sum));
	totals.min = NumericGetDatum(value_to_numeric(group->min));
	totals.max = NumericGetDatum(value_to_numeric(group->max));
	return totals;
}

static void
merge_numerics(const GroupTable *table, GroupTotals *totals, const GroupTotals *part)
{
	if (totals->numeric_sum == 0 && merge_decimals((NumericGroup *) totals, part))
		return;
	if (is_in_decimals(table, totals))
	{
		GroupTotals so_far = totals_of_decimals((NumericGroup *) totals);

		fold_numerics(table, totals, &so_far);
	}
	fold_numerics(table, totals, part);
}

void
group_table_merge(GroupTable *table, const GroupTotals *part)
{
	GroupTotals *group = find_group(table, (NullableDatum){part->key, part->key_is_null});

	group->n_rows += part->n_rows;
	if (part->n_values == 0)
		return;
	if (table->kinds.value == GROUP_VALUE_INT)
		merge_integers(group, part);
	else if (table->kinds.value == GROUP_VALUE_FLOAT8)
		merge_floats(group, part);
	else
		merge_numerics(table, group, part);
	if (group->n_values == 0)
		count_result_bytes(table, TOTALS_MIN_BYTES(table->kinds.value));
	group->n_values += part->n_values;
}

void
group_table_add(GroupTable *table, const GroupRow *row)
{
	Datum value = row->value.value;
	GroupTotals part = {.key = row->key.value,
						.key_is_null = row->key.isnull,
						.n_rows = 1,
						.n_values = !row->value.isnull};

	if (table->kinds.value == GROUP_VALUE_INT)
		part.int_sum = DatumGetInt64(value);
	else if (table->kinds.value == GROUP_VALUE_FLOAT8)
		part.float_sum = DatumGetFloat8(value);
	else if (!row->value.isnull)
		part.numeric_sum = value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));
	part.min = part.max = value;
	group_table_merge(table, &part);
}

int
group_table_count(const GroupTable *table)
{
	return list_length(table->groups);
}

GroupTotals
group_table_group(const GroupTable *table, int n)
{
	const GroupTotals *totals = list_nth(table->groups, n);

	return is_in_decimals(table, totals) ? totals_of_decimals((const NumericGroup *) totals)
										 : *totals;
}
