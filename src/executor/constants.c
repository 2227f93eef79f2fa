/*
 * constants.c
 *	  The values of one execution's subexpressions that read no column.
 *
 * PostgreSQL evaluates them, and the engine gets their values. But one that can fail, such as
 * 1 / $1 or a scalar subquery, may raise its error only if the ordinary plan would. So:
 *
 * - One that calls only built-in functions is tried at once, and its error is caught. If it fails,
 *   the engine gets a row error in its place, and a row that reaches that calls in the ordinary
 *   plan.
 * - A user's function or a subquery may be slow, or may recurse, so it runs only if a row needs it.
 *   The engine gets a trap in its place, and reports the traps that rows have reached.
 * - A subquery's error cannot be caught, because the ordinary plan shares the subquery's state. It
 *   runs only if the ordinary plan would surely get as far as a row that needs it.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/transam.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "executor/constants.h"
#include "executor/trial.h"
#include "translate/emit.h"

typedef struct Constant
{
	Expr *expr;
	Reach reach;
	bool known;
	bool undecided; /* it failed, or could not be tried: a row that needs it is a row error */
	NullableDatum value;
} Constant;

NullableDatum
evaluate_constant(GpuState *state, Expr *expr)
{
	NullableDatum result;

	result.value =
		ExecEvalExpr(ExecInitExpr(expr, NULL), state->custom.ss.ps.ps_ExprContext, &result.isnull);
	return result;
}

static bool
runs_subquery(Node *node, EState *estate)
{
	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		return estate->es_param_exec_vals[((Param *) node)->paramid].execPlan != NULL;
	return expression_tree_walker(node, runs_subquery, estate);
}

static bool
may_fail(Node *node, EState *estate)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return runs_subquery(node, estate);
	return !gate_is_harmless(node) || expression_tree_walker(node, may_fail, estate);
}

static bool
is_users_function(Oid function, void *context)
{
	return function >= FirstUnpinnedObjectId;
}

static bool
runs_users_code(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, CoerceToDomain) || check_functions_in_node(node, is_users_function, NULL) ||
			expression_tree_walker(node, runs_users_code, context));
}

typedef struct Evaluation
{
	GpuState *state;
	Constant *constant;
} Evaluation;

static void
run_evaluation(void *argument)
{
	const Evaluation *evaluation = argument;

	evaluation->constant->value = evaluate_constant(evaluation->state, evaluation->constant->expr);
}

/* False if an error could not have been caught. */
static bool
try_to_evaluate(GpuState *state, Constant *constant)
{
	if (runs_subquery((Node *) constant->expr, state->custom.ss.ps.state))
		return false;

	TrialResult result = run_trial(run_evaluation, &(Evaluation){state, constant});

	if (result == TRIAL_NOT_RUN)
		return false;
	constant->known = result == TRIAL_SUCCEEDED;
	constant->undecided = result == TRIAL_FAILED;
	return true;
}

static void
evaluate_surely(GpuState *state, Constant *constant)
{
	constant->value = evaluate_constant(state, constant->expr);
	constant->known = true;
}

/* Some row needs the constant, though perhaps one that the ordinary plan would never get to. */
static void
evaluate_needed(GpuState *state, Constant *constant)
{
	if (try_to_evaluate(state, constant))
		return;
	if (constant->reach != REACH_SOME_ROWS || state->offload.reads_every_row)
		evaluate_surely(state, constant);
	else
		constant->undecided = true;
}

static bool
table_has_row(Constants *constants)
{
	GpuState *state = constants->state;
	List *relids = ((NodeSource *) linitial(state->sources))->relids;

	Assert(state->is_chain);
	for (int i = 0; i < list_length(relids) && !constants->saw_row; i++)
	{
		Relation table = table_open(list_nth_oid(relids, i), AccessShareLock);
		TupleTableSlot *slot = table_slot_create(table, NULL);
		TableScanDesc scan = table_beginscan_strat(table, state->custom.ss.ps.state->es_snapshot, 0,
												   NULL, true, false);

		constants->saw_row = table_scan_getnextslot(scan, ForwardScanDirection, slot);
		ExecDropSingleTupleTableSlot(slot);
		table_endscan(scan);
		table_close(table, AccessShareLock);
	}
	return constants->saw_row;
}

/*
 * The first time that it is met, this evaluates the constant if that needs no pass of the engine.
 */
static Constant *
find_constant(Constants *constants, Expr *expr, Reach reach)
{
	GpuState *state = constants->state;
	ListCell *cell;

	foreach (cell, constants->seen)
	{
		if (((Constant *) lfirst(cell))->expr == expr)
			return lfirst(cell);
	}

	Constant *constant = palloc(sizeof(Constant));

	*constant = (Constant){.expr = expr, .reach = reach, .value.isnull = true};
	constants->seen = lappend(constants->seen, constant);
	if (reach == REACH_ALWAYS || !may_fail((Node *) expr, state->custom.ss.ps.state))
		evaluate_surely(state, constant);
	else if (!runs_users_code((Node *) expr, NULL) && try_to_evaluate(state, constant))
		return constant;
	else if (reach == REACH_ANY_ROW && table_has_row(constants))
		evaluate_needed(state, constant);
	return constant;
}

static ConstantState
supply_constant(Translator *translator, Expr *expr, NullableDatum *value)
{
	Constants *constants = translator->source_context;

	/* The ordinary plan need not read one side of a join if the other has no rows. */
	Reach least = constants->state->is_chain ? REACH_ALWAYS : REACH_KEPT_ROWS;
	Constant *constant = find_constant(constants, expr, Max(translator->reach, least));

	if (constant->known)
	{
		*value = constant->value;
		return CONSTANT_KNOWN;
	}
	translator->trap = NO_TRAP;
	if (!constant->undecided && list_length(constants->trapped) < QUERY_MAX_TRAPS)
	{
		translator->trap = list_length(constants->trapped);
		constants->trapped = lappend(constants->trapped, constant);
	}
	return CONSTANT_TRAP;
}

void
constants_attach(Constants *constants, Translator *translator)
{
	translator->source = supply_constant;
	translator->source_context = constants;
	constants->trapped = NIL;
}

bool
constants_settle(Constants *constants, uint32 reached, Refusal *refusal)
{
	ListCell *cell;

	Assert(reached != 0 && reached >> list_length(constants->trapped) == 0);
	foreach (cell, constants->trapped)
	{
		Constant *constant = lfirst(cell);

		if (constant->known || !(reached >> foreach_current_index(cell) & 1))
			continue;
		evaluate_needed(constants->state, constant);
		if (constant->undecided)
			return gate_refuse(refusal, NULL,
							   "a row needs a function or a subquery that may raise an error");
	}
	return true;
}
