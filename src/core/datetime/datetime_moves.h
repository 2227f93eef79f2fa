/*
 * datetime_moves.h
 *	  Making a recipe's moves. Each takes a timestamp in range, and is false unless it gives one.
 */
#ifndef CORE_DATETIME_DATETIME_MOVES_H
#define CORE_DATETIME_DATETIME_MOVES_H

#include "core/datetime/datetime_recipe.h"
#include "core/scalar/decimal.h"

CORE_FN bool
micros_add(int64_t *micros, int64_t amount)
{
	Wide sum = (Wide) *micros + amount;

	*micros = (int64_t) sum;
	return sum == *micros && micros_in_range(*micros);
}

/* How far n lies above a multiple of the move's amount. A GPU has no instruction that divides. */
CORE_FN int64_t
move_remainder(const Move *move, int64_t n)
{
	uint64_t amount = (uint64_t) move->amount;
	uint64_t magnitude = (uint64_t) (n < 0 ? ~n : n);

	/* The quotient is right, or short by one. */
	uint64_t rest = magnitude - (uint64_t) ((UWide) magnitude * move->reciprocal >> 64) * amount;

	rest -= rest >= amount ? amount : 0;
	return (int64_t) (n < 0 ? amount - 1 - rest : rest);
}

CORE_FN bool
move_by_months(const Move *move, int64_t *micros)
{
	int32_t day = micros_to_day(*micros);
	CalendarDate date = calendar_date(day);
	int64_t month = date.year * 12 + date.month;
	bool adds = move->kind == MOVE_ADD_MONTHS;

	month += adds ? move->amount : -move_remainder(move, month - move->origin);
	if (month < FIRST_YEAR * 12 || month > LAST_YEAR * 12 + 11)
		return false;

	int32_t new_day = calendar_month_start((int32_t) month);

	if (adds)
	{
		int32_t last_day = calendar_month_start((int32_t) month + 1) - 1;

		new_day = CORE_MIN(new_day + date.day, last_day);
	}
	*micros = new_day * DAY_MICROS + (adds ? *micros - day * DAY_MICROS : 0);
	return micros_in_range(*micros);
}

/* A move that needs no zone. */
CORE_FN bool
move_on_clock(const Move *move, int64_t *micros)
{
	if (move->kind == MOVE_ADD)
		return micros_add(micros, move->amount);
	if (move->kind == MOVE_BIN)
	{
		Wide distance = (Wide) *micros - move->origin;

		return distance == (int64_t) distance &&
			   micros_add(micros, -move_remainder(move, (int64_t) distance));
	}
	if (move->kind == MOVE_ROUND)
	{
		int64_t below = move_remainder(move, *micros);
		int64_t above = move->amount - below;

		return micros_add(micros,
						  below < above || (below == above && *micros < 0) ? -below : above);
	}
	return move_by_months(move, micros);
}

CORE_FN bool
move_in_zone(const Move *move, const Zone *zone, int64_t *micros, int32_t *offset)
{
	if (move->kind != MOVE_BACK && !zone_offset(zone, *micros, move->kind == MOVE_TO_UTC, offset))
		return false;
	*micros += (move->kind == MOVE_TO_LOCAL ? *offset : -*offset) * SECOND_MICROS;
	return micros_in_range(*micros);
}

CORE_FN bool
move_is_valid(const Move *move)
{
	MoveKind kind = (MoveKind) CORE_MIN(move->kind, (uint64_t) N_MOVE_KINDS);

	if (kind == N_MOVE_KINDS)
		return false;
	if ((kind == MOVE_ADD_MONTHS || kind == MOVE_BIN_MONTHS) &&
		(move->amount != (int32_t) move->amount || move->origin != (int32_t) move->origin))
		return false;
	return !move_divides(kind) ||
		   (move->amount > 0 && move->reciprocal == UINT64_MAX / (uint64_t) move->amount);
}

#endif /* CORE_DATETIME_DATETIME_MOVES_H */
