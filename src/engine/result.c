/*
 * result.c
 *	  Sending a query's rows.
 */
#include "engine/result.h"
#include "engine/compile.h"
#include "engine/select.h"

/* The first reply is small, so that a cursor or a LIMIT above pays little. */
#define FIRST_REPLY_ROWS 16384

void
result_prepare(Result *result, const Stage *stage, RowList rows)
{
	const Query *query = stage->query;
	uint32_t n_outputs = query->header.n_outputs;
	uint8_t *types = work_host(stage->work, n_outputs);
	bool can_fail;

	*result = (Result){.work = stage->work,
					   .outputs = compile_list(stage, query->outputs, n_outputs, &can_fail),
					   .rows_to_try = FIRST_REPLY_ROWS,
					   .timed = query->header.timed};
	for (uint32_t i = 0; i < n_outputs; i++)
	{
		types[i] = node_type(query, query->outputs[i]);
		result->has_strings |= travels_as_string((ValueType) types[i]);
	}
	result->types = work_upload(stage->work, types, n_outputs);
	if (can_fail)
	{
		result->outputs.ids = rows.ids;
		work_step(stage->work, STEP_evaluate, &result->outputs, rows.count);
		read_faults(stage);
	}
}

void
result_set_rows(Result *result, RowList rows)
{
	result->outputs.ids = rows.ids;
	result->n_rows = rows.count;
}

/* Cuts the step's rows to those whose strings fit. */
static void
fit_strings(Work *work, ReplyStep *step)
{
	size_t n_values = (size_t) step->n_rows * step->n_outputs;
	ReplyFit fit = {0};

	step->starts = work_allocate(work, (n_values + 1) * sizeof(uint64_t));
	step->fit = work_allocate(work, sizeof(ReplyFit));
	work_step(work, STEP_measure_value, step, n_values);
	if (work_continues(work))
		backend.running_sum(work, step->starts, n_values);
	work_step(work, STEP_fit_rows, step, 1);
	work_download(work, &fit, step->fit, sizeof(fit));
	work_release(work, step->fit);
	step->n_rows = fit.n_rows;
	step->string_bytes = fit.string_bytes;
}

void
result_fetch(Result *result, Channel *channel)
{
	Work *work = result->work;
	EvaluateStep *outputs = &result->outputs;
	uint32_t n_outputs = outputs->n_programs;
	uint32_t most_rows = SHARED_BUFFER_BYTES / reply_strings_offset(8, CORE_MAX(n_outputs, 1)) * 8;
	ReplyStep step = {.types = result->types, .n_outputs = n_outputs, .span = backend.gather_span};

	step.n_rows =
		CORE_MIN(result->n_rows - outputs->first, CORE_MIN(result->rows_to_try, most_rows));
	step.values = outputs->values =
		work_allocate(work, (size_t) step.n_rows * n_outputs * sizeof(Value));
	work_step(work, STEP_evaluate, outputs, n_outputs == 0 ? 0 : step.n_rows);
	if (result->has_strings && step.n_rows > 0)
		fit_strings(work, &step);

	uint64_t length = reply_strings_offset(step.n_rows, n_outputs) + step.string_bytes;

	if (length > MESSAGE_MAX_BYTES)
		work_fail(work, STATUS_UNSUPPORTED, "a row is too large");
	step.reply = work_allocate(work, length);
	work_step(work, STEP_write_cell, &step, round_up((uint64_t) step.n_rows * n_outputs, 8));
	work_step(work, STEP_gather_span, &step, divide_up(step.string_bytes, step.span));
	if (work_failed(work))
		return;

	RowsReply *reply = channel_reply_body(channel, length);

	work_download(work, reply + 1, step.reply + sizeof(RowsReply), length - sizeof(RowsReply));
	work_release(work, step.reply);
	work_release(work, step.starts);
	work_release(work, outputs->values);

	outputs->first += step.n_rows;
	result->rows_to_try =
		CORE_MIN(step.n_rows * (SHARED_BUFFER_BYTES * 1.125 / length) + 1, most_rows);
	if (result->timed)
		result->kernel_ms += backend.stopwatch(true);
	*reply = (RowsReply){step.n_rows, outputs->first == result->n_rows, result->kernel_ms, 0};
}
