/*
 * intervals.c
 *	  Translating what is done with intervals.
 *
 * An interval is taken apart into three integers. So one that is made and then only compared or
 * summed, as a difference of timestamps often is, never has to be written out.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/int.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "core/scalar/list.h"
#include "translate/datetime/datetime.h"
#include "translate/datetime/datetime_units.h"
#include "translate/datetime/intervals.h"

/* Nodes. The interval is NULL just if its microseconds are; the others may then be anything. */
typedef struct Fields
{
	int months;
	int days;
	int micros;
} Fields;

static bool
is_number(const Translator *translator, int position, int64 *number)
{
	if (position == NO_NODE || translator_node(translator, position)->op != EXPR_CONST)
		return false;
	*number = translator_node(translator, position)->number;
	return true;
}

static bool
is_zero(const Translator *translator, int position)
{
	int64 number;

	return is_number(translator, position, &number) && number == 0;
}

static int
emit_by(Translator *translator, ExprOp op, int integer, int64 constant)
{
	int64 number;

	if (op == EXPR_MULTIPLY && is_number(translator, integer, &number) &&
		!pg_mul_s64_overflow(number, constant, &number))
		return emit_int(translator, number);
	return emit_arithmetic(translator, op, integer, emit_int(translator, constant));
}

static int
emit_plus(Translator *translator, int a, int b)
{
	int64 first;
	int64 second;

	if (is_zero(translator, a) || is_zero(translator, b))
		return is_zero(translator, a) ? b : a;
	if (is_number(translator, a, &first) && is_number(translator, b, &second) &&
		!pg_add_s64_overflow(first, second, &first))
		return emit_int(translator, first);
	return emit_arithmetic(translator, EXPR_ADD, a, b);
}

int
emit_interval(Translator *translator, int months, int days, int micros)
{
	return emit(
		translator,
		(ExprNode){.op = EXPR_INTERVAL, .type = VALUE_STRING, .args = {months, days, micros}});
}

static int
emit_field(Translator *translator, int interval, IntervalField field)
{
	return emit_unary(translator, EXPR_INTERVAL_FIELD, VALUE_INT, field, interval);
}

/* The caller must use all three, as any may raise the interval's error. */
static Fields
take_apart(Translator *translator, int interval)
{
	ExprNode node = interval != NO_NODE ? *translator_node(translator, interval) : (ExprNode){0};
	const uint8 *constants = (const uint8 *) translator->query.constants.data;
	IntervalFields known;

	if (node.op == EXPR_INTERVAL && is_zero(translator, node.args[0]))
		return (Fields){node.args[0], node.args[1], node.args[2]};
	if (node.op == EXPR_CONST &&
		interval_read(value_string(constants + node.number, node.length), &known))
		return (Fields){emit_int(translator, known.months), emit_int(translator, known.days),
						emit_int(translator, known.micros)};
	return (Fields){emit_field(translator, interval, INTERVAL_MONTHS),
					emit_field(translator, interval, INTERVAL_DAYS),
					emit_field(translator, interval, INTERVAL_MICROS)};
}

static bool
is_by_day(const Translator *translator, int position, ExprOp op)
{
	int64 divisor;

	return position != NO_NODE && translator_node(translator, position)->op == op &&
		   is_number(translator, translator_node(translator, position)->args[1], &divisor) &&
		   divisor == DAY_MICROS;
}

/* Whether they were split from one count of microseconds, as those of a difference are. */
static bool
are_split(const Translator *translator, int days, int micros)
{
	return is_by_day(translator, days, EXPR_DIVIDE) && is_by_day(translator, micros, EXPR_MODULO) &&
		   translator_node(translator, days)->args[0] ==
			   translator_node(translator, micros)->args[0];
}

static int
emit_all_micros(Translator *translator, int days, int micros)
{
	if (are_split(translator, days, micros))
		return translator_node(translator, days)->args[0];
	return emit_plus(translator, emit_by(translator, EXPR_MULTIPLY, days, DAY_MICROS), micros);
}

int
emit_interval_span(Translator *translator, int interval)
{
	Fields fields = take_apart(translator, interval);
	int days = emit_plus(
		translator, emit_by(translator, EXPR_MULTIPLY, fields.months, DAYS_PER_MONTH), fields.days);

	return emit_all_micros(translator, days, fields.micros);
}

int
emit_ordered_interval(Translator *translator, int interval)
{
	int span = emit_unary(translator, EXPR_LIST_OF, VALUE_STRING, VALUE_INT,
						  emit_interval_span(translator, interval));

	return emit_binary(translator, EXPR_CONCAT, VALUE_STRING, 0, span, interval);
}

int
emit_interval_of_ordered(Translator *translator, int ordered)
{
	return emit_binary(translator, EXPR_SKIP, VALUE_STRING, 0, ordered,
					   emit_int(translator, (int64) list_put(NULL, value_int(0), VALUE_INT)));
}

int
emit_field_to_sum(Translator *translator, int interval, IntervalField field)
{
	Fields fields = take_apart(translator, interval);
	int node = field == INTERVAL_MONTHS ? fields.months : fields.days;

	if (field == INTERVAL_MICROS)
		return fields.micros;
	if (node == NO_NODE || is_zero(translator, node) ||
		are_split(translator, node, fields.micros) ||
		translator_node(translator, node)->op == EXPR_INTERVAL_FIELD)
		return node;
	return emit_if(translator, emit_is_null(translator, fields.micros),
				   emit_null(translator, VALUE_INT), node);
}

/* In the width of the field, so that it overflows as PostgreSQL's does. */
static int
emit_combined(Translator *translator, ExprOp op, int width, int a, int b)
{
	if (is_zero(translator, op == EXPR_NEGATE ? a : b))
		return a;
	return emit_binary(translator, op, VALUE_INT, width, a, b);
}

static Fields
combine(Translator *translator, ExprOp op, Fields a, Fields b)
{
	return (Fields){emit_combined(translator, op, sizeof(int32), a.months, b.months),
					emit_combined(translator, op, sizeof(int32), a.days, b.days),
					emit_combined(translator, op, sizeof(int64), a.micros, b.micros)};
}

static Fields
negate(Translator *translator, Fields fields)
{
	return combine(translator, EXPR_NEGATE, fields, (Fields){NO_NODE, NO_NODE, NO_NODE});
}

int
translate_interval_arithmetic(Translator *translator, const SqlCall *call)
{
	Fields fields = take_apart(translator, translate_operand(translator, call, 0));

	if (call->function->detail == EXPR_NEGATE)
		fields = negate(translator, fields);
	else
		fields = combine(translator, call->function->detail, fields,
						 take_apart(translator, translate_operand(translator, call, 1)));
	return emit_interval(translator, fields.months, fields.days, fields.micros);
}

static int
emit_timestamp(Translator *translator, int micros)
{
	return emit_finite(translator, TIMESTAMPOID, TIMESTAMPOID, micros);
}

int
translate_time_difference(Translator *translator, const SqlCall *call)
{
	int first = translate_operand(translator, call, 0);
	int second = translate_operand(translator, call, 1);
	int zero = emit_int(translator, 0);

	if (call->function->builtin == F_TIME_MI_TIME)
		return emit_interval(translator, zero, zero,
							 emit_arithmetic(translator, EXPR_SUBTRACT, first, second));

	int micros = emit_arithmetic(translator, EXPR_SUBTRACT, emit_timestamp(translator, first),
								 emit_timestamp(translator, second));

	return emit_interval(translator, zero, emit_by(translator, EXPR_DIVIDE, micros, DAY_MICROS),
						 emit_by(translator, EXPR_MODULO, micros, DAY_MICROS));
}

/* Months and days are each added on the local clock, unless there are none. */
static int
emit_calendar_shift(Translator *translator, Oid type, int timestamp, int count, IntervalField field)
{
	if (is_zero(translator, count))
		return timestamp;

	int local = emit_datetime_cast(translator, type, TIMESTAMPOID, timestamp);

	if (field == INTERVAL_MONTHS)
		local = emit_binary(translator, EXPR_ADD_MONTHS, VALUE_INT, 0, local, count);
	else
		local = emit_plus(translator, local, emit_by(translator, EXPR_MULTIPLY, count, DAY_MICROS));
	local = emit_timestamp(translator, local);
	if (type == TIMESTAMPOID)
		return local;
	return emit_if(translator, emit_test(translator, EXPR_EQ, count, emit_int(translator, 0)),
				   timestamp, emit_datetime_cast(translator, TIMESTAMPOID, type, local));
}

int
translate_shift(Translator *translator, const SqlCall *call, Oid type, bool subtracts)
{
	int timestamp = emit_finite(translator, type == DATEOID ? DATEOID : TIMESTAMPOID, TIMESTAMPOID,
								translate_operand(translator, call, 0));
	Fields fields = take_apart(translator, translate_operand(translator, call, 1));

	if (subtracts)
		fields = negate(translator, fields);
	timestamp =
		emit_calendar_shift(translator, call->type, timestamp, fields.months, INTERVAL_MONTHS);
	timestamp = emit_calendar_shift(translator, call->type, timestamp, fields.days, INTERVAL_DAYS);
	return emit_timestamp(translator, emit_plus(translator, timestamp, fields.micros));
}

int
translate_interval_multiple(Translator *translator, const SqlCall *call)
{
	int operands[] = {translate_operand(translator, call, 0),
					  translate_operand(translator, call, 1)};
	int place = emitted_node_type(translator, operands[0]) == VALUE_STRING ? 0 : 1;
	int interval = operands[place];
	int factor = operands[1 - place];
	bool divides = call->function->detail;
	Fields fields = emitted_is_constant(translator, interval) ? take_apart(translator, interval)
															  : (Fields){NO_NODE, NO_NODE, NO_NODE};

	if (!is_zero(translator, fields.months) || !is_zero(translator, fields.days))
		return emit_binary(translator, EXPR_SCALE_INTERVAL, VALUE_STRING, divides, interval,
						   factor);

	int micros = emit_arithmetic(translator, divides ? EXPR_DIVIDE : EXPR_MULTIPLY,
								 emit_cast(translator, VALUE_FLOAT, fields.micros), factor);

	return emit_interval(translator, fields.months, fields.days,
						 emit_cast(translator, VALUE_INT, micros));
}

/* An integer of millionths or thousandths, as a numeric of that scale. */
static int
emit_scaled(Translator *translator, int integer, int scale)
{
	return emit_arithmetic(translator, EXPR_MULTIPLY, emit_cast(translator, VALUE_NUMERIC, integer),
						   emit_decimal(translator, value_decimal(1, scale)));
}

static int
emit_float_by(Translator *translator, ExprOp op, int integer, double constant)
{
	return emit_arithmetic(translator, op, emit_cast(translator, VALUE_FLOAT, integer),
						   emit_float(translator, constant));
}

/* A year has 365.25 days. The floats are added in PostgreSQL's order. */
static int
emit_epoch(Translator *translator, int interval, ValueType type)
{
	Fields fields = take_apart(translator, interval);
	bool has_months = !is_zero(translator, fields.months);
	int counts[] = {emit_by(translator, EXPR_DIVIDE, fields.months, MONTHS_PER_YEAR),
					emit_by(translator, EXPR_MODULO, fields.months, MONTHS_PER_YEAR), fields.days};
	const double seconds[] = {DAYS_PER_YEAR * SECS_PER_DAY, DAYS_PER_MONTH * SECS_PER_DAY,
							  SECS_PER_DAY};

	if (type == VALUE_NUMERIC)
	{
		int micros = emit_all_micros(translator, fields.days, fields.micros);

		for (int i = 0; has_months && i < 2; i++)
			micros = emit_plus(
				translator, micros,
				emit_by(translator, EXPR_MULTIPLY, counts[i], (int64) seconds[i] * SECOND_MICROS));
		return emit_scaled(translator, micros, 6);
	}

	int total = emit_float_by(translator, EXPR_DIVIDE, fields.micros, SECOND_MICROS);

	for (int i = has_months ? 0 : 2; i < 3; i++)
		total = emit_arithmetic(translator, EXPR_ADD, total,
								emit_float_by(translator, EXPR_MULTIPLY, counts[i], seconds[i]));
	return total;
}

/* The seconds with their fraction, in units of 10^scale microseconds. */
static int
emit_seconds(Translator *translator, int interval, int scale, ValueType type)
{
	int micros = emit_by(translator, EXPR_MODULO, emit_field(translator, interval, INTERVAL_MICROS),
						 MINUTE_MICROS);
	double unit = (double) power_of_ten(scale);

	if (type == VALUE_NUMERIC)
		return emit_scaled(translator, micros, scale);
	return emit_arithmetic(translator, EXPR_ADD,
						   emit_float_by(translator, EXPR_MULTIPLY,
										 emit_by(translator, EXPR_DIVIDE, micros, SECOND_MICROS),
										 SECOND_MICROS / unit),
						   emit_float_by(translator, EXPR_DIVIDE,
										 emit_by(translator, EXPR_MODULO, micros, SECOND_MICROS),
										 unit));
}

/* A whole part is a field, divided and perhaps wrapped around. */
typedef struct WholePart
{
	TimeField part;
	IntervalField field;
	int64 divisor;
	int64 modulus;
} WholePart;

/* clang-format off */
static const WholePart whole_parts[] = {
	{FIELD_MICROSECOND, INTERVAL_MICROS, 1,             MINUTE_MICROS},
	{FIELD_MINUTE,      INTERVAL_MICROS, MINUTE_MICROS, 60},
	{FIELD_HOUR,        INTERVAL_MICROS, HOUR_MICROS,   0},
	{FIELD_DAY,         INTERVAL_DAYS,   1,             0},
	{FIELD_MONTH,       INTERVAL_MONTHS, 1,             12},
	{FIELD_YEAR,        INTERVAL_MONTHS, 12,            0},
	{FIELD_DECADE,      INTERVAL_MONTHS, 120,           0},
	{FIELD_CENTURY,     INTERVAL_MONTHS, 1200,          0},
	{FIELD_MILLENNIUM,  INTERVAL_MONTHS, 12000,         0},
};
/* clang-format on */

int
translate_interval_extract(Translator *translator, const SqlCall *call)
{
	ValueType type = emitted_type(translator, call->type);
	int interval = translate_operand(translator, call, 1);
	TimeField part = FIELD_DATE;
	Datum unit;

	if (!constant_argument(translator, linitial(call->args), "the unit", type, &interval, &unit))
		return interval;
	find_time_field(DatumGetTextPP(unit), &part);
	if (part == FIELD_EPOCH)
		return emit_epoch(translator, interval, type);
	if (part == FIELD_SECOND || part == FIELD_MILLISECOND)
		return emit_seconds(translator, interval, part == FIELD_SECOND ? 6 : 3, type);
	for (const WholePart *row = whole_parts; row < whole_parts + lengthof(whole_parts); row++)
	{
		if (row->part != part)
			continue;

		int whole = emit_by(translator, EXPR_DIVIDE, emit_field(translator, interval, row->field),
							row->divisor);

		return emit_cast(translator, type,
						 row->modulus != 0 ? emit_by(translator, EXPR_MODULO, whole, row->modulus)
										   : whole);
	}
	return REFUSE(translator, "Use another unit.", "unit \"%s\" is not supported for type interval",
				  TextDatumGetCString(unit));
}
