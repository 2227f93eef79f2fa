/*
 * datetime_recipe.h
 *	  What a function of one date, time or timestamp is made of.
 *
 * The operand becomes a timestamp: a date is its midnight, and a time falls on day 0. A few moves
 * change the timestamp, and the result is one of its fields. A timestamp that leaves PostgreSQL's
 * range on the way is a row error.
 */
#ifndef CORE_DATETIME_DATETIME_RECIPE_H
#define CORE_DATETIME_DATETIME_RECIPE_H

#include "core/datetime/datetime_zone.h"

/* Adding an interval in a time zone takes seven. */
#define RECIPE_MAX_MOVES 7

typedef enum MoveKind
{
	MOVE_ADD,		 /* amount is in microseconds */
	MOVE_ADD_MONTHS, /* a day that the new month lacks becomes its last */
	MOVE_BIN,		 /* back to origin plus a multiple of amount, in microseconds */
	MOVE_BIN_MONTHS, /* likewise in months, which count from January of year 0 */
	MOVE_ROUND,		 /* to the nearest multiple of amount, halves away from zero */

	/* These need a zone. */
	MOVE_TO_LOCAL,
	MOVE_TO_UTC,
	MOVE_BACK, /* to UTC by the offset that the last of those two found */
	N_MOVE_KINDS
} MoveKind;

typedef struct Move
{
	uint64_t kind; /* MoveKind */
	int64_t amount;
	int64_t origin;
	uint64_t reciprocal; /* UINT64_MAX / amount, for the moves that divide */
} Move;

typedef enum TimeField
{
	/* These never decrease as time passes. */
	FIELD_TIMESTAMP,
	FIELD_DATE,
	FIELD_EPOCH,
	FIELD_DATE_EPOCH,
	FIELD_TIME_EPOCH,
	FIELD_TIME_HOUR, /* a time may be 24:00 */
	FIELD_JULIAN,	 /* with the fraction of the day only as a float */
	FIELD_YEAR,
	FIELD_ISO_YEAR,
	FIELD_DECADE,
	FIELD_CENTURY,
	FIELD_MILLENNIUM,

	/* These come round again, and are NULL for an infinity. */
	FIELD_TIME,
	FIELD_MICROSECOND,
	FIELD_MILLISECOND,
	FIELD_SECOND,
	FIELD_MINUTE,
	FIELD_HOUR,
	FIELD_DAY,
	FIELD_DAY_OF_WEEK,
	FIELD_ISO_DAY_OF_WEEK,
	FIELD_DAY_OF_YEAR,
	FIELD_WEEK,
	FIELD_MONTH,
	FIELD_QUARTER,
	FIELD_OFFSET, /* the one that the last move found */
	FIELD_OFFSET_HOUR,
	FIELD_OFFSET_MINUTE,
	N_FIELDS
} TimeField;

/* Followed by a Zone, if a move needs one. */
typedef struct Recipe
{
	uint8_t from_date;
	uint8_t finite_only; /* an infinite operand is a row error */
	uint8_t field;		 /* TimeField */
	uint8_t type;		 /* ValueType of the result */
	uint32_t n_moves;
	Move moves[RECIPE_MAX_MOVES];
} Recipe;

CORE_FN const Zone *
recipe_zone(const Recipe *recipe)
{
	return (const Zone *) (recipe + 1);
}

/* The operand's infinity. Its complement is minus infinity. */
CORE_FN int64_t
recipe_infinity(const Recipe *recipe)
{
	return recipe->from_date ? INT32_MAX : INT64_MAX;
}

CORE_FN bool
move_divides(MoveKind kind)
{
	return kind == MOVE_BIN || kind == MOVE_BIN_MONTHS || kind == MOVE_ROUND;
}

CORE_FN bool
move_needs_zone(MoveKind kind)
{
	return kind >= MOVE_TO_LOCAL;
}

/* For a move that divides, amount must be positive. */
CORE_FN Move
move_make(MoveKind kind, int64_t amount, int64_t origin)
{
	Move move = {(uint64_t) kind, amount, origin,
				 move_divides(kind) ? UINT64_MAX / (uint64_t) amount : 0};

	return move;
}

CORE_FN bool
field_is_cyclic(TimeField field)
{
	return field >= FIELD_TIME;
}

/* How many of a field's digits are decimals. */
CORE_FN uint32_t
field_scale(TimeField field)
{
	if (field == FIELD_MILLISECOND)
		return 3;
	return field == FIELD_SECOND || field == FIELD_EPOCH || field == FIELD_TIME_EPOCH ? 6 : 0;
}

#endif /* CORE_DATETIME_DATETIME_RECIPE_H */
