/*
 * entries.c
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
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/emit.h"
#include "planner/partitions.h"

static const char leakproof_hint[] = "Use operators that the engine has itself, such as LIKE.";

/* Why the engine's own operators will not do; no reason if they will. */
static Refusal
try_own_operators(const Translator *translator, Expr *expr, const Var *column)
{
	Translator trial;

	translator_init(&trial, translator->relid);
	trial.registered = bms_make_singleton(column->varattno);
	trial.collations.keyed = translator->collations.keyed;
	trial.collations.keyable = translator->collations.keyable;
	translate_expr(&trial, expr);
	return trial.refusal;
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

void
check_dictionary(Translator *translator, const Var *column, Refusal own)
{
	double size = dictionary_size(translator->entries.dictionaries, column->varattno);
	const char *name = get_attname(translator->relid, column->varattno, false);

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

	int code = emit_leaf(translator, EXPR_CODE, VALUE_INT, column);
	int position =
		emit_binary(translator, EXPR_COALESCE, VALUE_INT, 0, code, emit_int(translator, n_codes));
	int node = emit_table(translator, EXPR_ELEMENT, type, position, table, n_codes + 1);

	pfree(table);
	return node;
}

static int
translate_table(Translator *translator, Expr *expr, const Var *column, int position)
{
	static const EntryResults none = {.of_null.state = ENTRY_NULL};
	EntryUse *use = &translator->entries;
	EntryFunction function = {.original = expr, .column_type = column->vartype, .column = position};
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
	use->nodes = lappend_int(use->nodes, emit_results(translator, type, position, results));
	return llast_int(use->nodes);
}

bool
translate_by_entries(Translator *translator, Expr *expr, int *node)
{
	const EntryUse *use = &translator->entries;
	EntrySurvey survey;

	if (!use->allowed || translator->groups != NULL || expr == use->passed || IsA(expr, Var) ||
		!entry_gate(expr, &survey))
		return false;

	Refusal own = try_own_operators(translator, expr, survey.column);

	if (own.reason == NULL)
	{
		/* Then none of its parts needs a trial either. */
		translator->entries.allowed = false;
		*node = translate_expr(translator, expr);
		translator->entries.allowed = true;
		return true;
	}
	if (use->leakproof_only && !survey.leakproof)
	{
		*node = translate_parts(translator, expr);
		return true;
	}

	*node = translate_expr(translator, (Expr *) survey.column);
	if (*node == NO_NODE)
		return true;
	if (use->dictionaries != NULL)
		check_dictionary(translator, survey.column, own);
	*node = translate_table(translator, expr, survey.column,
							(int) translator_node(translator, *node)->number);
	return true;
}

/* Of a partition, a child table or a branch of UNION ALL; else 0. */
static Index
parent_of(const PlannerInfo *root, Index relid)
{
	const AppendRelInfo *info = root->append_rel_array ? root->append_rel_array[relid] : NULL;

	return info ? info->parent_relid : 0;
}

/*
 * A subquery's planner does not know which of its parent's entries it serves, so any barrier in an
 * enclosing query counts.
 */
bool
entries_may_be_secret(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	for (Index relid = rel->relid; relid != 0; relid = parent_of(root, relid))
	{
		const RangeTblEntry *rte = planner_rt_fetch(relid, root);

		if (rte->securityQuals != NIL || rte->security_barrier ||
			(partitioned_parent(root, root->simple_rel_array[relid]) == NULL &&
			 siblings_may_be_secret(root, rte)))
			return true;
	}
	/* A removed self-join leaves its conditions, its policies among them, to the other entry. */
	foreach (cell, root->parse->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->securityQuals != NIL && rte->relid == planner_rt_fetch(rel->relid, root)->relid)
			return true;
	}
	for (PlannerInfo *outer = root->parent_root; outer != NULL; outer = outer->parent_root)
	{
		foreach (cell, outer->parse->rtable)
		{
			if (lfirst_node(RangeTblEntry, cell)->security_barrier)
				return true;
		}
	}
	return false;
}

Cost
entries_cost(PlannerInfo *root, const EntryUse *use)
{
	Cost total = 0;
	ListCell *cell;

	foreach (cell, use->exprs)
	{
		EntrySurvey survey;
		QualCost cost;

		entry_gate(lfirst(cell), &survey);
		cost_qual_eval_node(&cost, lfirst(cell), root);
		total += cost.startup + dictionary_size(use->dictionaries, survey.column->varattno) *
									(cost.per_tuple + cpu_tuple_cost);
	}
	return total;
}
