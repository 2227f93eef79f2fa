/*
 * regression.c
 *	  Translating corr, the covariances and the regr_ family.
 *
 * Each takes y and then x, and leaves out a pair that has a NULL. Its value is PostgreSQL's formula
 * over the count, the sums, and the sums of squares and products of distances from the means.
 * Floats take a second pass for those. Integers need none, as their plain sums are exact.
 */
#include "postgres.h"

#include "optimizer/tlist.h"
#include "utils/fmgroids.h"

#include "translate/emit.h"
#include "translate/groups.h"

enum
{
	X,
	Y
};

enum
{
	SUM,
	SQUARES
};

typedef struct PairSums
{
	Translator *translator;
	const Accumulators *at;
	bool are_integers;
	int count;
} PairSums;

static Expr *
argument_of(const Aggref *aggref, int side)
{
	return list_nth_node(TargetEntry, aggref->args, side == Y ? 0 : 1)->expr;
}

/* What was cast to double precision, if it has 32 bits at most; or NULL. */
static Expr *
integer_of(const Aggref *aggref, int side)
{
	const FuncExpr *cast = (const FuncExpr *) argument_of(aggref, side);

	if (IsA(cast, FuncExpr) && (cast->funcid == F_FLOAT8_INT4 || cast->funcid == F_FLOAT8_INT2))
		return linitial(cast->args);
	return NULL;
}

static bool
takes_integers(const Aggref *aggref)
{
	return integer_of(aggref, X) != NULL && integer_of(aggref, Y) != NULL;
}

static int
add_sum(Translator *translator, int position, int node)
{
	return add_accumulator(translator, position,
						   (QueryTerm){.aggregate = AGGREGATE_SUM, .node = node});
}

/* Where the nodes are not NULL, the factors equal them. Elsewhere a factor is NULL. */
static void
add_integer_sums(Translator *translator, int position, const int *nodes, const int *factors,
				 Accumulators *at)
{
	for (int side = X; side <= Y; side++)
	{
		at->pairs[side][SUM] = add_sum(translator, position, nodes[side]);
		at->pairs[side][SQUARES] =
			add_sum(translator, position,
					emit_arithmetic(translator, EXPR_MULTIPLY, nodes[side], factors[side]));
	}
	at->main = add_sum(translator, position,
					   emit_arithmetic(translator, EXPR_MULTIPLY, factors[X], factors[Y]));
}

static void
add_float_sums(Translator *translator, int position, const int *nodes, double float_limit,
			   Accumulators *at)
{
	QueryTerm wanted = {.float_limit = float_limit};

	for (int side = X; side <= Y; side++)
	{
		wanted.node = nodes[side];
		wanted.aggregate = AGGREGATE_SUM;
		at->pairs[side][SUM] = add_accumulator(translator, position, wanted);
		wanted.aggregate = AGGREGATE_DEVIATIONS;
		at->pairs[side][SQUARES] = add_accumulator(translator, position, wanted);
	}
	wanted.aggregate = AGGREGATE_CO_DEVIATIONS;
	wanted.partner = nodes[X];
	at->main = add_accumulator(translator, position, wanted);
}

void
add_pair_accumulators(Translator *translator, int position, Aggref *aggref, int filter,
					  Accumulators *at)
{
	int (*translate)(Translator *, Expr *) = filter != NO_NODE ? translate_guarded : translate_expr;
	Expr *(*argument)(const Aggref *, int) = takes_integers(aggref) ? integer_of : argument_of;
	int y = translate(translator, argument(aggref, Y));
	int x = translate(translator, argument(aggref, X));
	int none = emit_null(translator, emitted_node_type(translator, x));

	/* Both are evaluated, so that either may fail, even beside a NULL. */
	int nodes[] = {[X] = emit_if(translator, emit_is_null(translator, y), none, x),
				   [Y] = emit_if(translator, emit_is_null(translator, x), none, y)};
	bool may_fail = expression_may_fail((Node *) get_tlist_exprs(aggref->args, true));
	int arguments[] = {[X] = x, [Y] = y};

	if (may_fail)
		for (int side = X; side <= Y; side++)
			nodes[side] = emit_after(translator, side == X ? x : y, nodes[side]);
	for (int side = X; side <= Y && filter != NO_NODE; side++)
		nodes[side] = emit_if(translator, filter, nodes[side], none);
	if (takes_integers(aggref))
		add_integer_sums(translator, position, nodes,
						 may_fail || filter != NO_NODE ? nodes : arguments, at);
	else
		add_float_sums(translator, position, nodes,
					   supported_aggregate(aggref->aggfnoid)->float_limit, at);
	at->count = add_accumulator(translator, position,
								(QueryTerm){.aggregate = AGGREGATE_COUNT, .node = nodes[X]});
}

static int
emit_product(Translator *translator, int a, int b)
{
	return emit_arithmetic(translator, EXPR_MULTIPLY, a, b);
}

static int
emit_quotient(Translator *translator, int a, int b)
{
	return emit_arithmetic(translator, EXPR_DIVIDE, a, b);
}

static int
emit_if_zero(Translator *translator, int tested, int then, int otherwise)
{
	return emit_if(translator, emit_test(translator, EXPR_EQ, tested, emit_float(translator, 0)),
				   then, otherwise);
}

static int
emit_integer_sum(const PairSums *pairs, int side)
{
	return emit_aggregate(pairs->translator, pairs->at->pairs[side][SUM], PART_SUM_LOW, VALUE_INT);
}

/* PostgreSQL's sum starts at +0, so it is never -0. */
static int
emit_sum(const PairSums *pairs, int side)
{
	Translator *translator = pairs->translator;

	if (pairs->are_integers)
		return emit_cast(translator, VALUE_FLOAT, emit_integer_sum(pairs, side));
	return emit_arithmetic(
		translator, EXPR_ADD,
		emit_aggregate(translator, pairs->at->pairs[side][SUM], PART_VALUE, VALUE_FLOAT),
		emit_float(translator, 0));
}

/* total - a * b, in numerics. */
static int
emit_less_product(Translator *translator, int total, int a, int b)
{
	return emit_arithmetic(translator, EXPR_SUBTRACT, total,
						   emit_product(translator, emit_cast(translator, VALUE_NUMERIC, a),
										emit_cast(translator, VALUE_NUMERIC, b)));
}

/*
 * The sum of products of two sides' distances from their means. For integers it is
 * sum(ab) - sum(a) * sum(b) / n. Each sum is split by n, so that no step is much longer than the
 * result, and only the last is rounded.
 */
static int
emit_moment(const PairSums *pairs, int a, int b)
{
	Translator *translator = pairs->translator;
	int accumulator = a == b ? pairs->at->pairs[a][SQUARES] : pairs->at->main;
	int n = pairs->count;

	if (!pairs->are_integers)
		return emit_aggregate(translator, accumulator, PART_VALUE, VALUE_FLOAT);

	int sum_a = emit_integer_sum(pairs, a);
	int sum_b = emit_integer_sum(pairs, b);
	int rest_a = emit_arithmetic(translator, EXPR_MODULO, sum_a, n);
	int rests =
		emit_product(translator, rest_a, emit_arithmetic(translator, EXPR_MODULO, sum_b, n));
	int whole = emit_aggregate(translator, accumulator, PART_VALUE, VALUE_NUMERIC);

	whole = emit_less_product(translator, whole, emit_quotient(translator, sum_a, n), sum_b);
	whole = emit_less_product(translator, whole, emit_quotient(translator, sum_b, n), rest_a);
	whole =
		emit_arithmetic(translator, EXPR_SUBTRACT, whole,
						emit_cast(translator, VALUE_NUMERIC, emit_quotient(translator, rests, n)));
	return emit_arithmetic(
		translator, EXPR_SUBTRACT, emit_cast(translator, VALUE_FLOAT, whole),
		emit_quotient(
			translator,
			emit_cast(translator, VALUE_FLOAT, emit_arithmetic(translator, EXPR_MODULO, rests, n)),
			emit_cast(translator, VALUE_FLOAT, n)));
}

/* Those that divide by the spread of x. */
static int
translate_line(const PairSums *pairs, AggregateFinish finish, int n, int sxx)
{
	Translator *translator = pairs->translator;
	int sxy = emit_moment(pairs, X, Y);

	if (finish == FINISH_REGR_SLOPE)
		return emit_quotient(translator, sxy, sxx);
	if (finish == FINISH_REGR_INTERCEPT)
	{
		int rise =
			emit_quotient(translator, emit_product(translator, emit_sum(pairs, X), sxy), sxx);

		return emit_quotient(
			translator, emit_arithmetic(translator, EXPR_SUBTRACT, emit_sum(pairs, Y), rise), n);
	}

	int syy = emit_moment(pairs, Y, Y);
	int both = emit_product(translator, sxx, syy);

	if (finish == FINISH_REGR_R2)
		return emit_if_zero(translator, syy, emit_float(translator, 1),
							emit_quotient(translator, emit_product(translator, sxy, sxy), both));
	return emit_if_zero(
		translator, syy, emit_null(translator, VALUE_FLOAT),
		emit_quotient(translator, sxy, emit_unary(translator, EXPR_SQRT, VALUE_FLOAT, 0, both)));
}

int
translate_regression(Translator *translator, Aggref *aggref, const Accumulators *at)
{
	const GateAggregate *row = supported_aggregate(aggref->aggfnoid);
	PairSums pairs = {translator, at, takes_integers(aggref),
					  emit_aggregate(translator, at->count, PART_VALUE, VALUE_INT)};
	int n = emit_cast(translator, VALUE_FLOAT, pairs.count);
	int none = emit_null(translator, VALUE_FLOAT);

	switch (row->finish)
	{
		case FINISH_REGR_COUNT:
			return pairs.count;
		case FINISH_REGR_AVGX:
		case FINISH_REGR_AVGY:
			return emit_quotient(translator,
								 emit_sum(&pairs, row->finish == FINISH_REGR_AVGX ? X : Y), n);
		case FINISH_REGR_SXX:
			return emit_moment(&pairs, X, X);
		case FINISH_REGR_SYY:
			return emit_moment(&pairs, Y, Y);
		case FINISH_REGR_SXY:
			return emit_moment(&pairs, X, Y);
		case FINISH_COVARIANCE:
			n = emit_arithmetic(translator, EXPR_SUBTRACT, n, emit_float(translator, row->sample));
			return emit_if_zero(translator, n, none,
								emit_quotient(translator, emit_moment(&pairs, X, Y), n));
		default:
		{
			int sxx = emit_moment(&pairs, X, X);

			return emit_if_zero(translator, sxx, none, translate_line(&pairs, row->finish, n, sxx));
		}
	}
}
