/*
 * datetime_compare.c
 *	  Comparisons between date, timestamp and timestamptz.
 *
 * PostgreSQL converts the narrower operand to the wider one's type. If either is a constant, that
 * is converted instead, and once, so that the engine compares a bare column with an integer.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "translate/datetime/datetime.h"
#include "translate/datetime/datetime_draft.h"

/* A date further than this from an instant is on its own side of it in every time zone. */
#define NEAR_DAYS (ZONE_MAX_OFFSET / DAY_SECONDS + 1)

/* No date has this value. */
#define NO_DATE ((int64) DATE_END_JULIAN)

/* The values of the narrower type that equal a constant. If none does, last is first - 1. */
typedef struct Equals
{
	int64 first;
	int64 last;
} Equals;

static int64
widen_constant(int64 value, Oid narrow, Oid wide)
{
	int overflow;
	int64 result;

	if (narrow == TIMESTAMPOID)
		result = timestamp2timestamptz_opt_overflow(value, &overflow);
	else if (wide == TIMESTAMPOID)
		result = date2timestamp_opt_overflow((DateADT) value, &overflow);
	else
		result = date2timestamptz_opt_overflow((DateADT) value, &overflow);

	/* One that is out of range lies between the finite values and the infinity. */
	if (overflow != 0)
		return overflow > 0 ? END_TIMESTAMP : MIN_TIMESTAMP - 1;
	return result;
}

/* False if the zone puts the nearby midnights out of order. */
static bool
find_equal_dates(int64 value, Oid wide, Equals *equals)
{
	if (TIMESTAMP_NOT_FINITE(value))
	{
		equals->first = equals->last = value < 0 ? DATEVAL_NOBEGIN : DATEVAL_NOEND;
		return true;
	}

	DateADT start = Max(micros_to_day(value) - NEAR_DAYS, FIRST_DAY);
	int previous = -1;

	*equals = (Equals){start, start - 1};
	for (DateADT day = start; day <= micros_to_day(value) + NEAR_DAYS; day++)
	{
		int order = wide == TIMESTAMPOID ? date_cmp_timestamp_internal(day, value)
										 : date_cmp_timestamptz_internal(day, value);

		if (order < previous)
			return false;
		equals->first += order < 0;
		equals->last += order <= 0;
		previous = order;
	}
	return true;
}

/* False near a transition, where a later local time may be an earlier instant. */
static bool
find_equal_timestamps(int64 value, Equals *equals)
{
	const Zone *zone = zone_table(session_timezone);
	int32 offset = 0;

	if (!TIMESTAMP_NOT_FINITE(value) && (zone == NULL || !zone_is_steady_at(zone, value, &offset)))
		return false;
	equals->first = equals->last = value + offset * SECOND_MICROS;
	return true;
}

/* Replaces a constant of the wider type by one of the narrower, if one has the same effect. */
static bool
narrow_constant(int64 *value, Oid narrow, Oid wide, ExprOp op, bool is_right)
{
	Equals equals;

	if (!(narrow == DATEOID ? find_equal_dates(*value, wide, &equals)
							: find_equal_timestamps(*value, &equals)))
		return false;
	if (op == EXPR_EQ || op == EXPR_NE)
	{
		/* Where a zone has skipped a whole day, two dates have one midnight. */
		*value = equals.last < equals.first ? NO_DATE : equals.first;
		return equals.last <= equals.first;
	}
	*value = (op == EXPR_LT || op == EXPR_GE) == is_right ? equals.first : equals.last;
	return true;
}

void
unify_datetimes(Translator *translator, const GateFunction *comparison, int *left, int *right)
{
	Oid *types;
	int n_args;

	if (translator_failed(translator))
		return;
	get_func_signature(comparison->builtin, &types, &n_args);

	bool right_is_wider = types[0] == DATEOID || types[1] == TIMESTAMPTZOID;
	Oid narrow_type = types[!right_is_wider];
	Oid wide_type = types[right_is_wider];
	int *narrow = right_is_wider ? left : right;
	int *wide = right_is_wider ? right : left;
	ExprNode narrow_node = *translator_node(translator, *narrow);
	ExprNode wide_node = *translator_node(translator, *wide);

	if (narrow_node.op == EXPR_NULL || wide_node.op == EXPR_NULL)
		return;
	if (narrow_node.op == EXPR_CONST)
		*narrow = emit_int(translator, widen_constant(narrow_node.number, narrow_type, wide_type));
	else if (wide_node.op == EXPR_CONST &&
			 narrow_constant(&wide_node.number, narrow_type, wide_type, comparison->op,
							 right_is_wider))
		*wide = emit_int(translator, wide_node.number);
	else
		*narrow = emit_datetime_cast(translator, narrow_type, wide_type, *narrow);
}
