/*
 * datetime.h
 *	  Functions of one date, time or timestamp.
 *
 * A recipe, which the extension builds for each execution, says which function it is and holds all
 * else that it needs: see datetime_recipe.h. Recipes are aligned to 8 bytes.
 */
#ifndef CORE_DATETIME_DATETIME_H
#define CORE_DATETIME_DATETIME_H

#include "core/datetime/datetime_fields.h"
#include "core/datetime/datetime_moves.h"

/* True if these bytes are a recipe that is safe to evaluate and gives this type. */
CORE_FN bool
datetime_recipe_runs(const uint8_t *bytes, uint32_t length, ValueType type)
{
	const Recipe *recipe = (const Recipe *) bytes;
	bool needs_zone = false;

	if (length < sizeof(Recipe) || recipe->type != type || type == VALUE_STRING ||
		recipe->field >= N_FIELDS || recipe->n_moves > RECIPE_MAX_MOVES)
		return false;
	for (uint32_t i = 0; i < recipe->n_moves; i++)
	{
		const Move *move = &recipe->moves[i];

		if (!move_is_valid(move) || (move->kind == MOVE_BACK && !needs_zone))
			return false;
		needs_zone |= move_needs_zone((MoveKind) move->kind);
	}
	return needs_zone ? zone_is_valid(recipe_zone(recipe), length - sizeof(Recipe))
					  : length == sizeof(Recipe);
}

/* Stands for a row error where a Value is returned. */
CORE_FN Value
datetime_failure(void)
{
	return value_decimal(0, DECIMAL_UNFIT);
}

CORE_FN Value
datetime_of_infinity(const Recipe *recipe, bool negative)
{
	int64_t infinity = recipe->field == FIELD_DATE ? INT32_MAX : INT64_MAX;

	if (recipe->finite_only)
		return datetime_failure();
	if (field_is_cyclic((TimeField) recipe->field))
		return value_null();
	if (recipe->type == VALUE_NUMERIC)
		return datetime_failure();
	if (recipe->type == VALUE_FLOAT)
		return value_float(negative ? -INFINITY : INFINITY);
	return value_int(negative ? ~infinity : infinity);
}

CORE_COLD Value
datetime_follow(const Recipe *recipe, int64_t operand)
{
	TimeField field = (TimeField) recipe->field;
	int32_t offset = 0;

	if (recipe->from_date ? operand < FIRST_DAY || operand > LAST_DAY : !micros_in_range(operand))
		return (operand < 0 ? ~operand : operand) == recipe_infinity(recipe)
				   ? datetime_of_infinity(recipe, operand < 0)
				   : datetime_failure();

	int64_t micros = recipe->from_date ? operand * DAY_MICROS : operand;

	for (uint32_t i = 0; i < recipe->n_moves; i++)
	{
		const Move *move = &recipe->moves[i];

		if (!(move_needs_zone((MoveKind) move->kind)
				  ? move_in_zone(move, recipe_zone(recipe), &micros, &offset)
				  : move_on_clock(move, &micros)))
			return datetime_failure();
	}
	if (field == FIELD_EPOCH && micros > LAST_EPOCH_MICRO)
		return datetime_failure();

	int64_t digits = field == FIELD_TIMESTAMP ? micros : field_digits(field, micros, offset);

	if (recipe->type == VALUE_FLOAT)
		return value_float(field_float(field, digits, micros));
	return recipe->type == VALUE_INT ? value_int(digits)
									 : value_decimal(digits, field_scale(field));
}

/*
 * Replaces *value, an integer that is not NULL, by the result, which may be NULL. False on a row
 * error.
 */
CORE_FN bool
datetime_evaluate(Value *value, const uint8_t *recipe)
{
	*value = datetime_follow((const Recipe *) recipe, value->i);
	return value->form != DECIMAL_UNFIT;
}

/*
 * What is certain of the results for all operands in [min, max]. Kernels index by it, so it must
 * never be too narrow. A numeric result has no more than "scale" decimals.
 */
typedef struct DatetimeBounds
{
	bool known; /* integers, or numerics of exactly that scale whose mantissas, lie in [min, max] */
	uint32_t scale;
	int64_t min;
	int64_t max;
} DatetimeBounds;

/* Given a lower or an upper bound of the finite timestamps before a move, one for those after. */
CORE_FN int64_t
bound_after_move(const Recipe *recipe, const Move *move, int64_t bound, bool upper)
{
	bool in_range;

	if (move_needs_zone((MoveKind) move->kind))
	{
		const Zone *zone = recipe_zone(recipe);
		bool adds = move->kind == MOVE_TO_LOCAL;
		int32_t offset = adds == upper ? zone->max_offset : zone->min_offset;

		in_range = micros_add(&bound, (adds ? offset : -offset) * SECOND_MICROS);
	}
	else
	{
		/* Moves keep order, except that several days may become the last of a shorter month. */
		in_range =
			move_on_clock(move, &bound) &&
			(move->kind != MOVE_ADD_MONTHS || micros_add(&bound, upper ? DAY_MICROS : -DAY_MICROS));
	}
	return in_range ? bound : upper ? LAST_MICRO : FIRST_MICRO;
}

/* Given a lower or an upper bound of the operands, one for the results. */
CORE_COLD int64_t
bound_of_results(const Recipe *recipe, int64_t operand, bool upper)
{
	TimeField field = (TimeField) recipe->field;
	int64_t infinity = recipe_infinity(recipe);

	if (field_is_cyclic(field))
		return upper ? field_greatest(field) : field_least(field);
	if (recipe->type == VALUE_INT && !recipe->finite_only &&
		(upper ? operand >= infinity : operand <= ~infinity))
		return datetime_of_infinity(recipe, !upper).i;

	int64_t micros = recipe->from_date
						 ? CORE_MIN(CORE_MAX(operand, FIRST_DAY), LAST_DAY) * DAY_MICROS
						 : CORE_MIN(CORE_MAX(operand, FIRST_MICRO), LAST_MICRO);

	for (uint32_t i = 0; i < recipe->n_moves; i++)
		micros = bound_after_move(recipe, &recipe->moves[i], micros, upper);
	return field_digits(field, field == FIELD_EPOCH ? CORE_MIN(micros, LAST_EPOCH_MICRO) : micros,
						0);
}

CORE_FN DatetimeBounds
datetime_bounds(const uint8_t *bytes, int64_t min, int64_t max)
{
	const Recipe *recipe = (const Recipe *) bytes;
	DatetimeBounds bounds = {
		recipe->type != VALUE_FLOAT,
		recipe->type == VALUE_NUMERIC ? field_scale((TimeField) recipe->field) : 0,
		bound_of_results(recipe, min, false), bound_of_results(recipe, max, true)};

	return bounds;
}

#endif /* CORE_DATETIME_DATETIME_H */
