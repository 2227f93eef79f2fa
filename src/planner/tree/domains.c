/*
 * domains.c
 *	  The Domain of a correlated or lateral subquery, and which expressions read it.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "planner/tree/reading.h"

typedef struct ParamSearch
{
	const Tree *tree;
	List *found; /* the Bindings of the domain's parameters */
	bool is_link;
} ParamSearch;

static void search_query(PlannerInfo *root, ParamSearch *search);

static bool
search_expr(Node *node, ParamSearch *search)
{
	const Tree *tree = search->tree;
	ListCell *cell;

	if (node == NULL)
		return false;

	const SubPlan *plan = subplan_of(tree, node);

	if (plan != NULL && tree->domain != NULL)
		search_query(list_nth(tree->root->glob->subroots, plan->plan_id - 1), search);
	search->is_link |= IsA(node, Var) && is_bound((Var *) node);
	foreach (cell, IsA(node, Param) && tree->domain != NULL ? tree->domain->parameters : NIL)
	{
		if (((Param *) node)->paramkind == PARAM_EXEC &&
			((Param *) node)->paramid == ((Binding *) lfirst(cell))->id)
			search->found = list_append_unique_ptr(search->found, lfirst(cell));
	}
	return expression_tree_walker(node, search_expr, search);
}

/* Should it miss one, the translator will refuse that. */
static void
search_query(PlannerInfo *root, ParamSearch *search)
{
	const Query *query = root->parse;

	check_stack_depth();
	search_expr((Node *) list_make4(query->jointree, root->processed_tlist, query->havingQual,
									root->init_plans),
				search);
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];

		if (rel != NULL && rel->subroot != NULL)
			search_query(rel->subroot, search);
	}
}

bool
reads_domain(const Tree *tree, Expr *expr)
{
	ParamSearch search = {.tree = tree};

	search_expr((Node *) expr, &search);
	return search.found != NIL || search.is_link;
}

List *
outer_parameters(const Tree *tree, PlannerInfo *subroot)
{
	ParamSearch search = {.tree = tree};

	if (tree->domain != NULL)
		search_query(subroot, &search);
	return search.found;
}

bool
is_loosely_equal(Node *expr)
{
	int32 typmod = exprTypmod(expr);
	Oid type = getBaseTypeAndTypmod(exprType(expr), &typmod);

	return type == FLOAT4OID || type == FLOAT8OID || type == INTERVALOID ||
		   ((type == NUMERICOID || type == BPCHAROID) && typmod < 0);
}

/* The parameters' values are among the arguments, whose columns the top has. */
static Domain *
create_domain(const Tree *tree, List *parameters, List *arguments, List *columns)
{
	Domain *domain = palloc(sizeof(Domain));
	ListCell *cell;

	*domain = (Domain){.rows = tree->top, .arguments = arguments, .columns = columns};
	foreach (cell, parameters)
	{
		Binding *binding = memcpy(palloc(sizeof(Binding)), lfirst(cell), sizeof(Binding));

		binding->only_compared = is_loosely_equal(binding->value);
		binding->value = list_nth(columns, position_in(arguments, binding->value));
		domain->parameters = lappend(domain->parameters, binding);
	}
	return domain;
}

const Domain *
add_domain(Tree *tree, PlannerInfo *root, PlannerInfo *subroot, List *ids, List *exprs)
{
	List *parameters = outer_parameters(tree, subroot);
	double n_values = parameters != NIL ? operator_rows(tree, tree->domain->rows) : 1;
	List *arguments = NIL;
	ListCell *id;
	ListCell *cell;

	forboth (id, ids, cell, exprs)
	{
		Binding *binding = palloc(sizeof(Binding));

		*binding = (Binding){.kind = BIND_PARAM,
							 .id = lfirst_int(id),
							 .value = bind_expr(&tree->bindings, lfirst(cell))};
		parameters = lappend(parameters, binding);
	}
	foreach (cell, parameters)
		arguments = list_append_unique(arguments, ((Binding *) lfirst(cell))->value);
	foreach (cell, arguments)
		if (!tree_failed(tree))
			gate_comparing(exprType(lfirst(cell)), C_COLLATION_OID, COMPARES_EQUALITY,
						   &tree->translator.refusal);
	n_values *= estimate_num_groups(root, exprs, tree_rows(tree), NULL, NULL);
	tree_add(tree, (OffloadOperator){.kind = OPERATOR_AGGREGATE,
									 .exprs = arguments,
									 .rows = Min(n_values, tree_rows(tree))});

	List *columns = tree_add_columns(tree, OPERATOR_PROJECT, arguments,
									 numbered_names("outer_rows", "key", list_length(arguments)));

	return create_domain(tree, parameters, arguments, columns);
}

const Domain *
copy_domain(Tree *tree)
{
	const Domain *domain = tree->domain;

	tree->top = domain->rows;

	List *columns =
		tree_add_columns(tree, OPERATOR_APPEND, domain->columns,
						 numbered_names("outer_rows", "key", list_length(domain->columns)));

	return create_domain(tree, domain->parameters, domain->columns, columns);
}

List *
link_conditions(const PlannerInfo *root, const Domain *domain, List *columns)
{
	List *links = NIL;
	ListCell *cell;

	foreach (cell, not_distinct(domain->arguments, columns))
	{
		RestrictInfo *info = makeNode(RestrictInfo);

		info->clause = lfirst(cell);
		info->security_level = root->qual_security_level;
		info->norm_selec = 1;
		links = lappend(links, info);
	}
	return links;
}
