/*
 * group_counts.c
 *	  How many groups a list of keys makes.
 *
 * PostgreSQL takes an expression to have as many values as its column, so that days are as many as
 * timestamps. The ranges and dictionaries of the cache put a limit on that.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/timestamp.h"

#include "common/access.h"
#include "planner/tree/tree.h"

/* An error in fewer groups than this changes no choice. */
#define FEW_GROUPS 200

#define DAY ((double) USECS_PER_DAY)

/* At most, of an expression's values. Either may be infinite. */
typedef struct Spread
{
	double count;
	double span; /* from the least to the greatest: in microseconds, if they are times or dates */
} Spread;

#define UNKNOWN_SPREAD ((Spread){INFINITY, INFINITY})

typedef struct TimeUnit
{
	const char *name;
	double length;
	double cycle; /* the values that extract() gives */
} TimeUnit;

static const TimeUnit time_units[] = {{"second", USECS_PER_SEC, INFINITY},
									  {"minute", USECS_PER_MINUTE, 60},
									  {"hour", USECS_PER_HOUR, 24},
									  {"day", DAY, 31},
									  {"dow", DAY, 7},
									  {"isodow", DAY, 7},
									  {"doy", DAY, 366},
									  {"week", 7 * DAY, 53},
									  {"month", 28 * DAY, 12},
									  {"quarter", 90 * DAY, 4},
									  {"year", 365 * DAY, INFINITY},
									  {"epoch", USECS_PER_SEC, INFINITY}};

static Spread spread_of(const Tree *tree, Node *expr);

static const TimeUnit *
time_unit(const Node *name)
{
	const Const *constant = (const Const *) name;

	if (!IsA(name, Const) || constant->constisnull || constant->consttype != TEXTOID)
		return NULL;

	const char *written = TextDatumGetCString(constant->constvalue);

	for (const TimeUnit *unit = time_units; unit < time_units + lengthof(time_units); unit++)
		if (pg_strncasecmp(written, unit->name, strlen(unit->name)) == 0)
			return unit;
	return NULL;
}

/* The magnitude of a constant number or interval, or else 0. */
static double
magnitude(const Node *expr)
{
	if (!IsA(expr, Const) || is_null_constant(expr))
		return 0;

	Datum value = ((const Const *) expr)->constvalue;

	switch (exprType(expr))
	{
		case INT4OID:
			return fabs((double) DatumGetInt32(value));
		case INT8OID:
			return fabs((double) DatumGetInt64(value));
		case FLOAT8OID:
			return fabs(DatumGetFloat8(value));
		case NUMERICOID:
			return fabs(DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value)));
		case INTERVALOID:
			return fabs((double) DatumGetIntervalP(value)->time +
						DatumGetIntervalP(value)->day * DAY);
		default:
			return 0;
	}
}

/* Of values that are multiples of the step, or NULL. */
static Spread
in_steps(Spread spread, double step)
{
	return (Spread){step > 0 ? Min(spread.count, spread.span / step + 2) : spread.count,
					spread.span};
}

/* EXPLAIN prints estimates, so they may depend on no row that the user cannot read. */
static Spread
spread_of_column(const Tree *tree, const Var *column)
{
	const OffloadOperator *maker = offload_operator(&tree->offload, column_maker(column));
	const OffloadScan *scan = maker->scan;
	Spread spread = {maker->rows + 1, INFINITY};

	if (!is_table_column(column) || scan->is_input || scan->secret_entries)
		return spread;
	tree->root->glob->dependsOnRole = true;
	if (!user_may_see_counts(scan->relid) || !user_may_read_column(scan->relid, column->varattno))
		return spread;

	const ColumnRange *range = range_of_column(&scan->estimate->ranges, column->varattno);
	double entries = dictionary_size(&scan->estimate->dictionaries, column->varattno);

	if (range != NULL)
		spread.span =
			((double) range->greatest - range->least) * (column->vartype == DATEOID ? DAY : 1);
	if (entries > 0)
		spread.count = Min(spread.count, entries + 1);
	return spread;
}

static bool
is_one_of(const char *name, const char *words)
{
	return strstr(words, psprintf(" %s ", name)) != NULL;
}

/* "all" has the combinations of the operands' values, and the sum of their spans. */
static Spread
spread_of_operator(const char *name, List *operands, Spread all)
{
	double first = magnitude(linitial(operands));
	double last = magnitude(llast(operands));

	if (is_one_of(name, " + - "))
		return all;
	if (is_one_of(name, " * ") && first + last > 0)
		return (Spread){all.count, all.span * (first + last)};
	if (is_one_of(name, " / ") && last > 0)
		return (Spread){all.count, all.span / last};
	return (Spread){all.count, is_one_of(name, " % ") && last > 0 ? 2 * last : INFINITY};
}

static Spread
spread_of_function(const char *name, List *arguments, Spread all)
{
	const TimeUnit *unit = time_unit(linitial(arguments));

	if (is_one_of(name, " date_trunc "))
		return in_steps(all, unit != NULL ? unit->length : 0);
	if (is_one_of(name, " date_bin "))
		return in_steps(all, magnitude(linitial(arguments)));
	if (is_one_of(name, " extract date_part ") && unit != NULL)
		return in_steps((Spread){all.count, Min(all.span / unit->length, unit->cycle)},
						unit->length > USECS_PER_SEC);
	if (is_one_of(name, " floor ceil ceiling round trunc ") && list_length(arguments) == 1)
		return in_steps(all, 1);
	if (is_one_of(name, " width_bucket ") && magnitude(llast(arguments)) > 0)
		return (Spread){all.count, magnitude(llast(arguments)) + 1};
	if (is_one_of(name, " date timestamp timestamptz timezone int2 int4 int8 float8 numeric "))
		return all;
	return (Spread){all.count, INFINITY};
}

typedef struct Operands
{
	const Tree *tree;
	Spread all;
} Operands;

static bool
add_operand(Node *node, Operands *operands)
{
	if (node == NULL || IsA(node, List) || IsA(node, CaseWhen))
		return expression_tree_walker(node, add_operand, operands);

	Spread spread = spread_of(operands->tree, node);

	operands->all = (Spread){operands->all.count * spread.count, operands->all.span + spread.span};
	return false;
}

static Spread
spread_of_any_type(const Tree *tree, Node *expr)
{
	Operands operands = {tree, {1, 0}};

	if (IsA(expr, Var))
		return is_bound((Var *) expr) && ((Var *) expr)->varattno > 0
				   ? spread_of_column(tree, (Var *) expr)
				   : UNKNOWN_SPREAD;
	if (IsA(expr, Aggref) || IsA(expr, WindowFunc) || IsA(expr, SubPlan))
		return UNKNOWN_SPREAD;
	expression_tree_walker(expr, add_operand, &operands);
	if (operands.all.count == 1 || IsA(expr, RelabelType))
		return operands.all;
	if (IsA(expr, OpExpr))
		return spread_of_operator(get_opname(((OpExpr *) expr)->opno), ((OpExpr *) expr)->args,
								  operands.all);
	if (IsA(expr, FuncExpr))
		return spread_of_function(get_func_name(((FuncExpr *) expr)->funcid),
								  ((FuncExpr *) expr)->args, operands.all);
	return (Spread){operands.all.count, INFINITY};
}

static Spread
spread_of(const Tree *tree, Node *expr)
{
	Oid type = exprType(expr);

	check_stack_depth();
	if (type == BOOLOID)
		return (Spread){3, 1};
	return in_steps(spread_of_any_type(tree, expr),
					type == DATEOID ? DAY : type == INT2OID || type == INT4OID || type == INT8OID);
}

double
tree_count_groups(const Tree *tree, PlannerInfo *root, List *keys)
{
	double groups = estimate_num_groups(root, keys, tree_rows(tree), NULL, NULL);
	double combinations = 1;
	ListCell *cell;

	if (groups <= FEW_GROUPS || tree_failed(tree))
		return groups;
	foreach (cell, keys)
	{
		double guess = list_length(keys) > 1 ? estimate_num_groups(root, list_make1(lfirst(cell)),
																   tree_rows(tree), NULL, NULL)
											 : groups;

		combinations *=
			fmin(guess, spread_of(tree, bind_expr(&tree->bindings, lfirst(cell))).count);
	}
	return clamp_row_est(Min(groups, combinations));
}
