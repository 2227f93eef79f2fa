/*
 * datetime.c
 *	  The calendar against the C library's, and the bounds of random recipes against their results.
 */
#include <time.h>

#include "core/datetime/datetime.h"
#include "unit.h"

#define MAX_TRANSITIONS 8

typedef struct Whole
{
	Recipe recipe;
	Zone zone;
	Transition transitions[MAX_TRANSITIONS];
} Whole;

/* Of any magnitude up to that many bits, and either sign. */
static int64_t
random_signed(uint32_t bits)
{
	uint64_t raw = (uint64_t) random_below(1 << 30) << 34 ^ (uint64_t) random_below(1 << 30) << 4;

	return (int64_t) raw >> (63 - random_below(bits + 1));
}

static bool
day_agrees(int32_t day)
{
	time_t time = (time_t) (day - UNIX_EPOCH_DAY) * DAY_SECONDS;
	struct tm tm;
	char week[8];
	CalendarDate date = calendar_date(day);

	return gmtime_r(&time, &tm) != NULL && strftime(week, sizeof(week), "%V", &tm) > 0 &&
		   date.year == tm.tm_year + 1900 && date.month == tm.tm_mon &&
		   date.day + 1 == tm.tm_mday &&
		   calendar_month_start(date.year * 12 + date.month) + date.day == day &&
		   calendar_weekday(day + 1) == tm.tm_wday &&
		   field_of_day(FIELD_DAY_OF_YEAR, day) == tm.tm_yday + 1 &&
		   field_of_day(FIELD_WEEK, day) == strtol(week, NULL, 10);
}

static void
test_calendar(void)
{
	const int32_t starts[] = {FIRST_DAY, -5 * ERA_DAYS - 1000, -1000, LAST_DAY - ERA_DAYS};
	bool agrees = true;

	for (uint32_t i = 0; i < LENGTH_OF(starts); i++)
	{
		for (int32_t day = starts[i]; day <= starts[i] + ERA_DAYS; day++)
			agrees &= day_agrees(day);
	}
	ok(agrees, "every day of the first and last eras, and those of 1 BC and 2000");
}

static void
test_remainders(void)
{
	bool agrees = true;

	for (int i = 0; i < 200000; i++)
	{
		int64_t n = random_signed(63);
		int64_t amount = random_signed(63);
		Move move = move_make(MOVE_BIN, CORE_MAX(amount, 1), 0);
		int64_t rest = n % move.amount;

		agrees &= move_remainder(&move, n) == (rest < 0 ? rest + move.amount : rest);
	}
	ok(agrees, "remainders by reciprocal");
}

static Move
random_move(MoveKind kind)
{
	uint32_t bits = kind == MOVE_ADD_MONTHS || kind == MOVE_BIN_MONTHS ? 22 : 63;
	int64_t amount = random_signed(bits);

	if (move_divides(kind) && amount <= 0)
		amount = CORE_MAX(~amount, 1);
	return move_make(kind, amount, random_signed(bits));
}

static void
fill_zone(Whole *whole)
{
	Zone *zone = &whole->zone;
	int64_t second = random_signed(30);

	*zone = (Zone){.first_second = INT64_MIN,
				   .last_second = INT64_MAX,
				   .min_offset = INT32_MAX,
				   .max_offset = INT32_MIN,
				   .n_transitions = 1 + random_below(MAX_TRANSITIONS),
				   .rounds_to_zero = random_below(2)};
	for (uint32_t i = 0; i < zone->n_transitions; i++)
	{
		int32_t offset = (int32_t) random_signed(19);

		second += 1 + random_below(1 << random_below(28));
		whole->transitions[i] = transition_make(i == 0 ? TRANSITION_ALWAYS : second, offset);
		zone->min_offset = CORE_MIN(zone->min_offset, offset);
		zone->max_offset = CORE_MAX(zone->max_offset, offset);
	}
}

/* Returns the recipe's length. */
static uint32_t
fill_recipe(Whole *whole)
{
	const ValueType types[] = {VALUE_INT, VALUE_NUMERIC, VALUE_FLOAT};
	bool needs_zone = false;

	whole->recipe = (Recipe){.from_date = random_below(2),
							 .finite_only = random_below(8) == 0,
							 .field = random_below(N_FIELDS),
							 .type = types[random_below(LENGTH_OF(types))],
							 .n_moves = random_below(random_below(RECIPE_MAX_MOVES + 1) + 1)};
	for (uint32_t i = 0; i < whole->recipe.n_moves; i++)
	{
		MoveKind kind = random_below(needs_zone ? N_MOVE_KINDS : MOVE_BACK);

		whole->recipe.moves[i] = random_move(kind);
		needs_zone |= move_needs_zone(kind);
	}
	fill_zone(whole);
	return sizeof(Recipe) + (needs_zone ? zone_size(&whole->zone) : 0);
}

static int64_t
random_operand(const Recipe *recipe)
{
	int64_t infinity = recipe_infinity(recipe);
	int64_t unit = recipe->from_date ? DAY_MICROS : 1;
	const int64_t edges[] = {infinity, ~infinity, FIRST_MICRO / unit, LAST_MICRO / unit};

	if (random_below(8) == 0)
		return edges[random_below(LENGTH_OF(edges))];
	if (recipe->from_date)
		return random_signed(31);

	/* Often late in January, whose last days all become the last of February. */
	return random_below(4) == 0 ? 29 * DAY_MICROS + random_signed(38) : random_signed(63);
}

/* Counts the results, and those of them that are outside the bounds. */
static void
try_range(const uint8_t *bytes, uint32_t *n_results, uint32_t *n_outside)
{
	const Recipe *recipe = (const Recipe *) bytes;
	int64_t a = random_operand(recipe);
	int64_t b = random_operand(recipe);
	int64_t min = CORE_MIN(a, b);
	int64_t max = CORE_MAX(a, b);
	DatetimeBounds bounds = datetime_bounds(bytes, min, max);

	for (int i = 0; i < 12 && bounds.known; i++)
	{
		Wide step = wide_abs(random_signed(63)) % ((Wide) max - min + 1) * (i >= 2);
		Value value = value_int((int64_t) (i % 2 ? min + step : max - step));

		if (!datetime_evaluate(&value, bytes) || value.is_null)
			continue;
		++*n_results;
		*n_outside += value.i < bounds.min || value.i > bounds.max || value.form != bounds.scale;
	}
}

static void
test_bounds(void)
{
	uint32_t n_results = 0;
	uint32_t n_outside = 0;
	bool checks = true;

	for (int i = 0; i < 100000; i++)
	{
		Whole whole;
		uint32_t length = fill_recipe(&whole);
		uint8_t *bytes = exact_copy(&whole, length);

		checks &= datetime_recipe_runs(bytes, length, whole.recipe.type) &&
				  !datetime_recipe_runs(bytes, random_below(length), whole.recipe.type);
		for (int j = 0; j < 3; j++)
			try_range(bytes, &n_results, &n_outside);
		free(bytes);
	}
	ok(checks, "a recipe runs, unless it is cut short");
	ok(n_results > 1000000 && n_outside == 0, "the bounds contain every result");
}

static bool
bounds_are(TimeField field, int64_t min, int64_t max)
{
	Recipe recipe = {.field = field, .type = VALUE_NUMERIC};
	DatetimeBounds bounds = datetime_bounds((const uint8_t *) &recipe, 0, 1000 * DAY_MICROS);

	return bounds.known && bounds.min == min && bounds.max == max;
}

int
main(void)
{
	test_calendar();
	test_remainders();
	test_bounds();
	ok(bounds_are(FIELD_HOUR, 0, 23) && bounds_are(FIELD_MONTH, 1, 12) &&
		   bounds_are(FIELD_YEAR, 2000, 2002) && bounds_are(FIELD_DATE, 0, 1000),
	   "small results have tight bounds");
	return done_testing();
}
