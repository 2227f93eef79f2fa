/*
 * datetime.c
 *	  Translating calls of date and time functions.
 *
 * One argument, the operand, may differ from row to row, and the others go into its recipe. Only
 * arithmetic takes two that differ.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "translate/calls.h"
#include "translate/datetime/datetime.h"
#include "translate/datetime/datetime_units.h"
#include "translate/datetime/intervals.h"

#define MAX_ARGUMENTS 3
#define INTERVAL_HINT "Use a shorter interval."

typedef struct Call
{
	DatetimeCall kind;
	int n_args;
	Oid *types;
	Oid result_type;
	Datum values[MAX_ARGUMENTS]; /* of all but the operand */
} Call;

static void
refuse_zone(const Draft *draft, const char *name)
{
	(void) REFUSE(draft->translator, "Use a name from pg_timezone_names.",
				  "time zone \"%s\" is not recognized", name);
}

/*
 * Gives the draft the zone of this name. If it is an abbreviation whose meaning has changed, also
 * returns it, and the zone through tz.
 */
static const char *
use_named_zone(Draft *draft, Datum datum, pg_tz **tz)
{
	char name[TZ_STRLEN_MAX + 1];
	int offset;

	text_to_cstring_buffer(DatumGetTextPP(datum), name, sizeof(name));

	/* An abbreviation comes before a zone of the same name, such as CET. */
	char *lower = downcase_truncate_identifier(name, (int) strlen(name), false);
	int kind;

	decode_zone_abbreviation(lower, &kind, &offset, tz);
	if (kind == TZ || kind == DTZ)
	{
		draft->offset = offset;
		return NULL;
	}
	if (kind != DYNTZ)
		*tz = pg_tzset(name);
	if (*tz == NULL)
		refuse_zone(draft, name);
	else
		draft_use_table(draft, zone_table(*tz));
	return kind == DYNTZ ? lower : NULL;
}

static void
draft_at_zone(Draft *draft, const Call *call)
{
	bool to_utc = call->result_type == TIMESTAMPTZOID;
	const char *abbreviation = NULL;
	pg_tz *tz = NULL;

	if (call->types[0] == INTERVALOID)
	{
		const Interval *offset = DatumGetIntervalP(call->values[0]);

		draft->offset = offset->time / SECOND_MICROS;
		if (offset->month != 0 || offset->day != 0 || draft->offset > INT32_MAX ||
			draft->offset < -INT32_MAX)
			(void) REFUSE(draft->translator, INTERVAL_HINT, "the interval is not a time zone");
	}
	else
		abbreviation = use_named_zone(draft, call->values[0], &tz);

	if (abbreviation != NULL)
		draft_use_table(draft, zone_table_of_abbreviation(tz, abbreviation, to_utc));
	draft_move_in_zone(draft, to_utc && abbreviation == NULL ? MOVE_TO_UTC : MOVE_TO_LOCAL);
}

/* Months and days are each added on the local clock, in a trip of their own. */
static void
draft_interval(Draft *draft, const Call *call)
{
	const Interval *span = DatumGetIntervalP(call->values[1]);
	int64 sign = call->kind == DATETIME_MINUS ? -1 : 1;

	/* An infinite interval has the least or the greatest of each field. */
	if (span->month == INT32_MIN || span->month == INT32_MAX || span->time == INT64_MIN)
	{
		(void) REFUSE(draft->translator, INTERVAL_HINT, "the interval is out of range");
		return;
	}
	if (call->result_type == TIMESTAMPTZOID && (span->month != 0 || span->day != 0))
		draft_use_session_zone(draft);
	if (span->month != 0)
	{
		draft_move_in_zone(draft, MOVE_TO_LOCAL);
		draft_move(draft, MOVE_ADD_MONTHS, sign * span->month, 0);
		draft_move_in_zone(draft, MOVE_TO_UTC);
	}
	if (span->day != 0)
	{
		draft_move_in_zone(draft, MOVE_TO_LOCAL);
		draft_add_days(draft, sign * span->day);
		draft_move_in_zone(draft, MOVE_TO_UTC);
	}
	draft_move(draft, MOVE_ADD, sign * span->time, 0);
}

static void
draft_bin(Draft *draft, const Call *call)
{
	const Interval *stride = DatumGetIntervalP(call->values[0]);
	Timestamp origin = DatumGetTimestamp(call->values[2]);
	int64 micros;

	if (stride->month != 0 || pg_mul_s64_overflow(stride->day, DAY_MICROS, &micros) ||
		pg_add_s64_overflow(micros, stride->time, &micros) || micros <= 0 ||
		TIMESTAMP_NOT_FINITE(origin))
		(void) REFUSE(draft->translator,
					  "Use a positive stride with no months, and a finite origin.",
					  "the stride or the origin of date_bin is not valid");
	else
		draft_move(draft, MOVE_BIN, micros, origin);
}

static void
draft_precision(Draft *draft, int32 digits)
{
	int64 unit = 1;

	if (digits < -1 || digits > MAX_TIMESTAMP_PRECISION)
		(void) REFUSE(draft->translator, "Use a precision from 0 to 6.",
					  "the precision is out of range");
	for (int i = digits; i >= 0 && i < MAX_TIMESTAMP_PRECISION; i++)
		unit *= 10;
	draft_move(draft, MOVE_ROUND, unit, 0);
}

static void
draft_call(Draft *draft, const Call *call)
{
	pg_tz *tz = NULL;

	switch (call->kind)
	{
		case DATETIME_PRECISION:
			draft_precision(draft, DatumGetInt32(call->values[1]));
			break;
		case DATETIME_PLUS:
		case DATETIME_MINUS:
			if (call->types[1] == INTERVALOID)
				draft_interval(draft, call);
			else
				draft_add_days(draft, (int64) DatumGetInt32(call->values[1]) *
										  (call->kind == DATETIME_MINUS ? -1 : 1));
			break;
		case DATETIME_TRUNC:
			if (call->n_args == 3)
				use_named_zone(draft, call->values[2], &tz);
			else if (call->result_type == TIMESTAMPTZOID)
				draft_use_session_zone(draft);
			draft_truncation(draft, DatumGetTextPP(call->values[0]), call->result_type);
			break;
		case DATETIME_BIN:
			draft_bin(draft, call);
			break;
		case DATETIME_EXTRACT:
			draft_extraction(draft, DatumGetTextPP(call->values[0]), call->types[1],
							 call->result_type);
			break;
		case DATETIME_AT_ZONE:
			draft_at_zone(draft, call);
			break;
		default:
			draft_cast(draft, call->types[0], call->result_type);
			break;
	}
}

int
emit_datetime_cast(Translator *translator, Oid from, Oid to, int operand)
{
	Draft draft = draft_begin(translator, from, to);

	draft_cast(&draft, from, to);
	return draft_emit(&draft, operand);
}

int
emit_finite(Translator *translator, Oid from, Oid to, int operand)
{
	Draft draft = draft_begin(translator, from, to);

	if (translator_failed(translator))
		return NO_NODE;

	const ExprNode *node = translator_node(translator, operand);

	if (from == DATEOID && to == DATEOID && node->op == EXPR_CONST &&
		!DATE_NOT_FINITE(node->number))
		return operand;
	draft.recipe.finite_only = true;
	return draft_emit(&draft, operand);
}

/* A date, and a date, a time or a number of days. */
static int
translate_date_arithmetic(Translator *translator, const Call *call, List *args)
{
	Oid type = call->result_type == TIMESTAMPOID ? TIMESTAMPOID : DATEOID;
	int left = emit_finite(translator, DATEOID, type, translate_expr(translator, linitial(args)));
	int right = translate_expr(translator, lsecond(args));

	if (call->types[1] == DATEOID)
		right = emit_finite(translator, DATEOID, DATEOID, right);

	int result = emit_binary(translator, call->kind == DATETIME_PLUS ? EXPR_ADD : EXPR_SUBTRACT,
							 VALUE_INT, get_typlen(call->result_type), left, right);

	return call->types[1] == DATEOID ? result : emit_finite(translator, type, type, result);
}

static int
emit_is_finite(Translator *translator, Oid type, int operand)
{
	int64 infinity = type == DATEOID ? DATEVAL_NOEND : DT_NOEND;
	int above = emit_test(translator, EXPR_GT, operand, emit_int(translator, ~infinity));
	int below = emit_test(translator, EXPR_LT, operand, emit_int(translator, infinity));

	return emit_test(translator, EXPR_AND, above, below);
}

static const char *
describe_argument(const Call *call, int position)
{
	if (call->kind == DATETIME_AT_ZONE || (call->kind == DATETIME_TRUNC && position == 2))
		return "the time zone";
	if (call->types[position] == TEXTOID)
		return "the unit";
	if (call->types[position] == INTERVALOID)
		return "the interval";
	return call->kind == DATETIME_BIN ? "the origin" : "the precision";
}

int
translate_datetime(Translator *translator, const SqlCall *written)
{
	Call call = {.kind = written->function->detail};
	List *args = written->args;

	call.result_type = get_func_signature(written->function->builtin, &call.types, &call.n_args);
	if ((call.kind == DATETIME_PLUS || call.kind == DATETIME_MINUS) &&
		call.types[1] == INTERVALOID && !is_scan_constant(lsecond(args)))
		return translate_shift(translator, written, call.types[0], call.kind == DATETIME_MINUS);
	if (call.kind == DATETIME_IS_FINITE)
		return emit_is_finite(translator, call.types[0],
							  translate_expr(translator, linitial(args)));
	if ((call.kind == DATETIME_PLUS || call.kind == DATETIME_MINUS) &&
		call.types[1] != INTERVALOID &&
		(call.types[1] != INT4OID || !is_scan_constant(lsecond(args))))
		return translate_date_arithmetic(translator, &call, args);

	int position = call.types[0] == TEXTOID || call.types[0] == INTERVALOID;
	ValueType type = emitted_type(translator, call.result_type);
	int operand = NO_NODE;
	bool is_null = false;

	for (int i = 0; i < call.n_args; i++)
	{
		NullableDatum value = {0};

		if (i == position)
			operand = translate_expr(translator, list_nth(args, i));
		else if (constant_value(translator, list_nth(args, i), describe_argument(&call, i),
								&value) == CONSTANT_TRAP)
			return emit_trap(translator, type);
		call.values[i] = value.value;
		is_null |= value.isnull;
	}
	if (is_null || translator_failed(translator))
		return emit_binary(translator, EXPR_DATETIME, type, 0, operand,
						   emit_null(translator, VALUE_STRING));

	Draft draft = draft_begin(translator, call.types[position], call.result_type);

	draft_call(&draft, &call);
	return draft_emit(&draft, operand);
}

/* to_timestamp() of seconds since 1970. */
int
translate_epoch_time(Translator *translator, const SqlCall *call)
{
	int seconds = emit_arithmetic(
		translator, EXPR_SUBTRACT, translate_operand(translator, call, 0),
		emit_float(translator, (double) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY));
	int micros =
		emit_arithmetic(translator, EXPR_MULTIPLY, seconds, emit_float(translator, USECS_PER_SEC));

	return emit_finite(translator, TIMESTAMPOID, TIMESTAMPOID,
					   emit_cast(translator, VALUE_INT, micros));
}
