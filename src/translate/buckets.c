/*
 * buckets.c
 *	  Translating width_bucket.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "common/compat.h"
#include "core/scalar/compare.h"
#include "translate/calls.h"
#include "translate/emit.h"

typedef struct Buckets
{
	Translator *translator;
	ValueType type;
	int value;
	int start;
	int end;
	int count;
} Buckets;

static int
emit_difference(const Buckets *buckets, int from)
{
	return emit_arithmetic(buckets->translator, EXPR_SUBTRACT, from, buckets->start);
}

/* This and the next give the bucket, counting from 0, of a value between the bounds. */
static int
emit_float_bucket(const Buckets *buckets)
{
	Translator *translator = buckets->translator;
	int count = emit_cast(translator, VALUE_FLOAT, buckets->count);
	int offset = emit_difference(buckets, buckets->value);
	int width = emit_difference(buckets, buckets->end);
	int one = emit_int(translator, 1);

	if (!BUCKETS_DIVIDE_FIRST)
	{
		int place =
			emit_arithmetic(translator, EXPR_DIVIDE,
							emit_arithmetic(translator, EXPR_MULTIPLY, count, offset), width);

		place = emit_arithmetic(translator, EXPR_ADD, place, emit_float(translator, 1));
		return emit_arithmetic(translator, EXPR_SUBTRACT, emit_floor(translator, place), one);
	}

	int share = emit_arithmetic(translator, EXPR_DIVIDE, offset, width);
	int bucket = emit_floor(translator, emit_arithmetic(translator, EXPR_MULTIPLY, share, count));

	return emit_arithmetic(translator, EXPR_SUBTRACT, bucket,
						   emit_test(translator, EXPR_GE, bucket, buckets->count));
}

/* Versions differ on a quotient that is rounded up to a whole number, so that is a row error. */
static int
emit_numeric_bucket(const Buckets *buckets)
{
	Translator *translator = buckets->translator;
	int width =
		emit_arithmetic(translator, EXPR_ABS, emit_difference(buckets, buckets->end), NO_NODE);
	int offset = emit_arithmetic(
		translator, EXPR_MULTIPLY,
		emit_arithmetic(translator, EXPR_ABS, emit_difference(buckets, buckets->value), NO_NODE),
		emit_cast(translator, VALUE_NUMERIC, buckets->count));
	int bucket = emit_binary(translator, EXPR_ROUND, VALUE_NUMERIC, ROUND_DOWN,
							 emit_arithmetic(translator, EXPR_DIVIDE, offset, width),
							 emit_int(translator, 0));
	int is_too_far = emit_test(translator, EXPR_GT,
							   emit_arithmetic(translator, EXPR_MULTIPLY, bucket, width), offset);

	return emit_if(translator, is_too_far, emit_failure(translator, VALUE_INT),
				   emit_cast(translator, VALUE_INT, bucket));
}

static Value
constant_of(const Translator *translator, int position)
{
	const ExprNode *node = translator_node(translator, position);

	return (Value){.i = node->number, .length = node->length, .form = node->detail};
}

static bool
is_finite(Value bound, ValueType type)
{
	return type == VALUE_FLOAT ? isfinite(bound.f) : bound.form != DECIMAL_NAN;
}

/* The bounds and the count are constants. */
static int
emit_bucket(const Buckets *buckets)
{
	Translator *translator = buckets->translator;
	bool is_float = buckets->type == VALUE_FLOAT;
	Value start = constant_of(translator, buckets->start);
	Value end = constant_of(translator, buckets->end);
	int64 count = constant_of(translator, buckets->count).i;
	int order = value_compare(start, end, buckets->type);
	int failure = emit_failure(translator, VALUE_INT);

	if (count <= 0 || count == PG_INT32_MAX || order == 0 || !is_finite(start, buckets->type) ||
		!is_finite(end, buckets->type))
		return failure;

	int nan = is_float ? emit_float(translator, NAN)
					   : emit_decimal(translator, value_decimal(0, DECIMAL_NAN));
	int bucket = emit_arithmetic(translator, EXPR_ADD,
								 (is_float ? emit_float_bucket : emit_numeric_bucket)(buckets),
								 emit_int(translator, 1));

	bucket =
		emit_if(translator,
				emit_test(translator, order < 0 ? EXPR_GE : EXPR_LE, buckets->value, buckets->end),
				emit_int(translator, count + 1), bucket);
	bucket = emit_if(
		translator,
		emit_test(translator, order < 0 ? EXPR_LT : EXPR_GT, buckets->value, buckets->start),
		emit_int(translator, 0), bucket);
	return emit_if(translator, emit_test(translator, EXPR_EQ, buckets->value, nan), failure,
				   bucket);
}

int
translate_width_bucket(Translator *translator, const SqlCall *call)
{
	Buckets buckets = {.translator = translator, .value = translate_operand(translator, call, 0)};
	int *settings[] = {&buckets.start, &buckets.end, &buckets.count};

	buckets.type = emitted_node_type(translator, buckets.value);
	for (int i = 0; i < (int) lengthof(settings); i++)
	{
		Expr *argument = list_nth(call->args, i + 1);
		NullableDatum value = {0};

		if (!constant_argument(translator, argument, "a bound or the count of width_bucket",
							   VALUE_INT, &buckets.value, &value.value))
			return buckets.value;
		*settings[i] = emit_datum(translator, exprType((Node *) argument), value);
	}
	return translator_failed(translator) ? NO_NODE : emit_bucket(&buckets);
}
