/*
 * window.c
 *	  The window operator. It sorts the rows, copies them in that order, and adds its columns.
 */
#include "engine/expr/compile.h"
#include "engine/operators/columns.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"
#include "engine/operators/sort.h"
#include "engine/operators/window/frames.h"
#include "engine/operators/window/leaders.h"

/* Copies the keys. Partitions need no particular order, so a string's code will do for theirs. */
static void
choose_keys(Rows *rows, const QueryOperator *op, QueryTerm *keys)
{
	Query *query = query_copy(rows->work, rows->query, op->number);

	memcpy(keys, operator_terms(query, op), op->n_keys * sizeof(QueryTerm));
	for (QueryTerm *key = keys; key < keys + op->number; key++)
	{
		ExprNode code = query->nodes[key->node];

		if (code.op != EXPR_COLUMN || rows->nodes[key->node].dictionary.offsets == NULL)
			continue;
		code.op = EXPR_CODE;
		code.type = VALUE_INT;
		key->node = query_add(query, code);
	}
	rows->query = query;
	rows->nodes = infer_facts(rows);
}

/* Leaves the rows listed in order. */
static Peers
find_peers(Rows *rows, const QueryOperator *op)
{
	Work *work = rows->work;
	QueryTerm keys[QUERY_MAX_KEYS];
	Sorted sorted = {0};

	choose_keys(rows, op, keys);
	keep_leaders(rows, keys, op->number, op->n_keys, op->offset);
	if (op->n_keys > 0)
		sorted = sort_rows(rows, keys, op->n_keys, op->number, NO_LIMIT);

	size_t n_rows = list_rows(rows).count;
	PeersStep step = {
		.peers = {.counts = work_allocate(work, (n_rows + 1) * sizeof(uint64_t)), .n_rows = n_rows},
		.by = sorted.by,
		.places = sorted.places.ids,
		.n_partition_keys = sorted.n_partition_keys};

	work_step(work, STEP_flag_change, &step, n_rows);
	work_release(work, (void *) sorted.by.values);

	uint64_t totals = work_total(work, step.peers.counts, n_rows);

	step.peers.partition_starts = work_allocate(work, ((totals >> 32) + 1) * sizeof(uint32_t));
	step.peers.peer_starts =
		work_allocate(work, ((size_t) (uint32_t) totals + 1) * sizeof(uint32_t));
	work_step(work, STEP_note_start, &step, n_rows);
	return step.peers;
}

Rows
run_window(const Job *job, const QueryOperator *op)
{
	Work *work = job->work;
	const QueryTerm *terms = operator_terms(job->query, op);
	Rows input = operator_input(job, op, 0);
	Peers peers = find_peers(&input, op);
	bool *wanted = later_terms(work, job->query, op - job->query->operators);
	int32_t *arguments = term_nodes(work, job->query, op);

	for (uint32_t k = 0; k < op->n_keys; k++)
		arguments[k] = NO_NODE;
	for (uint32_t t = op->n_keys; t < op->n_terms; t++)
		mark_term(wanted, &terms[t]);

	Rows rows = gather_listed(job->query, &input, wanted);
	uint32_t *positions = rows_store(&rows, arguments, op->n_terms);
	Framer framer = {.rows = &rows, .step = {.peers = peers, .faults = job->faults}};
	ColumnView *columns = work_host(work, op->n_terms * sizeof(ColumnView));
	Facts *facts = work_host(work, op->n_terms * sizeof(Facts));

	for (uint32_t t = op->n_keys; t < op->n_terms && !work_failed(work); t++)
	{
		columns[t] = frame_column(&framer, &terms[t], positions[t], &facts[t]);
		positions[t] = rows.host.n_columns + t - op->n_keys;
	}
	framer_finish(&framer);
	*job->longest_string =
		CORE_MAX(*job->longest_string, CORE_MIN(framer.longest_string, MAX_STRING_BYTES));
	work_release(work, peers.counts);
	work_release(work, peers.partition_starts);
	work_release(work, peers.peer_starts);
	if (work_failed(work))
		return rows;
	bind_columns(&rows, op, positions);
	rows_add_columns(&rows, columns + op->n_keys, facts + op->n_keys, op->n_terms - op->n_keys);
	return rows;
}
