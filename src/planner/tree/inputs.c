/*
 * inputs.c
 *	  The relations that PostgreSQL reads for the engine: uncached tables, functions and VALUES.
 *
 * Each is a query of its own, planned once its node has been chosen. It runs again if the fallback
 * does, so it must call nothing volatile. The fallback's entry for it asks for the privileges.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "common/compat.h"
#include "planner/cost/cost.h"
#include "planner/tree/reading.h"

/* Its own query has just the one entry. */
#define INPUT_RELID 1

static bool
reads_other_plans(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN) ||
		   expression_tree_walker(node, reads_other_plans, context);
}

static bool
can_run_apart(void *expr)
{
	return !reads_other_plans(expr, NULL) && !contain_volatile_functions(expr);
}

/* It fails either always or never, so no query guards against that. */
static bool
is_built_in_of_constants(Node *call)
{
	ListCell *cell;

	if (!IsA(call, FuncExpr) || ((FuncExpr *) call)->funcid >= FirstGenbkiObjectId)
		return false;
	foreach (cell, ((FuncExpr *) call)->args)
	{
		if (!IsA(lfirst(cell), Const))
			return false;
	}
	return true;
}

static bool
entry_may_fail(const RangeTblEntry *rte)
{
	ListCell *cell;

	foreach (cell, rte->functions)
	{
		Node *call = lfirst_node(RangeTblFunction, cell)->funcexpr;

		if (!is_built_in_of_constants(call) && expression_may_fail(call))
			return true;
	}
	return rte->tablefunc != NULL || expression_may_fail((Node *) rte->values_lists);
}

static void
check_entry(Tree *tree, PlannerInfo *root, const RelOptInfo *rel, const RangeTblEntry *rte)
{
	Translator *translator = &tree->translator;

	if (rte->tablesample != NULL)
		(void) REFUSE(translator, "Leave it out.", "TABLESAMPLE is not supported");
	if (!can_run_apart(list_make3(rte->functions, rte->values_lists, rte->tablefunc)))
		(void) REFUSE(translator, "Declare the function STABLE, if it is.",
					  "%s calls a volatile function, or reads a subquery or an outer query",
					  describe_relids(root, rel->relids));
	if (tree->is_guarded && entry_may_fail(rte))
		(void) REFUSE(translator, "Store its rows in a table.",
					  "%s may fail, and PostgreSQL might never read it",
					  describe_relids(root, rel->relids));
}

/*
 * The ordinary plan may test a condition on fewer rows. So one that can fail is the engine's, whose
 * errors only call in that plan, unless that would mean sending many more rows.
 */
static bool
is_better_in_engine(const Tree *tree, const ScannedTable *input, Expr *condition)
{
	return input->rel->tuples <= DICTIONARY_LEAST_ROOM && !OidIsValid(input->rel->serverid) &&
		   expression_may_fail((Node *) condition) && tree_can_translate(tree, condition);
}

static void *
in_own_query(void *expr, const RelOptInfo *rel)
{
	expr = copyObjectImpl(expr);
	ChangeVarNodes(expr, (int) rel->relid, INPUT_RELID, 0);
	return expr;
}

static Query *
create_query(const RangeTblEntry *original)
{
	RangeTblEntry *rte = copyObjectImpl(original);
	RangeTblRef *reference = makeNode(RangeTblRef);
	Query *query = makeNode(Query);

	rte->securityQuals = NIL;
	reference->rtindex = INPUT_RELID;
	query->commandType = CMD_SELECT;
	query->rtable = list_make1(rte);
	query->jointree = makeFromExpr(list_make1(reference), NULL);
	return query;
}

/*
 * Returns the engine's. PostgreSQL's come first, so none may overtake one that hides rows, and none
 * that can fail may overtake any condition at all.
 */
static List *
divide_conditions(const Tree *tree, ScannedTable *input, List *conditions)
{
	RangeTblEntry *rte = linitial(input->query->rtable);
	bool engine_hides_rows = false;
	List *where = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach (cell, restrictions_in_order(input->root, conditions))
	{
		RestrictInfo *info = lfirst(cell);
		bool hides_rows = info->security_level < input->root->qual_security_level;
		bool overtakes = tree->is_guarded || others != NIL;

		if (!can_run_apart(info->clause) || (engine_hides_rows && !info->leakproof) ||
			(overtakes && expression_may_fail((Node *) info->clause)) ||
			(!hides_rows && is_better_in_engine(tree, input, info->clause)))
		{
			others = lappend(others, info);
			engine_hides_rows |= hides_rows;
		}
		else if (hides_rows)
			rte->securityQuals =
				lappend(rte->securityQuals, in_own_query(info->clause, input->rel));
		else
			where = lappend(where, in_own_query(info->clause, input->rel));
	}
	if (where != NIL)
		input->query->jointree->quals = (Node *) make_ands_explicit(where);
	return others;
}

static void
select_columns(ScannedTable *input, List *columns)
{
	Query *query = input->query;
	ListCell *cell;

	foreach (cell, columns)
	{
		const Var *column = lfirst(cell);

		if (column->varattno <= 0 || !bms_is_member(column->varattno, input->estimate.columns) ||
			list_member_int(input->scan.plan_attnums, column->varattno))
			continue;
		input->scan.plan_attnums = lappend_int(input->scan.plan_attnums, column->varattno);
		query->targetList = lappend(
			query->targetList,
			makeTargetEntry((Expr *) makeVar(INPUT_RELID, column->varattno, column->vartype,
											 column->vartypmod, column->varcollid, 0),
							(AttrNumber) list_length(input->scan.plan_attnums), NULL, false));
	}
}

/* The paths of a query's only relation become the query's own, and may have been freed since. */
static void
estimate_input(ScannedTable *input, List *engine_conditions)
{
	const RelOptInfo *rel = input->rel;
	double share = clauselist_selectivity(input->root, engine_conditions, 0, JOIN_INNER, NULL);
	double all = clamp_row_est(Max(rel->tuples, rel->rows));

	input->tuples = rel->rows < share * all ? clamp_row_est(rel->rows / share) : all;
	if (engine_conditions == NIL && rel->cheapest_total_path != NULL &&
		bms_membership(input->root->all_baserels) == BMS_MULTIPLE)
		input->input_cost = memory_cost(rel->cheapest_total_path);
	else
		input->input_cost = all * (cpu_tuple_cost + rel->baserestrictcost.per_tuple);
}

List *
add_input(Tree *tree, Reading reading, RelOptInfo *rel, List *conditions)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, reading.root);
	ScannedTable *input = table_create(reading.root, rel);
	List *columns = list_concat(columns_read(rel), columns_tested(conditions));

	check_entry(tree, reading.root, rel, rte);
	if (tree_failed(tree) || !gate_stored_form(reading.root, columns, &tree->translator.refusal))
		return NIL;
	input->query = create_query(rte);
	input->scan.is_input = true;
	input->scan.secret_entries = entries_may_be_secret(reading.root, rel);
	cache_estimate_rows(Max(rel->rows, Min(rel->tuples, DICTIONARY_LEAST_ROOM)), columns,
						&input->estimate);
	tree_add_scan(tree, input, relation_names(reading.root, rel), NIL);

	OffloadOperator *scan = llast(tree->offload.operators);

	conditions = divide_conditions(tree, input, conditions);
	select_columns(input, list_concat(columns_read(rel), columns_tested(conditions)));
	estimate_input(input, conditions);
	scan->rows = input->tuples;
	if (reading.gates != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER, .exprs = reading.gates});
	return conditions;
}

void
plan_input(ScannedTable *input)
{
	PlannerGlobal *glob = input->root->glob;
	Query *query = copyObject(input->query);
	RangeTblEntry *rte = linitial(query->rtable);

	if (rte->rtekind == RTE_RELATION)
		read_as_role(query, rte, input->rel->userid);

	PlannerInfo *root = plan_lone_query(glob, query);
	Path *path = fetch_upper_rel(root, UPPERREL_FINAL, NULL)->cheapest_total_path;
	Plan *plan = create_plan(root, path);

	ask_no_privileges(root->parse, planner_rt_fetch(INPUT_RELID, root));

	/* Or each parallel worker would get it ready. */
	plan->parallel_safe = false;
	glob->subplans = lappend(glob->subplans, plan);
	glob->subroots = lappend(glob->subroots, root);
	note_subplan_path(glob, path);
	input->scan.plan_id = list_length(glob->subplans);
}
