/*
 * gather.c
 *	  Copying the columns of listed rows into new ones. Only those that are read later are copied.
 *
 * Strings are not: a code stays a code, and any other becomes a Value that points to the old bytes.
 */
#include "engine/operators/columns.h"
#include "engine/operators/select.h"

static bool
is_column_of(const Rows *rows, const ExprNode *node)
{
	return is_column(node) && (rows->makers >> node->detail & 1);
}

/* A copy of the job's query, in which each side's columns are as that side has them. */
static Query *
merge_queries(const Query *job_query, const Rows *const sides[2])
{
	Query *query = query_copy(sides[0]->work, job_query, 0);

	for (int s = 0; s < 2 && sides[s] != NULL; s++)
		for (uint32_t n = 0; n < query->n_nodes; n++)
			if (is_column_of(sides[s], &sides[s]->query->nodes[n]))
				query->nodes[n] = sides[s]->query->nodes[n];
	return query;
}

/* Adds a side's columns that are read. The query then has them from position "first" on. */
static void
choose_columns(Gathering *gathering, Query *query, const bool *read, int side, bool padded,
			   uint32_t first)
{
	const Rows *rows = gathering->sides[side];
	uint32_t *places = work_host(rows->work, rows->host.n_columns * sizeof(uint32_t)); /* + 1 */

	for (uint32_t n = 0; n < query->n_nodes; n++)
	{
		ExprNode *node = &query->nodes[n];

		if (!is_column_of(rows, node))
			continue;
		assert(!read[n] || node->number != DROPPED_COLUMN);
		if (read[n] && places[node->number] == 0)
		{
			uint32_t c = gathering->counts[0] + gathering->counts[1];

			gathering->counts[side]++;
			gathering->positions[c] = node->number;
			gathering->facts[c] = rows->columns[node->number];
			gathering->facts[c].nullable |= padded;
			gathering->models[c] = packed_column(&gathering->facts[c],
												 node->op == EXPR_CODE ? VALUE_STRING : node->type);
			places[node->number] = c + 1;
		}
		node->number = read[n] ? (int64_t) first + places[node->number] - 1 : DROPPED_COLUMN;
	}
}

/* If "keeps_first" is true, the first side's columns stay where they are. */
static Gathering
plan_gathering(const Query *job_query, const Rows *first, const Rows *second, const bool *wanted,
			   uint32_t padded, bool keeps_first)
{
	Work *work = first->work;
	size_t most = first->host.n_columns + (second != NULL ? second->host.n_columns : 0);
	Gathering gathering = {.sides = {first, second},
						   .models = work_host(work, most * sizeof(ColumnView)),
						   .facts = work_host(work, most * sizeof(Facts)),
						   .positions = work_host(work, most * sizeof(uint32_t))};
	Query *query = merge_queries(job_query, gathering.sides);
	const bool *read = with_operands(work, query, wanted);

	for (int s = keeps_first; s < 2 && gathering.sides[s] != NULL; s++)
		choose_columns(&gathering, query, read, s, padded >> s & 1,
					   keeps_first ? first->host.n_columns : 0);
	gathering.rows =
		rows_begin(first, query, first->makers | (second != NULL ? second->makers : 0));
	gathering.rows.host.n_columns = gathering.counts[0] + gathering.counts[1];
	gathering.device_positions =
		work_upload(work, gathering.positions, gathering.rows.host.n_columns * sizeof(uint32_t));
	return gathering;
}

Gathering
gathering_create(const Query *query, const Rows *first, const Rows *second, const bool *wanted,
				 uint32_t padded)
{
	return plan_gathering(query, first, second, wanted, padded, false);
}

static void *
enlarged(Work *work, const void *array, size_t old_bytes, size_t new_bytes)
{
	void *copy = work_host(work, new_bytes);

	return old_bytes > 0 ? memcpy(copy, array, old_bytes) : copy;
}

const ColumnView *
gathering_add_chunk(Gathering *gathering, uint32_t n_rows)
{
	Rows *rows = &gathering->rows;
	RowSource *host = &rows->host;
	size_t view_bytes = host->n_columns * sizeof(ColumnView);

	if (host->n_tiles + divide_up(n_rows, TILE_ROWS) > MAX_TILES)
		work_fail(rows->work, STATUS_UNSUPPORTED, TOO_MANY_PAIRS);
	if (n_rows == 0 || work_failed(rows->work))
		return NULL;
	if (host->n_chunks == gathering->capacity)
	{
		gathering->capacity = CORE_MAX(2 * gathering->capacity, 2);
		gathering->chunks =
			enlarged(rows->work, gathering->chunks, host->n_chunks * sizeof(ChunkView),
					 gathering->capacity * sizeof(ChunkView));
		gathering->views = enlarged(rows->work, gathering->views, host->n_chunks * view_bytes,
									gathering->capacity * view_bytes);
	}

	ColumnView *columns = gathering->views + (size_t) host->n_chunks * host->n_columns;

	memcpy(columns, gathering->models, view_bytes);
	allocate_columns(rows->work, &rows->owned, columns, gathering->facts, host->n_columns, n_rows);
	gathering->chunks[host->n_chunks++] = (ChunkView){NULL, n_rows, host->n_tiles};
	host->n_tiles += divide_up(n_rows, TILE_ROWS);
	rows->n_rows += n_rows;
	return work_upload(rows->work, columns, view_bytes);
}

static void
fill_side(const Gathering *gathering, const ColumnView *chunk, uint64_t n_rows, int side,
		  GatherStep step)
{
	uint32_t first = side == 0 ? 0 : gathering->counts[0];

	if (chunk == NULL || work_failed(gathering->rows.work) || gathering->counts[side] == 0)
		return;
	step.from = gathering->sides[side]->input.source;
	step.n_columns = gathering->counts[side];
	step.positions = gathering->device_positions + first;
	step.columns = chunk + first;

	/* To the end of a word of the bitmaps. */
	work_step(gathering->rows.work, STEP_gather_strip, &step, round_up(n_rows, 64) / STRIP_ROWS);
}

void
gathering_fill(const Gathering *gathering, const ColumnView *chunk, uint32_t n_rows, int side,
			   RowList list)
{
	fill_side(gathering, chunk, n_rows, side, (GatherStep){.ids = list.ids, .n_rows = list.count});
}

Rows
gathering_finish(Gathering *gathering)
{
	Rows *rows = &gathering->rows;

	rows->host.chunks = gathering->chunks;
	rows->host.columns = gathering->views;
	rows_lay_out(rows, rows->host, gathering->facts);
	return *rows;
}

Rows
gather_listed(const Query *query, Rows *rows, const bool *wanted)
{
	RowList list = list_rows(rows);
	Gathering gathering = gathering_create(query, rows, NULL, wanted, 0);

	gathering_fill(&gathering, gathering_add_chunk(&gathering, list.count), list.count, 0, list);
	rows_release(rows);
	return gathering_finish(&gathering);
}

void
rows_attach(const Query *query, Rows *rows, const Rows *other, const bool *wanted, bool padded,
			const uint32_t *ids, const uint64_t *only)
{
	Gathering gathering = plan_gathering(query, rows, other, wanted, (uint32_t) padded << 1, true);
	uint32_t n_columns = gathering.counts[1];

	allocate_columns(rows->work, &rows->owned, gathering.models, gathering.facts, n_columns,
					 count_ids(rows));
	fill_side(&gathering, work_upload(rows->work, gathering.models, n_columns * sizeof(ColumnView)),
			  count_ids(rows), 1,
			  (GatherStep){.ids = ids, .only = only, .n_rows = count_ids(rows)});
	rows->query = gathering.rows.query;
	rows->makers = gathering.rows.makers;
	rows_add_columns(rows, gathering.models, gathering.facts, n_columns);
}
