/*
 * execute.c
 *	  Running a query: filter, group, filter the groups, sort and cut.
 */
#include "engine/execute.h"
#include "engine/aggregate.h"
#include "engine/compile.h"
#include "engine/select.h"
#include "engine/sort.h"

void
execute_query(Source *source, Reader *reader, Result *result)
{
	const RunRequest *request = reader_take(reader, 1, sizeof(RunRequest));
	const uint64_t *blocks = request == NULL ? NULL : reader_bitmap(reader, request->n_blocks);
	Query query;

	if (blocks == NULL || !query_read(reader, source->columns, source->n_columns, &query))
		return;
	backend.stopwatch(query.header.timed);

	Stage stage = source_stage(source, reader->work, blocks, request->n_blocks);

	stage.query = &query;
	stage.nodes = infer_facts(&stage);

	bool filter_can_fail = compile_filter(&stage, query.header.filter);

	if (query.header.grouped)
	{
		stage = aggregate_rows(&stage);
		filter_can_fail = compile_filter(&stage, query.header.having);
	}

	RowList rows = select_rows(&stage);

	if (filter_can_fail)
		read_faults(&stage);
	result_prepare(result, &stage, rows);
	if (query.header.n_sort_keys > 0)
		rows = sort_rows(&stage, rows);
	rows.count = CORE_MIN(rows.count, query.header.limit);
	result_set_rows(result, rows);
}
