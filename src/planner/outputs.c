/*
 * outputs.c
 *	  Dividing a target list between the engine and PostgreSQL.
 *
 * The engine computes the largest subexpressions that it can, and the node's projection the rest.
 * But arithmetic on numerics is PostgreSQL's where it may be, as only the engine's can overflow.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "planner/cost/cost.h"
#include "translate/emit.h"

typedef struct Division
{
	const Candidate *candidate;
	bool leaves_only; /* PostgreSQL might not evaluate what is here, so compute nothing */
	List *outputs;
	List *hashes;  /* of the outputs */
	List *uses;	   /* each output as often as it occurs */
	double time;   /* the engine's, to compute the outputs for one row */
	bool may_fail; /* what the engine computes */
	bool rest_may_fail;
} Division;

static bool
has_numeric_arithmetic(const Translator *translator)
{
	for (int i = 0; i < translator_node_count(translator); i++)
	{
		const ExprNode *node = translator_node(translator, i);

		if ((expr_has(node->op, EXPR_COMPUTES) || node->op == EXPR_ROUND) &&
			emitted_node_type(translator, node->args[0]) == VALUE_NUMERIC)
			return true;
	}
	return false;
}

/*
 * The rows returned may be few, or left unread, so an output gets a pass over a dictionary only if
 * the sort makes that pass anyway, or could not otherwise be cut short by the limit.
 */
static bool
is_worth_entries(const PlannerInfo *root, Expr *expr)
{
	const Query *query = root->parse;

	return list_member(get_sortgrouplist_exprs(query->sortClause, root->processed_tlist), expr) ||
		   (query->sortClause != NIL && query->limitCount != NULL &&
			!gate_is_harmless((Node *) expr));
}

/* If it can, this adds the engine's time for one row. */
static bool
can_compute(const Candidate *candidate, Expr *expr, bool with_numerics, double *time)
{
	Translator translator;

	begin_trial(&translator, &candidate->offload, offload_root(&candidate->offload));
	translator.entries.allowed = is_worth_entries(candidate->root, expr);
	translate_expr(&translator, bind_expr(&candidate->bindings, expr));

	bool can =
		!translator_failed(&translator) && (with_numerics || !has_numeric_arithmetic(&translator));

	if (can)
		*time += translation_time(&translator, 0, false);
	end_trial(&translator);
	return can;
}

static bool
is_group_key(const Candidate *candidate, Node *node)
{
	const OffloadOperator *grouping = offload_top(&candidate->offload, OPERATOR_AGGREGATE);

	return grouping != NULL && list_member(grouping->exprs, bind_expr(&candidate->bindings, node));
}

static bool
try_to_compute(Node *node, Division *division)
{
	const Candidate *candidate = division->candidate;

	if (!can_compute(candidate, (Expr *) node, candidate->computes_numerics, &division->time))
		return false;
	division->may_fail = division->may_fail || expression_may_fail(node);
	return true;
}

/* Its value is a column of the engine's rows, or depends on one. */
static bool
is_leaf(const Bindings *bindings, Node *node)
{
	return IsA(node, Var) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   binding_of(bindings, node) != NULL;
}

typedef struct LeafSearch
{
	const Bindings *bindings;
	List *leaves;
} LeafSearch;

static bool
find_leaves(Node *node, LeafSearch *search)
{
	if (node == NULL || !is_leaf(search->bindings, node))
		return expression_tree_walker(node, find_leaves, search);
	search->leaves = lappend(search->leaves, bind_expr(search->bindings, node));
	return false;
}

List *
bound_leaves(const Bindings *bindings, List *exprs)
{
	LeafSearch search = {.bindings = bindings};

	find_leaves((Node *) exprs, &search);
	return search.leaves;
}

static bool
is_constant(const Candidate *candidate, Node *node)
{
	return is_scan_constant((Expr *) node) &&
		   bound_leaves(&candidate->bindings, list_make1(node)) == NIL;
}

/* Equal expressions give one hash. equal() ignores what a placeholder holds, so this does too. */
static bool
add_to_hash(Node *node, uint32 *hash)
{
	if (node == NULL || IsA(node, PlaceHolderVar))
		return false;
	*hash = hash_combine(*hash, nodeTag(node));
	if (IsA(node, Var))
		*hash = hash_combine(*hash, ((Var *) node)->varattno);
	else if (IsA(node, Const) && ((Const *) node)->constbyval && !((Const *) node)->constisnull)
		*hash = hash_combine(*hash, DatumGetUInt32(((Const *) node)->constvalue));
	return expression_tree_walker(node, add_to_hash, hash);
}

/* A select list may have hundreds of expressions that differ only deep down. */
static bool
is_output(const Division *division, Node *node, int hash)
{
	ListCell *cell;

	foreach (cell, division->hashes)
	{
		if (lfirst_int(cell) == hash &&
			equal(list_nth(division->outputs, foreach_current_index(cell)), node))
			return true;
	}
	return false;
}

/* Returns false if the engine is not to give this expression whole. */
static bool
take_output(Node *node, Division *division)
{
	const Candidate *candidate = division->candidate;
	bool is_given = is_leaf(&candidate->bindings, node) || is_group_key(candidate, node);
	uint32 hash = 0;

	if (!is_given && division->leaves_only)
		return false;
	add_to_hash(node, &hash);
	if (!is_output(division, node, (int) hash))
	{
		if (!is_given && !try_to_compute(node, division))
			return false;
		division->outputs = lappend(division->outputs, node);
		division->hashes = lappend_int(division->hashes, (int) hash);
	}
	division->uses = lappend(division->uses, node);
	return true;
}

static bool
divide(Node *node, Division *division)
{
	const Candidate *candidate = division->candidate;
	bool leaves_only = division->leaves_only;

	if (node == NULL)
		return false;
	if (!IsA(node, List) && !is_constant(candidate, node) && take_output(node, division))
		return false;
	division->rest_may_fail |= !gate_is_harmless(node);
	division->leaves_only |= !evaluates_every_operand(node);
	expression_tree_walker(node, divide, division);
	division->leaves_only = leaves_only;
	return false;
}

static Division
divide_all(const Candidate *candidate, List *exprs)
{
	/* A row that the residual conditions reject, or hide, must not cause a row error. */
	Division division = {.candidate = candidate, .leaves_only = candidate->residual != NIL};

	divide((Node *) exprs, &division);
	return division;
}

List *
candidate_outputs(const Candidate *candidate, List *exprs)
{
	return divide_all(candidate, exprs).outputs;
}

TargetWork
candidate_target_work(const Candidate *candidate, List *exprs)
{
	Division division = divide_all(candidate, exprs);
	QualCost whole;
	QualCost spared;

	cost_qual_eval(&whole, exprs, candidate->root);
	cost_qual_eval(&spared, division.uses, candidate->root);
	return (TargetWork){.outputs = division.outputs,
						.computed = division.uses,
						.engine_time = division.time,
						.may_fail = division.may_fail,
						.projection = {whole.startup, whole.per_tuple - spared.per_tuple}};
}

bool
candidate_take_failures(Candidate *candidate, List *exprs)
{
	if (!divide_all(candidate, exprs).rest_may_fail)
		return true;
	candidate->computes_numerics = true;
	candidate->computes_numerics = !divide_all(candidate, exprs).rest_may_fail;
	return candidate->computes_numerics;
}
