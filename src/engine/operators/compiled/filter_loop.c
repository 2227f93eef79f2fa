/*
 * filter_loop.c
 *	  The text of a filter's kernel.
 */
#include "engine/operators/compiled/kernel_text.h"
#include "engine/operators/compiled/loops.h"

void
text_filter(KernelText *text, const char *if_none)
{
	const StripFilter *filter = &text->rows->host_filter;

	text_add(text, "uint32_t shown = strip_shown(tile, strip);\nif (shown == 0) { %s }\n", if_none);
	for (const RangeTest *test = filter->tests; test < filter->tests + filter->n_tests; test++)
	{
		uint32_t least = text_constant(text, (uint64_t) test->least);

		text_view_column(text, test->column);
		text_add(text, "shown &= passes_range(&view%u, first, K[%u], K[%u]);\n", test->column,
				 least, text_constant(text, (uint64_t) test->greatest));
	}
	if (filter->program == NULL)
		return;
	text_add(text, "if (shown == 0) { %s }\n", if_none);
	text_read_columns(text, filter->program);
	text_run_program(text, filter->program);
	text_add(text, "shown &= strip_truth(&top, true);\n");
}

bool
run_compiled_filter(const Rows *rows, uint64_t *kept)
{
	KernelText text;

	if (rows->filter == NO_NODE || rows->input.filters_rows || !compiling_pays(count_ids(rows)))
		return false;
	text_begin(&text, rows);
	text.arguments.kept = kept;
	text_filter(&text, "keep_rows(thread, tile, strip, 0); return;");
	text_add(&text, "keep_rows(thread, tile, strip, shown);\n");
	return text_launch(&text, (BlockShape){TILE_STRIPS, 0}, 0);
}
