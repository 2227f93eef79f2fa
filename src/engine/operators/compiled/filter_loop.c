/*
 * filter_loop.c
 *	  The text of a filter's kernel.
 */
#include "engine/operators/compiled/kernel_text.h"
#include "engine/operators/compiled/loops.h"

bool
run_compiled_filter(const Rows *rows, uint64_t *kept)
{
	const StripFilter *filter = &rows->host_filter;
	KernelText text;

	if (rows->filter == NO_NODE || rows->input.filters_rows || !compiling_pays(count_ids(rows)))
		return false;
	text_begin(&text, rows);
	text.arguments.kept = kept;
	for (uint32_t t = 0; t < filter->n_tests; t++)
		text_view_column(&text, filter->tests[t].column);
	text_add(&text, "uint32_t shown = strip_shown(tile, strip);\nif (shown != 0) {\n");
	for (const RangeTest *test = filter->tests; test < filter->tests + filter->n_tests; test++)
	{
		uint32_t least = text_constant(&text, (uint64_t) test->least);

		text_add(&text, "shown &= passes_range(&view%u, first, K[%u], K[%u]);\n", test->column,
				 least, text_constant(&text, (uint64_t) test->greatest));
	}
	if (filter->program != NULL)
	{
		text_add(&text, "}\nif (shown != 0) {\n");
		text_read_columns(&text, filter->program);
		text_run_program(&text, filter->program);
		text_add(&text, "shown &= strip_truth(&top, true);\n");
	}
	text_add(&text, "}\nkeep_rows(thread, tile, strip, shown);\n");
	return text_launch(&text, (BlockShape){TILE_STRIPS, 0}, 0);
}
