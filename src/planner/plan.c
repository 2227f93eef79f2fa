/*
 * plan.c
 *	  Turning a chosen candidate into a CustomScan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "executor/node.h"
#include "planner/cost/cost.h"
#include "planner/partitions.h"

static bool
is_key(const Offload *offload, OperatorKind kind, const void *expr)
{
	const OffloadOperator *op = offload_top(offload, kind);

	return op != NULL && list_member(op->exprs, expr);
}

/*
 * A key that the query does not select is in its target list all the same, for a Sort or Agg node
 * to read. Above the query's last stage only WITH TIES reads one, so the engine need not return it.
 */
void
blank_unread_keys(const Candidate *candidate, List *tlist)
{
	ListCell *cell;
	ListCell *label;

	if (candidate->placement != PLACEMENT_FINAL ||
		candidate->root->parse->limitOption == LIMIT_OPTION_WITH_TIES)
		return;
	forboth (cell, tlist, label, candidate->root->processed_tlist)
	{
		TargetEntry *entry = lfirst(cell);
		Node *expr = (Node *) entry->expr;

		if (!lfirst_node(TargetEntry, label)->resjunk)
			continue;

		void *key = bind_expr(&candidate->bindings, expr);

		if (is_key(&candidate->offload, OPERATOR_SORT, key) ||
			is_key(&candidate->offload, OPERATOR_AGGREGATE, key))
			entry->expr =
				(Expr *) makeNullConst(exprType(expr), exprTypmod(expr), exprCollation(expr));
	}
}

/* A new entry asks for no privileges. The table's own, which the fallback brings along, does. */
static int
add_entry(PlannerInfo *root, RangeTblEntry entry)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	entry.type = T_RangeTblEntry;
	*rte = entry;
	root->parse->rtable = lappend(root->parse->rtable, rte);
	return list_length(root->parse->rtable);
}

/* The table's place in the range table of the node's own query. */
static int
place_table(const Candidate *candidate, const ScannedTable *table)
{
	const RangeTblEntry *rte = planner_rt_fetch(table->rel->relid, table->root);

	if (table->root->simple_rel_array == candidate->root->simple_rel_array)
		return (int) table->rel->relid;
	return add_entry(candidate->root, (RangeTblEntry){.rtekind = RTE_RELATION,
													  .relid = rte->relid,
													  .relkind = rte->relkind,
													  .rellockmode = rte->rellockmode,
													  .alias = rte->alias,
													  .eref = rte->eref});
}

/* EXPLAIN would number repeated names in the same way, but in cubic time and with no cancel. */
static Alias *
alias_of(const char *name, List *columns)
{
	List *numbered = NIL;
	ListCell *cell;

	foreach (cell, columns)
	{
		char *column = strVal(lfirst(cell));
		int n_before = 0;

		for (int i = 0; i < foreach_current_index(cell); i++)
			n_before += strcmp(strVal(list_nth(columns, i)), column) == 0;
		numbered = lappend(numbered,
						   makeString(n_before > 0 ? psprintf("%s_%d", column, n_before) : column));
	}
	return makeAlias(name, numbered);
}

static int
place_operator(const Candidate *candidate, const OffloadOperator *op)
{
	if (op->names == NIL)
		return op->scan != NULL ? place_table(candidate, table_of(op)) : 0;
	return add_entry(candidate->root,
					 (RangeTblEntry){.rtekind = RTE_FUNCTION,
									 .eref = alias_of(strVal(linitial(op->names)),
													  list_copy_tail(op->names, 1))});
}

/*
 * "places" has, for each operator that makes columns, an entry of the range table that names them.
 */
static Node *
place_columns(Node *node, int *places)
{
	if (node == NULL || IsA(node, Const))
		return node;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, place_columns, places);

	Var *var = (Var *) node;

	return (Node *) makeVar(places[column_maker(var)], var->varattno, var->vartype, var->vartypmod,
							var->varcollid, 0);
}

/*
 * For offload_store(). An unnest shows each call's array, and then its element. An operator that
 * has a place ends with a Var for its whole row.
 */
static List *
shown_expressions(const Candidate *candidate, int *places)
{
	List *shown = NIL;
	ListCell *cell;
	ListCell *call;

	foreach (cell, candidate->offload.operators)
	{
		const OffloadOperator *op = lfirst(cell);
		int position = foreach_current_index(cell);
		List *exprs =
			op->kind == OPERATOR_LIMIT ? NIL : list_concat_copy(op->exprs, op->aggregates);

		places[position] = place_operator(candidate, op);
		if (op->kind == OPERATOR_UNNEST)
		{
			exprs = NIL;
			foreach (call, op->exprs)
				exprs = lappend(lappend(exprs, linitial(lfirst_node(FuncExpr, call)->args)),
								makeVar(COMPUTED_VARNO - position,
										(AttrNumber) (foreach_current_index(call) + 1),
										exprType(lfirst(call)), -1, InvalidOid, 0));
		}
		exprs = (List *) place_columns((Node *) exprs, places);
		if (places[position] != 0)
			exprs = lappend(exprs, makeVar(places[position], 0, RECORDOID, -1, InvalidOid, 0));
		shown = lappend(shown, exprs);
	}
	return shown;
}

static const CustomScanMethods *
choose_name(const Candidate *candidate)
{
	const Offload *offload = &candidate->offload;
	const Query *query = candidate->root->parse;

	if (offload_top(offload, OPERATOR_AGGREGATE) != NULL ||
		(candidate->placement >= PLACEMENT_GROUPS &&
		 (query->groupingSets != NIL || query->setOperations != NULL)))
		return &gpu_agg_methods;
	if (offload_top(offload, OPERATOR_WINDOW) != NULL)
		return &gpu_window_methods;
	if (offload_top(offload, OPERATOR_SORT) != NULL)
		return &gpu_sort_methods;
	return offload_top(offload, OPERATOR_JOIN) != NULL ? &gpu_join_methods : &gpu_scan_methods;
}

static void plan_lookup(const Candidate *reader, ScannedTable *input);

/*
 * A lookup has some of the same scans, and is done with them before they get the candidate's own
 * plans.
 */
static void
plan_scans(const Candidate *candidate)
{
	ListCell *cell;

	foreach (cell, candidate->offload.operators)
	{
		ScannedTable *table = table_of(lfirst(cell));

		if (table != NULL && table->lookup.operators != NIL)
			plan_lookup(candidate, table);
	}
	foreach (cell, candidate->offload.operators)
	{
		ScannedTable *table = table_of(lfirst(cell));

		if (table != NULL && table->query != NULL)
			plan_input_unhooked(table);
		else if (table != NULL && !table->scan.is_input)
		{
			table->scan.allowance = heap_allowance(candidate, table);
			table->scan.test = table == candidate->tested ? candidate->test : (ParameterTest){0};
			table->scan.partitions = partitioned_plan_levels(&candidate->offload, table);
		}
	}
}

/*
 * A set operation's Vars name no relation, which EXPLAIN could not print. Nothing above the node
 * looks for them, so they become those of an entry of their own.
 */
static void
place_set_columns(Candidate *candidate, List *tlist)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, candidate->root->processed_tlist)
	{
		char *name = lfirst_node(TargetEntry, cell)->resname;

		names = lappend(names, makeString(name != NULL ? name : "?column?"));
	}

	int place = add_entry(candidate->root, (RangeTblEntry){.rtekind = RTE_FUNCTION,
														   .eref = alias_of("result", names)});

	foreach (cell, tlist)
	{
		TargetEntry *entry = lfirst(cell);

		if (!IsA(entry->expr, Var))
			continue;

		Var *column = makeVarFromTargetEntry(place, entry);

		bind_result(&candidate->bindings, column, bind_expr(&candidate->bindings, entry->expr));
		entry->expr = (Expr *) column;
	}
}

/* A lookup's target list is bound already, and must be put in terms of the plan's range table. */
static CustomScan *
make_node(Candidate *candidate, List *tlist, Plan *fallback, bool is_bound)
{
	Offload *offload = &candidate->offload;
	int places[QUERY_MAX_OPERATORS] = {0};
	CustomScan *plan = makeNode(CustomScan);

	follow_fallback_reach(candidate, fallback);

	List *columns = candidate_outputs(
		candidate, list_concat(get_tlist_exprs(tlist, true), candidate->residual));
	OffloadOperator *outputs = offload_top(offload, OPERATOR_PROJECT);

	/* The columns show the outputs, and a path may be made a plan more than once. */
	outputs->exprs = NIL;

	List *shown = shown_expressions(candidate, places);

	plan->scan.scanrelid = offload_is_chain(offload) ? places[0] : 0;
	outputs->exprs = bind_expr(&candidate->bindings, columns);
	plan_scans(candidate);
	offload_store(offload, is_bound ? (List *) place_columns((Node *) columns, places) : columns,
				  shown, plan);
	plan->scan.plan.targetlist = is_bound ? (List *) place_columns((Node *) tlist, places) : tlist;
	plan->scan.plan.qual = candidate->residual;
	plan->custom_plans = list_make1(fallback);
	plan->methods = choose_name(candidate);
	return plan;
}

/* It is a subplan with an empty query of its own, and its fallback gives no rows. */
static void
plan_lookup(const Candidate *reader, ScannedTable *input)
{
	PlannerGlobal *glob = input->root->glob;
	PlannerInfo *root = makeNode(PlannerInfo);
	Candidate candidate = {.root = root,
						   .table = reader->table,
						   .offload = input->lookup,
						   .placement = PLACEMENT_GROUPS};
	List *tlist = make_tlist_from_pathtarget(&(PathTarget){.exprs = input->lookup_columns});
	Result *nothing = makeNode(Result);

	root->glob = glob;
	root->parse = makeNode(Query);
	nothing->resconstantqual = (Node *) list_make1(makeBoolConst(false, false));
	input->lookup_plan = make_node(&candidate, tlist, &nothing->plan, true);
	input->lookup_plan->scan.plan.plan_rows = input->tuples;
	glob->subplans = lappend(glob->subplans, input->lookup_plan);
	glob->subroots = lappend(glob->subroots, root);
	note_subplan_path(glob, NULL);
	input->scan.plan_id = list_length(glob->subplans);
}

CustomScan *
candidate_plan(Candidate *candidate, List *tlist, Plan *fallback)
{
	blank_unread_keys(candidate, tlist);
	if (candidate->root->parse->setOperations != NULL)
		place_set_columns(candidate, tlist);
	return candidate->plan = make_node(candidate, tlist, fallback, false);
}
