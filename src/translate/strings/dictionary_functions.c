/*
 * dictionary_functions.c
 *	  Translating a function of a dictionary column into a table of its results.
 *
 * The largest expression that qualifies gets the table, so that a row costs one look-up. The
 * executor knows nothing of dictionaries when it translates, yet makes the planner's choices: a
 * column without one never gets as far as a plan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "translate/emit.h"

static const char leakproof_hint[] = "Use operators that the engine has itself, such as LIKE.";

/* Why the engine's own functions will not do; no reason if they will. Sets their dearest class. */
static Refusal
try_own_functions(const Translator *translator, Expr *expr, CostClass *cost)
{
	Translator trial;

	begin_trial(&trial, translator->offload, translator->input);
	trial.makers = translator->makers;
	trial.entries.allowed = false;
	translate_expr(&trial, expr);
	*cost = COST_NOTHING;
	for (int i = 0; i < translator_node_count(&trial); i++)
	{
		const ExprNode *node = translator_node(&trial, i);

		*cost = Max(*cost, expr_info(node->op)->cost);
		if (node->op != EXPR_IS_NULL && emitted_node_type(&trial, node->args[0]) == VALUE_STRING)
			*cost = Max(*cost, COST_STRING);
	}
	end_trial(&trial);
	return trial.refusal;
}

/* A look-up is quicker than any function of a string, but the table takes a while to make. */
static bool
table_pays(const OffloadScan *scan, const Var *column, Expr *expr, CostClass cost)
{
	if (cost == COST_REWRITE)
		return list_member_int(scan->coded, column->varattno);
	return cost == COST_STRING && list_member_int(scan->repeated, column->varattno) &&
		   cached_type(exprType((Node *) expr))->value_type != VALUE_STRING;
}

/* The engine may still be able to apply its own operators to leakproof parts. */
static int
translate_parts(Translator *translator, Expr *expr)
{
	translator->entries.passed = expr;

	int node = translate_expr(translator, expr);

	translator->entries.passed = NULL;
	if (translator_failed(translator) && translator->refusal.hint != leakproof_hint)
		gate_refuse(&translator->refusal, leakproof_hint, LEAKPROOF_REASON,
					translator->refusal.reason);
	return node;
}

double
planned_dictionary_size(const Translator *translator, const Var *column)
{
	return dictionary_size(&scan_of(translator, column)->estimate->dictionaries, column->varattno);
}

void
check_dictionary(Translator *translator, const Var *column, Refusal own)
{
	if (scan_of(translator, column)->estimate == NULL)
		return;

	double size = planned_dictionary_size(translator, column);
	const char *name = column_name(translator, column);

	if (size == 0)
		(void) REFUSE(translator, own.hint, "%s, and column \"%s\" has no dictionary", own.reason,
					  name);
	else if (size > MAX_ENTRIES)
		(void) REFUSE(translator, own.hint, "%s, and column \"%s\" has over %d distinct values",
					  own.reason, name, MAX_ENTRIES);
}

typedef struct Binding
{
	Translator *translator;
	ConstantState state; /* the worst among the constants */
} Binding;

static Node *
bind_constant(Node *node, Binding *binding)
{
	Translator *translator = binding->translator;
	NullableDatum value = {.isnull = true};
	ConstantState state = translator->source(translator, (Expr *) node, &value);
	int16 length;
	bool by_value;

	binding->state = Max(binding->state, state);
	get_typlenbyval(exprType(node), &length, &by_value);
	return (Node *) makeConst(exprType(node), exprTypmod(node), exprCollation(node), length,
							  value.value, value.isnull, by_value);
}

static Node *
bind_operands(Node *node, Binding *binding)
{
	if (node == NULL || IsA(node, Const))
		return node;
	if (IsA(node, Var))
	{
		CoerceToDomainValue *entry = makeNode(CoerceToDomainValue);

		entry->typeId = exprType(node);
		entry->typeMod = exprTypmod(node);
		entry->collation = exprCollation(node);
		return (Node *) entry;
	}
	if (!IsA(node, List) && !IsA(node, CaseWhen) && is_scan_constant((Expr *) node))
		return bind_constant(node, binding);
	return expression_tree_mutator(node, bind_operands, binding);
}

EntryFunction
entry_function(const Translator *translator, Expr *expr, const Var *column, int node)
{
	EntryFunction function = {.original = expr,
							  .column_type = column->vartype,
							  .column = (int) translator_node(translator, node)->number};

	for (int position = 0; position < column_maker(column); position++)
		function.source += offload_operator(translator->offload, position)->kind == OPERATOR_SCAN;
	return function;
}

ConstantState
bind_entry_function(Translator *translator, EntryFunction *function)
{
	Binding binding = {.translator = translator, .state = CONSTANT_KNOWN};

	if (translator->source != NULL)
		function->bound = (Expr *) bind_operands((Node *) function->original, &binding);
	return binding.state;
}

int
emit_results(Translator *translator, ValueType type, int column, const EntryResults *results)
{
	int n_codes = results->entries.len / (int) sizeof(TableEntry);
	TableEntry *table = palloc((n_codes + 1) * sizeof(TableEntry));

	if (n_codes > 0)
		memcpy(table, results->entries.data, results->entries.len);
	table[n_codes] = results->of_null;
	if (results->strings.len > 0)
	{
		int64 start = string_entry(translator, results->strings.data, results->strings.len).number;

		for (int i = 0; i <= n_codes; i++)
			table[i].number += table[i].state == ENTRY_VALUE ? start : 0;
	}

	const ExprNode *string = translator_node(translator, column);
	int code =
		emit(translator, column_node(EXPR_CODE, string->detail, (int) string->number, VALUE_INT));
	int position =
		emit_binary(translator, EXPR_COALESCE, VALUE_INT, 0, code, emit_int(translator, n_codes));
	int node = emit_table(translator, EXPR_ELEMENT, type, position, table, n_codes + 1);

	pfree(table);
	return node;
}

static int
translate_table(Translator *translator, Expr *expr, const Var *column, int string)
{
	static const EntryResults none = {.of_null.state = ENTRY_NULL};
	EntryUse *use = &translator->entries;
	EntryFunction function = entry_function(translator, expr, column, string);
	ValueType type = emitted_type(translator, exprType((Node *) expr));
	const EntryResults *results = &none;

	if (translator_failed(translator))
		return NO_NODE;

	if (bind_entry_function(translator, &function) == CONSTANT_TRAP)
		return emit_trap(translator, type);

	ListCell *earlier;
	ListCell *node;

	forboth (earlier, use->exprs, node, use->nodes)
	{
		if (equal(lfirst(earlier), expr))
			return lfirst_int(node);
	}
	if (use->source != NULL)
		results = use->source(use->source_context, &function, &translator->refusal);
	if (results == NULL)
		return NO_NODE;
	use->exprs = lappend(use->exprs, expr);
	use->nodes = lappend_int(use->nodes, emit_results(translator, type, string, results));
	return llast_int(use->nodes);
}

bool
translate_by_entries(Translator *translator, Expr *expr, int *node)
{
	const EntryUse *use = &translator->entries;
	EntrySurvey survey;

	if (!use->allowed || translator->grouping != NO_OPERATOR || expr == use->passed ||
		IsA(expr, Var) || !entry_gate(expr, &survey))
		return false;

	const OffloadScan *scan = scan_of(translator, survey.column);
	bool is_barred = scan->secret_entries && !survey.leakproof;
	CostClass cost;
	Refusal own = try_own_functions(translator, expr, &cost);

	if (own.reason == NULL &&
		(!use->preferred || is_barred || !table_pays(scan, survey.column, expr, cost)))
	{
		/* Then none of its parts needs a trial either. */
		translator->entries.allowed = false;
		*node = translate_expr(translator, expr);
		translator->entries.allowed = true;
		return true;
	}
	if (is_barred)
	{
		*node = translate_parts(translator, expr);
		return true;
	}

	*node = translate_expr(translator, (Expr *) survey.column);
	if (*node == NO_NODE)
		return true;
	check_dictionary(translator, survey.column, own);
	*node = translate_table(translator, expr, survey.column, *node);
	return true;
}

Cost
entry_function_cost(const Translator *translator, Expr *expr)
{
	EntrySurvey survey;
	QualCost cost;

	entry_gate(expr, &survey);

	/* The planner must not look for the statistics of a bound Var. */
	cost_qual_eval_node(&cost, (Node *) expr, NULL);
	return cost.startup +
		   planned_dictionary_size(translator, survey.column) * (cost.per_tuple + cpu_tuple_cost);
}

Cost
entries_cost(const Translator *translator)
{
	Cost total = 0;
	ListCell *cell;

	foreach (cell, translator->entries.exprs)
		total += entry_function_cost(translator, lfirst(cell));
	return total;
}
