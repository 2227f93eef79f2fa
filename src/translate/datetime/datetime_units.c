/*
 * datetime_units.c
 *	  The recipes of the functions that take the name of a unit.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"

#include "common/compat.h"
#include "translate/datetime/datetime_units.h"

/* Which types have a field, besides timestamptz. */
#define OF_DATE 1
#define OF_TIME 2
#define OF_TIMESTAMP 4

typedef struct Unit
{
	int token; /* PostgreSQL's */
	TimeField field;
	int types;

	/* Truncation, if amount is not 0. */
	MoveKind move;
	int64 amount;
	int64 origin;
} Unit;

/* clang-format off */
#define CLOCK(name, micros) \
	{DTK_##name, FIELD_##name, OF_TIME | OF_TIMESTAMP, MOVE_BIN, (micros), 0}
#define MONTHS(name, count, origin) \
	{DTK_##name, FIELD_##name, OF_DATE | OF_TIMESTAMP, MOVE_BIN_MONTHS, (count), (origin)}
#define FIELD_ONLY(token_, field_, types_) {.token = (token_), .field = (field_), .types = (types_)}

static const Unit units[] = {
	{DTK_MICROSEC, FIELD_MICROSECOND, OF_TIME | OF_TIMESTAMP, MOVE_BIN, 1, 0},
	{DTK_MILLISEC, FIELD_MILLISECOND, OF_TIME | OF_TIMESTAMP, MOVE_BIN, 1000, 0},
	CLOCK(SECOND, SECOND_MICROS), CLOCK(MINUTE, MINUTE_MICROS), CLOCK(HOUR, HOUR_MICROS),
	{DTK_DAY, FIELD_DAY, OF_DATE | OF_TIMESTAMP, MOVE_BIN, DAY_MICROS, 0},
	{DTK_WEEK, FIELD_WEEK, OF_DATE | OF_TIMESTAMP, MOVE_BIN, 7 * DAY_MICROS, 2 * DAY_MICROS},
	MONTHS(MONTH, 1, 0), MONTHS(QUARTER, 3, 0), MONTHS(YEAR, 12, 0), MONTHS(DECADE, 120, 0),
	MONTHS(CENTURY, 1200, 12), MONTHS(MILLENNIUM, 12000, 12),
	FIELD_ONLY(DTK_DOW, FIELD_DAY_OF_WEEK, OF_DATE | OF_TIMESTAMP),
	FIELD_ONLY(DTK_ISODOW, FIELD_ISO_DAY_OF_WEEK, OF_DATE | OF_TIMESTAMP),
	FIELD_ONLY(DTK_DOY, FIELD_DAY_OF_YEAR, OF_DATE | OF_TIMESTAMP),
	FIELD_ONLY(DTK_ISOYEAR, FIELD_ISO_YEAR, OF_DATE | OF_TIMESTAMP),
	FIELD_ONLY(DTK_JULIAN, FIELD_JULIAN, OF_DATE | OF_TIMESTAMP),
	FIELD_ONLY(DTK_TZ, FIELD_OFFSET, 0),
	FIELD_ONLY(DTK_TZ_HOUR, FIELD_OFFSET_HOUR, 0),
	FIELD_ONLY(DTK_TZ_MINUTE, FIELD_OFFSET_MINUTE, 0),
};
/* clang-format on */

static const Unit epoch = FIELD_ONLY(DTK_EPOCH, FIELD_EPOCH, OF_DATE | OF_TIME | OF_TIMESTAMP);

/* NULL if the name is no unit. Only extraction knows the special words, such as dow and epoch. */
static const Unit *
find_unit(const text *name, bool with_special)
{
	char *lower =
		downcase_truncate_identifier(VARDATA_ANY(name), (int) VARSIZE_ANY_EXHDR(name), false);
	int token;
	int kind = DecodeUnits(0, lower, &token);

	if (kind == UNKNOWN_FIELD && with_special)
		kind = DecodeSpecial(0, lower, &token);
	if (kind == RESERV && token == DTK_EPOCH)
		return &epoch;
	for (const Unit *unit = units; kind == UNITS && unit < units + lengthof(units); unit++)
	{
		if (unit->token == token)
			return unit;
	}
	return NULL;
}

bool
find_time_field(const text *name, TimeField *field)
{
	const Unit *unit = find_unit(name, true);

	if (unit != NULL)
		*field = unit->field;
	return unit != NULL;
}

static void
refuse_unit(const Draft *draft, const text *name, Oid type)
{
	(void) REFUSE(draft->translator, "Use another unit.",
				  "unit \"%s\" is not supported for type %s", text_to_cstring(name),
				  format_type_be(type));
}

void
draft_truncation(Draft *draft, const text *name, Oid type)
{
	const Unit *unit = find_unit(name, false);

	if (unit == NULL || unit->amount == 0)
	{
		refuse_unit(draft, name, type);
		return;
	}
	draft_move_in_zone(draft, MOVE_TO_LOCAL);
	draft_move(draft, unit->move, unit->amount, unit->origin);

	/* Below a day, the result keeps the operand's offset. */
	draft_move_in_zone(draft, (unit->types & OF_TIME) ? MOVE_BACK : MOVE_TO_UTC);
}

static TimeField
field_for_type(TimeField field, Oid type)
{
	if (field == FIELD_EPOCH && type == DATEOID)
		return FIELD_DATE_EPOCH;
	if (field == FIELD_EPOCH && type == TIMEOID)
		return FIELD_TIME_EPOCH;
	return field == FIELD_HOUR && type == TIMEOID ? FIELD_TIME_HOUR : field;
}

void
draft_extraction(Draft *draft, const text *name, Oid type, Oid result_type)
{
	const Unit *unit = find_unit(name, true);
	int wanted = type == DATEOID ? OF_DATE : type == TIMEOID ? OF_TIME : OF_TIMESTAMP;

	/* A Julian day with its fraction has more digits than the engine's numerics. */
	if (unit == NULL || (type != TIMESTAMPTZOID && !(unit->types & wanted)) ||
		(unit->field == FIELD_JULIAN && result_type == NUMERICOID && type != DATEOID))
	{
		refuse_unit(draft, name, type);
		return;
	}
	draft->recipe.field = field_for_type(unit->field, type);
	draft->recipe.type = result_type == NUMERICOID ? VALUE_NUMERIC : VALUE_FLOAT;
	if (unit != &epoch)
		draft_cast(draft, type, TIMESTAMPOID);
}
