/*
 * offload.c
 *	  Searching an Offload, and keeping it in a plan.
 *
 * It lies in custom_private, which the rest of the planner leaves alone. So whatever the planner
 * must see is repeated where it looks: parameters in custom_exprs, so that a change to one causes
 * a rescan, and the expressions in a last, unused column of the scan tuple, so that the plan
 * depends on their functions and EXPLAIN can name their columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "translate/offload.h"

/* The members of the lists that stand for each struct. */
typedef enum OffloadSlot
{
	OFFLOAD_OPERATORS,
	OFFLOAD_READS_EVERY_ROW,
	OFFLOAD_SLOTS
} OffloadSlot;

typedef enum OperatorSlot
{
	SLOT_KIND,
	SLOT_INPUT,
	SLOT_SECOND,
	SLOT_JOIN,
	SLOT_EXPRS,
	SLOT_AGGREGATES,
	SLOT_SORT_FLAGS,
	SLOT_FRAMES,
	SLOT_PARTITION_KEYS,
	SLOT_LAST_RANK,
	SLOT_NAMES,
	SLOT_SCAN,
	SLOT_ONCE,
	SLOT_OUTER,
	SLOT_ASSEMBLED,
	SLOT_ROWS,
	OPERATOR_SLOTS
} OperatorSlot;

typedef enum ScanSlot
{
	SCAN_RELID,
	SCAN_SECRET_ENTRIES,
	SCAN_CODED,
	SCAN_REPEATED,
	SCAN_KEYED,
	SCAN_RANKED,
	SCAN_RANK_COLLATIONS,
	SCAN_ALLOWED_SHARE,
	SCAN_ALLOWED_PAGES,
	SCAN_TESTED,
	SCAN_LEAST_ROWS,
	SCAN_LEAST_SHARE,
	SCAN_TEST_ALLOWANCE,
	SCAN_PARTITIONS,
	SCAN_PLAN_ID,
	SCAN_PLAN_ATTNUMS,
	SCAN_SLOTS
} ScanSlot;

bool
offload_is_chain(const Offload *offload)
{
	ListCell *cell;

	foreach (cell, offload->operators)
	{
		OperatorKind kind = ((OffloadOperator *) lfirst(cell))->kind;

		if (kind == OPERATOR_JOIN || kind == OPERATOR_APPEND || kind == OPERATOR_WINDOW)
			return false;
	}
	return true;
}

OperatorSet
offload_makers(const Offload *offload, int position)
{
	OperatorSet makers = 0;

	while (position != NO_OPERATOR)
	{
		const OffloadOperator *op = offload_operator(offload, position);

		Assert(position < QUERY_MAX_OPERATORS);
		makers |= (OperatorSet) 1 << position;
		if (op->kind == OPERATOR_JOIN && join_gives_pairs(op->join))
			makers |= offload_makers(offload, op->second);
		position =
			op->kind == OPERATOR_AGGREGATE || op->kind == OPERATOR_APPEND ? NO_OPERATOR : op->input;
	}
	return makers;
}

int
offload_find(const Offload *offload, int from, OperatorKind kind)
{
	while (from != NO_OPERATOR)
	{
		const OffloadOperator *op = offload_operator(offload, from);

		if (ends_subquery(op) || op->kind == OPERATOR_APPEND)
			return NO_OPERATOR;
		if (op->kind == kind)
			break;
		from = op->input;
	}
	return from;
}

OffloadOperator *
offload_top(const Offload *offload, OperatorKind kind)
{
	int position = offload_find(offload, offload_root(offload), kind);

	return position != NO_OPERATOR ? offload_operator(offload, position) : NULL;
}

List *
offload_expressions(const Offload *offload)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach (cell, offload->operators)
	{
		const OffloadOperator *op = lfirst(cell);

		exprs = list_concat(list_concat(exprs, op->exprs), op->aggregates);
	}
	return exprs;
}

static List *
list_of(void *const *members, int count)
{
	List *list = NIL;

	for (int i = 0; i < count; i++)
		list = lappend(list, members[i]);
	return list;
}

/* A Float node would hold it as text, which is slow to write and to read. */
static Const *
make_number(double number)
{
	return makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8), Float8GetDatum(number), false,
					 FLOAT8PASSBYVAL);
}

static double
number_at(List *slots, ScanSlot slot)
{
	return DatumGetFloat8(list_nth_node(Const, slots, slot)->constvalue);
}

static List *
store_scan(const OffloadScan *scan)
{
	void *slots[SCAN_SLOTS] = {[SCAN_RELID] = list_make1_oid(scan->relid),
							   [SCAN_SECRET_ENTRIES] = makeBoolean(scan->secret_entries),
							   [SCAN_CODED] = list_copy(scan->coded),
							   [SCAN_REPEATED] = list_copy(scan->repeated),
							   [SCAN_KEYED] = list_copy(scan->keyed),
							   [SCAN_RANKED] = list_copy(scan->ranked),
							   [SCAN_RANK_COLLATIONS] = list_copy(scan->rank_collations),
							   [SCAN_ALLOWED_SHARE] = make_number(scan->allowance.share),
							   [SCAN_ALLOWED_PAGES] = make_number(scan->allowance.pages),
							   [SCAN_TESTED] = copyObject(scan->test.conditions),
							   [SCAN_LEAST_ROWS] = make_number(scan->test.least_rows),
							   [SCAN_LEAST_SHARE] = make_number(scan->test.least_share),
							   [SCAN_TEST_ALLOWANCE] = make_number(scan->test.allowance),
							   [SCAN_PARTITIONS] = copyObject(scan->partitions),
							   [SCAN_PLAN_ID] = makeInteger(scan->plan_id),
							   [SCAN_PLAN_ATTNUMS] = list_copy(scan->plan_attnums)};

	return list_of(slots, SCAN_SLOTS);
}

static OffloadScan *
load_scan(List *slots)
{
	OffloadScan *scan = palloc(sizeof(OffloadScan));

	*scan = (OffloadScan){.relid = linitial_oid(list_nth(slots, SCAN_RELID)),
						  .secret_entries = boolVal(list_nth(slots, SCAN_SECRET_ENTRIES)),
						  .coded = list_nth(slots, SCAN_CODED),
						  .repeated = list_nth(slots, SCAN_REPEATED),
						  .keyed = list_nth(slots, SCAN_KEYED),
						  .ranked = list_nth(slots, SCAN_RANKED),
						  .rank_collations = list_nth(slots, SCAN_RANK_COLLATIONS),
						  .allowance = {.share = number_at(slots, SCAN_ALLOWED_SHARE),
										.pages = number_at(slots, SCAN_ALLOWED_PAGES)},
						  .test = {.conditions = list_nth(slots, SCAN_TESTED),
								   .least_rows = number_at(slots, SCAN_LEAST_ROWS),
								   .least_share = number_at(slots, SCAN_LEAST_SHARE),
								   .allowance = number_at(slots, SCAN_TEST_ALLOWANCE)},
						  .partitions = list_nth(slots, SCAN_PARTITIONS),
						  .is_input = intVal(list_nth(slots, SCAN_PLAN_ID)) != 0,
						  .plan_id = intVal(list_nth(slots, SCAN_PLAN_ID)),
						  .plan_attnums = list_nth(slots, SCAN_PLAN_ATTNUMS)};
	return scan;
}

static List *
store_operator(const OffloadOperator *op)
{
	void *slots[OPERATOR_SLOTS] = {[SLOT_KIND] = makeInteger(op->kind),
								   [SLOT_INPUT] = makeInteger(op->input),
								   [SLOT_SECOND] = makeInteger(op->second),
								   [SLOT_JOIN] = makeInteger(op->join),
								   [SLOT_EXPRS] = list_copy(op->exprs),
								   [SLOT_AGGREGATES] = list_copy(op->aggregates),
								   [SLOT_SORT_FLAGS] = list_copy(op->sort_flags),
								   [SLOT_FRAMES] = copyObject(op->frames),
								   [SLOT_PARTITION_KEYS] = makeInteger(op->n_partition_keys),
								   [SLOT_LAST_RANK] = makeInteger(op->last_rank),
								   [SLOT_NAMES] = copyObject(op->names),
								   [SLOT_SCAN] = op->scan != NULL ? store_scan(op->scan) : NIL,
								   [SLOT_ONCE] = makeBoolean(op->once),
								   [SLOT_OUTER] = makeBoolean(op->outer),
								   [SLOT_ASSEMBLED] = makeBoolean(op->assembled),
								   [SLOT_ROWS] = makeInteger((int) Min(op->rows, PG_INT32_MAX))};

	return list_of(slots, OPERATOR_SLOTS);
}

static OffloadOperator *
load_operator(List *slots)
{
	OffloadOperator *op = palloc(sizeof(OffloadOperator));
	List *scan = list_nth(slots, SLOT_SCAN);

	*op = (OffloadOperator){.kind = intVal(list_nth(slots, SLOT_KIND)),
							.input = intVal(list_nth(slots, SLOT_INPUT)),
							.second = intVal(list_nth(slots, SLOT_SECOND)),
							.join = intVal(list_nth(slots, SLOT_JOIN)),
							.exprs = list_nth(slots, SLOT_EXPRS),
							.aggregates = list_nth(slots, SLOT_AGGREGATES),
							.sort_flags = list_nth(slots, SLOT_SORT_FLAGS),
							.frames = list_nth(slots, SLOT_FRAMES),
							.n_partition_keys = intVal(list_nth(slots, SLOT_PARTITION_KEYS)),
							.last_rank = intVal(list_nth(slots, SLOT_LAST_RANK)),
							.names = list_nth(slots, SLOT_NAMES),
							.scan = scan != NIL ? load_scan(scan) : NULL,
							.once = boolVal(list_nth(slots, SLOT_ONCE)),
							.outer = boolVal(list_nth(slots, SLOT_OUTER)),
							.assembled = boolVal(list_nth(slots, SLOT_ASSEMBLED)),
							.rows = intVal(list_nth(slots, SLOT_ROWS))};
	return op;
}

static bool
collect_params(Node *node, List **params)
{
	if (node != NULL && IsA(node, Param))
		*params = lappend(*params, node);
	return expression_tree_walker(node, collect_params, params);
}

static Expr *
make_row(List *fields)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = fields;
	row->row_typeid = RECORDOID;
	row->location = -1;
	return (Expr *) row;
}

void
offload_store(const Offload *offload, List *columns, List *shown, CustomScan *plan)
{
	Node *exprs = (Node *) offload_expressions(offload);
	void *slots[OFFLOAD_SLOTS] = {[OFFLOAD_READS_EVERY_ROW] =
									  makeBoolean(offload->reads_every_row)};
	List *rows = NIL;
	ListCell *op;
	ListCell *cell;

	Assert(list_length(shown) == list_length(offload->operators));
	fix_opfuncids(exprs);
	collect_params(exprs, &plan->custom_exprs);
	forboth (op, offload->operators, cell, shown)
	{
		slots[OFFLOAD_OPERATORS] = lappend(slots[OFFLOAD_OPERATORS], store_operator(lfirst(op)));
		rows = lappend(rows, make_row(lfirst(cell)));
	}
	plan->custom_private = list_of(slots, OFFLOAD_SLOTS);
	plan->custom_scan_tlist = make_tlist_from_pathtarget(
		&(PathTarget){.exprs = lappend(list_copy(columns), make_row(rows))});
}

Offload
offload_load(const CustomScan *plan)
{
	Offload offload = {.reads_every_row =
						   boolVal(list_nth(plan->custom_private, OFFLOAD_READS_EVERY_ROW))};
	ListCell *cell;

	foreach (cell, list_nth(plan->custom_private, OFFLOAD_OPERATORS))
		offload.operators = lappend(offload.operators, load_operator(lfirst(cell)));
	return offload;
}

List *
offload_shown(const CustomScan *plan, int position)
{
	RowExpr *shown = castNode(RowExpr, llast_node(TargetEntry, plan->custom_scan_tlist)->expr);

	return list_nth_node(RowExpr, shown->args, position)->args;
}

Bitmapset *
offload_shown_relids(const CustomScan *plan)
{
	Bitmapset *relids = NULL;
	ListCell *cell;

	foreach (cell, pull_var_clause((Node *) plan->custom_scan_tlist,
								   PVC_RECURSE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS))
		relids = bms_add_member(relids, lfirst_node(Var, cell)->varno);
	return relids;
}
