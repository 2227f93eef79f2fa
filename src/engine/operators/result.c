/*
 * result.c
 *	  Sending a query's rows.
 */

#include "engine/expr/compile.h"
#include "engine/operators/result.h"
#include "engine/operators/select.h"

#define FIRST_WINDOW_ROWS 16384
#define WINDOW_GROWTH 32

/* A window's replies weigh no more than this fraction of the free memory. */
#define WINDOW_MEMORY_SHARE 32

/* With strings aside, a window needs less than this many times its weight. */
#define WINDOW_BYTES_PER_WEIGHT 4
#define LEAST_WINDOW_WEIGHT (64u << 10)

static size_t
count_values(const ReplyStep *window)
{
	return (size_t) window->n_rows * window->outputs.n_programs;
}

void
result_start(Result *result, Rows *rows)
{
	const Projection *projection = &rows->projection;
	uint32_t n_outputs = projection->step.n_programs;
	RowList list = list_rows(rows);

	*result = (Result){.work = rows->work,
					   .projection = *projection,
					   .n_rows = list.count,
					   .window = {.outputs = projection->step,
								  .types = work_upload(rows->work, projection->types, n_outputs),
								  .span = backend.gather_span},
					   .timed = rows->query->timed};
	result->window.outputs.ids = list.ids;
	for (uint32_t i = 0; i < n_outputs; i++)
	{
		result->n_strings += travels_as_string((ValueType) projection->types[i]);
		result->window.has_numerics |= projection->types[i] == VALUE_NUMERIC;
	}
	result->times.loops = rows->work->loops;
	if (result->timed)
		result->times.kernels = backend.stopwatch(true);
}

static uint32_t
replies_for(const Result *result, uint64_t weight)
{
	return result->n_strings > 0 ? divide_up(weight, REPLY_WEIGHT) : 1;
}

/* However long its strings turn out, they fill the replies and pass them by one row at most. */
static uint64_t
window_bytes(const Result *result, uint64_t weight)
{
	uint64_t strings = result->n_strings == 0
						   ? 0
						   : (uint64_t) replies_for(result, weight) * REPLY_WEIGHT +
								 (uint64_t) result->n_strings * result->longest_string;

	return WINDOW_BYTES_PER_WEIGHT * weight + strings + strings / MARK_BYTES * sizeof(uint32_t);
}

/* Chooses the next window's replies, and returns about as many rows as they will hold. */
static uint32_t
size_window(Result *result)
{
	const ReplyStep *last = &result->window;
	uint64_t row_weight = CORE_MAX(last->outputs.n_programs, 1) * CELL_WEIGHT;
	uint64_t affordable = (memory_limit() - memory_used()) / WINDOW_MEMORY_SHARE;
	uint64_t most_replies =
		result->n_strings > 0 ? CORE_MIN(result->n_replies * WINDOW_GROWTH, backend.window_replies)
							  : 1;

	result->n_replies = 1;
	result->next_reply = 0;
	if (last->n_rows == 0)
		return CORE_MIN(FIRST_WINDOW_ROWS, REPLY_WEIGHT / row_weight);
	row_weight += divide_up(last->string_bytes, last->n_rows);

	/* It is too late to fall back, so scarce memory means small replies. The least is secured. */
	uint64_t weight = CORE_MIN(most_replies * REPLY_WEIGHT, affordable);

	/* Twice the guess, so that the rest seldom needs a second window. */
	weight = CORE_MIN(
		weight, round_up(2 * row_weight * (result->n_rows - last->outputs.first), REPLY_WEIGHT));

	if (weight > REPLY_WEIGHT)
		weight -= weight % REPLY_WEIGHT;
	if (weight < LEAST_WINDOW_WEIGHT ||
		!work_try_to_secure(result->work, window_bytes(result, weight)))
		weight = LEAST_WINDOW_WEIGHT;
	result->n_replies = replies_for(result, weight);
	return CORE_MAX(weight / row_weight, 1);
}

/* Keeps enough for the least next window, counting the memory that this one will free. */
static void
secure_next_window(const Result *result, uint64_t freed)
{
	uint64_t needed = window_bytes(result, LEAST_WINDOW_WEIGHT) + LEAST_WINDOW_WEIGHT;

	if (result->window.outputs.first < result->n_rows)
		work_secure(result->work, needed - CORE_MIN(needed, freed));
}

static void
evaluate_window(Result *result)
{
	const ReplyStep *window = &result->window;

	rewind_arena(result->work, &result->projection);
	work_step(result->work, window->outputs.light ? STEP_output_light : STEP_output, window,
			  window->n_rows);
}

/* Leaves out the rows that the replies have no room for. Returns whether any string is long. */
static bool
measure_and_cut(Result *result)
{
	Work *work = result->work;
	ReplyStep *window = &result->window;
	size_t n_values = count_values(window);
	size_t cut_bytes = (result->n_replies + 1) * sizeof(Cut);
	uint64_t has_long = 0;

	window->has_long = work_upload(work, &has_long, sizeof(has_long));
	window->outputs.values = work_allocate(work, n_values * sizeof(Value));
	window->starts = work_allocate(work, (n_values + 1) * sizeof(uint64_t));
	window->cuts = work_allocate(work, cut_bytes);
	evaluate_window(result);
	work_running_sum(work, window->starts, n_values);
	work_step(work, STEP_cut_reply, window, result->n_replies + 1);
	work_download_too(work, result->cuts, window->cuts, cut_bytes);
	work_download(work, &has_long, window->has_long, sizeof(has_long));
	work_release(work, window->has_long);
	window->n_rows = result->cuts[result->n_replies].row;
	window->string_bytes = result->cuts[result->n_replies].string_offset;
	return has_long;
}

static void
gather_short_strings(Work *work, ReplyStep *window)
{
	uint64_t n_values = count_values(window);
	uint64_t threads =
		CORE_MIN(divide_up(window->string_bytes, n_values * PIECE_BYTES), backend.gather_threads);

	window->team = 1;
	while (window->team < threads)
		window->team *= 2;
	work_step(work, STEP_gather_short, window, round_up(n_values, window->team));
}

static void
gather_any_strings(Work *work, ReplyStep *window)
{
	uint64_t n_marks = divide_up(window->string_bytes, MARK_BYTES) + 1;

	window->marks = work_allocate(work, n_marks * sizeof(uint32_t));
	work_step(work, STEP_write_cell, window, count_values(window));
	work_step(work, STEP_set_mark, window, n_marks);
	work_step(work, STEP_gather_span, window, divide_up(window->string_bytes, window->span));
	work_release(work, window->marks);
}

static void
allocate_cells(Work *work, ReplyStep *window)
{
	window->cells = work_allocate(work, count_values(window) * CELL_WEIGHT);
	if (window->cells != NULL)
		window->is_null = (uint8_t *) (window->cells + count_values(window));
}

static void
fill_with_strings(Result *result)
{
	Work *work = result->work;
	ReplyStep *window = &result->window;
	bool has_long = measure_and_cut(result);

	allocate_cells(work, window);
	window->strings = work_allocate(work, window->string_bytes);
	if (work_failed(work))
		return;
	if (has_long)
		gather_any_strings(work, window);
	else
		gather_short_strings(work, window);
	work_release(work, window->cuts);
	work_release(work, window->starts);
	work_release(work, window->outputs.values);
}

static void
fill_window(Result *result)
{
	Work *work = result->work;
	ReplyStep *window = &result->window;

	work_release(work, window->cells);
	work_release(work, window->strings);

	uint32_t n_rows = size_window(result);

	window->n_rows = CORE_MIN(n_rows, result->n_rows - window->outputs.first);
	result->cuts[1] = (Cut){window->n_rows, 0};
	if (result->n_strings > 0 && window->n_rows > 0)
		fill_with_strings(result);
	else
	{
		allocate_cells(work, window);
		evaluate_window(result);
	}
	window->outputs.first += window->n_rows;
	secure_next_window(result, count_values(window) * CELL_WEIGHT + window->string_bytes);
}

static void
copy_reply(const ReplyStep *window, Cut from, Cut to, RowsReply *reply)
{
	size_t first = from.row * window->outputs.n_programs;
	size_t n_cells = (to.row - from.row) * window->outputs.n_programs;
	uint64_t *cells = (uint64_t *) (reply + 1);
	uint8_t *is_null = (uint8_t *) (cells + n_cells);

	memset(is_null + n_cells, 0, round_up(n_cells, 8) - n_cells);
	backend.download(cells, window->cells + first, n_cells * sizeof(uint64_t));
	backend.download(is_null, window->is_null + first, n_cells);
	if (to.string_offset > from.string_offset)
		backend.download(is_null + round_up(n_cells, 8),
						 window->strings + from.string_offset / PIECE_BYTES,
						 to.string_offset - from.string_offset);
	backend.wait();
}

void
result_fetch(Result *result, Channel *channel)
{
	const ReplyStep *window = &result->window;

	if (result->cuts[result->next_reply].row == window->n_rows)
		fill_window(result);
	if (work_failed(result->work))
		return;

	Cut from = result->cuts[result->next_reply++];

	while (result->cuts[result->next_reply].row == from.row && from.row < window->n_rows)
		result->next_reply++;

	Cut to = result->cuts[result->next_reply];
	uint64_t length = reply_strings_offset(to.row - from.row, window->outputs.n_programs) +
					  to.string_offset - from.string_offset;

	if (length > MESSAGE_MAX_BYTES)
	{
		work_fail(result->work, STATUS_UNSUPPORTED, "a row is too large");
		return;
	}

	RowsReply *reply = channel_reply_body(channel, length);

	if (result->timed)
	{
		double output_ms = backend.stopwatch(true);

		result->times.kernels += output_ms;
		result->times.output += output_ms;
	}

	uint64_t start_ns = clock_ns();

	copy_reply(window, from, to, reply);
	if (result->timed)
		result->times.copies += (double) (clock_ns() - start_ns) / 1e6;
	*reply = (RowsReply){.n_rows = to.row - from.row,
						 .done = result->window.outputs.first == result->n_rows &&
								 to.row == window->n_rows,
						 .times = result->times};
}
