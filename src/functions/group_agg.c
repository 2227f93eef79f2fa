/*
 * group_agg.c
 *	  gpu.group_agg as a hash aggregate in the backend, for rows from any source.
 *
 * Each total is kept as the built-in aggregate keeps it, down to which of two equal values (0 and
 * -0, or 1.0 and 1.00) min and max return. The final function leaves the state as it is, so the
 * aggregate also serves as a window function.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/numeric.h"
#include "utils/syscache.h"

#include "functions/group_agg.h"

/* An outer GROUP BY may hold very many tables, so each starts small. */
#define INITIAL_GROUPS 2

/* What an element of the result takes at least, besides its key, and what values add to that. */
#define ELEMENT_MIN_BYTES (MAXALIGN(SizeofHeapTupleHeader) + 2 * sizeof(int64))
#define TOTALS_MIN_BYTES(kind) ((kind) == GROUP_VALUE_NUMERIC ? 12 : 22)

PG_FUNCTION_INFO_V1(gpu_group_agg_step);
PG_FUNCTION_INFO_V1(gpu_group_agg_final);

typedef struct Group
{
	GroupTotals totals;
	double squared_deviations; /* of floats */
} Group;

typedef struct GroupSlot
{
	Datum key;
	Group *group;
	uint32 hash;
	char status;
} GroupSlot;

typedef struct GroupState
{
	MemoryContext context;
	GroupKeyKind key_kind;
	Oid value_type;
	Oid collation;
	struct groups_hash *table;
	Group *null_group;
	Size result_min_bytes; /* so that a result too large is refused before all rows are read */
} GroupState;

static uint32
key_hash(const GroupState *state, Datum key)
{
	PGFunction hash = state->key_kind == GROUP_KEY_TEXT ? hashtext : hashint8;

	return DatumGetUInt32(DirectFunctionCall1Coll(hash, state->collation, key));
}

static bool
keys_equal(const GroupState *state, Datum a, Datum b)
{
	if (state->key_kind == GROUP_KEY_INT8)
		return DatumGetInt64(a) == DatumGetInt64(b);
	return DatumGetBool(DirectFunctionCall2Coll(texteq, state->collation, a, b));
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

static GroupKeyKind
key_kind_of(Oid type)
{
	return type == INT8OID ? GROUP_KEY_INT8 : GROUP_KEY_TEXT;
}

static GroupState *
create_state(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "gpu.group_agg_step called outside an aggregate");

	GroupState *state = MemoryContextAllocZero(context, sizeof(GroupState));

	state->context = context;
	state->key_kind = key_kind_of(get_fn_expr_argtype(fcinfo->flinfo, 1));
	state->value_type = get_fn_expr_argtype(fcinfo->flinfo, 2);
	state->collation = PG_GET_COLLATION();
	state->table = groups_create(context, INITIAL_GROUPS, state);
	return state;
}

static void
count_result_bytes(GroupState *state, Size bytes)
{
	state->result_min_bytes += bytes;
	group_agg_check_size(state->result_min_bytes);
}

/* A copy of a varlena that lasts as long as the state. */
static Datum
keep(const GroupState *state, Datum value)
{
	MemoryContext caller = MemoryContextSwitchTo(state->context);
	Datum copy = datumCopy(value, false, -1);

	MemoryContextSwitchTo(caller);
	return copy;
}

static Group *
create_group(GroupState *state, NullableDatum key)
{
	Group *group = MemoryContextAllocZero(state->context, sizeof(Group));
	bool is_text = state->key_kind == GROUP_KEY_TEXT;

	count_result_bytes(state, ELEMENT_MIN_BYTES);
	group->totals.key_is_null = key.isnull;
	if (!key.isnull)
	{
		count_result_bytes(state,
						   is_text ? VARSIZE_ANY_EXHDR(DatumGetPointer(key.value)) : sizeof(int64));
		group->totals.key = is_text ? keep(state, key.value) : key.value;
	}
	return group;
}

static Group *
find_group(GroupState *state, NullableDatum key)
{
	if (key.isnull)
	{
		if (state->null_group == NULL)
			state->null_group = create_group(state, key);
		return state->null_group;
	}
	if (state->key_kind == GROUP_KEY_TEXT)
		key.value = PointerGetDatum(DatumGetTextPP(key.value));

	bool found;
	GroupSlot *slot = groups_insert(state->table, key.value, &found);

	if (!found)
	{
		slot->group = create_group(state, key);
		slot->key = slot->group->totals.key;
	}
	return slot->group;
}

static void
add_integer(GroupTotals *totals, int64 value)
{
	totals->int_sum += value;
	if (totals->n_values == 0 || value < DatumGetInt64(totals->min))
		totals->min = Int64GetDatum(value);
	if (totals->n_values == 0 || value > DatumGetInt64(totals->max))
		totals->max = Int64GetDatum(value);
}

/* avg() keeps Youngs and Cramer's sum of squared deviations, and fails if that overflows. */
static void
add_float(Group *group, double value)
{
	GroupTotals *totals = &group->totals;
	double before = (double) totals->n_values;

	if (totals->n_values == 0)
	{
		totals->float_sum = value;
		totals->min = totals->max = Float8GetDatum(value);
		return;
	}
	totals->float_sum = float8_pl(totals->float_sum, value);
	if (!float8_lt(DatumGetFloat8(totals->min), value))
		totals->min = Float8GetDatum(value);
	if (!float8_gt(DatumGetFloat8(totals->max), value))
		totals->max = Float8GetDatum(value);

	if (isfinite(totals->float_sum))
	{
		double deviation = value * (before + 1) - totals->float_sum;

		group->squared_deviations += deviation * deviation / ((before + 1) * before);
		if (isinf(group->squared_deviations))
			float_overflow_error();
	}
}

/* Replaces *total by combine(*total, value). */
static void
fold_numeric(const GroupState *state, Datum *total, PGFunction combine, Datum value)
{
	Datum old = *total;
	Datum combined = old == 0 ? value : DirectFunctionCall2(combine, old, value);

	if (combined == old)
		return;
	*total = keep(state, combined);
	if (old != 0)
		pfree(DatumGetPointer(old));
}

static void
add_numeric(const GroupState *state, GroupTotals *totals, Numeric value)
{
	fold_numeric(state, &totals->numeric_sum, numeric_add, NumericGetDatum(value));
	fold_numeric(state, &totals->min, numeric_smaller, NumericGetDatum(value));
	fold_numeric(state, &totals->max, numeric_larger, NumericGetDatum(value));
}

static void
add_value(GroupState *state, Group *group, Datum value)
{
	switch (state->value_type)
	{
		case INT2OID:
			add_integer(&group->totals, DatumGetInt16(value));
			break;
		case INT4OID:
			add_integer(&group->totals, DatumGetInt32(value));
			break;
		case INT8OID:
			add_integer(&group->totals, DatumGetInt64(value));
			break;
		case FLOAT8OID:
			add_float(group, DatumGetFloat8(value));
			break;
		case NUMERICOID:
			add_numeric(state, &group->totals, DatumGetNumeric(value));
			break;
		default:
			elog(ERROR, "gpu.group_agg has no values of type %u", state->value_type);
	}
	if (group->totals.n_values++ == 0)
		count_result_bytes(state, TOTALS_MIN_BYTES(group_agg_value_kind(state->value_type)));
}

Datum
gpu_group_agg_step(PG_FUNCTION_ARGS)
{
	GroupState *state =
		PG_ARGISNULL(0) ? create_state(fcinfo) : (GroupState *) PG_GETARG_POINTER(0);
	Group *group = find_group(state, fcinfo->args[1]);

	group->totals.n_rows++;
	if (!PG_ARGISNULL(2))
		add_value(state, group, PG_GETARG_DATUM(2));
	PG_RETURN_POINTER(state);
}

/* Strict, so no rows give NULL. */
Datum
gpu_group_agg_final(PG_FUNCTION_ARGS)
{
	const GroupState *state = (GroupState *) PG_GETARG_POINTER(0);
	GroupAggBuilder *builder = group_agg_builder_create(get_fn_expr_rettype(fcinfo->flinfo));
	groups_iterator iterator;
	const GroupSlot *slot;

	groups_start_iterate(state->table, &iterator);
	while ((slot = groups_iterate(state->table, &iterator)) != NULL)
		group_agg_builder_add(builder, &slot->group->totals);
	if (state->null_group != NULL)
		group_agg_builder_add(builder, &state->null_group->totals);
	return group_agg_builder_finish(builder, &fcinfo->isnull);
}

/* By the code that would run, since a name proves nothing. */
static bool
is_our_function(Oid function, PGFunction address)
{
	FmgrInfo info;

	if (!OidIsValid(function))
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == address;
}

bool
group_agg_recognize(const Aggref *aggref, GroupAggKinds *kinds)
{
	if (list_length(aggref->aggargtypes) != 2)
		return false;

	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggref->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggref->aggfnoid);

	Form_pg_aggregate aggregate = (Form_pg_aggregate) GETSTRUCT(tuple);
	bool ours = is_our_function(aggregate->aggtransfn, gpu_group_agg_step) &&
				is_our_function(aggregate->aggfinalfn, gpu_group_agg_final);

	ReleaseSysCache(tuple);
	kinds->key = key_kind_of(linitial_oid(aggref->aggargtypes));
	kinds->value = group_agg_value_kind(lsecond_oid(aggref->aggargtypes));
	return ours;
}
