/*
 * cpu_steps.c
 *	  The steps of core/kernels/steps.h as loops on the thread pool.
 *
 * A device hides a cache miss behind its other threads. A core cannot, so the steps that follow a
 * sort's order ask ahead for what they will read: first a Value, and later the bytes behind it.
 */
#include "engine/cpu/cpu.h"
#include "engine/runtime/threads.h"

/* How many indexes ahead. */
#define AHEAD ((uint64_t) 16)

/* A loop asks whether its job is abandoned once in so many indexes. */
#define RUN_INDEXES 64

typedef struct StepLaunch
{
	Work *work;
	const void *args;
	uint64_t count;
	Step step;
} StepLaunch;

typedef void (*StepLoop)(Work *work, const void *args, uint64_t first, uint64_t end);

/* A prefetch cannot fault, so the Value need not be a string. */
CORE_FN void
prefetch_text(Value text, uint32_t position)
{
	__builtin_prefetch(
		(const void *) ((uintptr_t) text.bytes +
						(text.form & FORM_REVERSED ? text.length - 1 - position : position)));
}

/* The key at a point of the sort, for a later item and for one that is nearer. */
CORE_FN void
prefetch_key(const SortKeys *by, uint32_t later, uint32_t nearer, uint64_t point)
{
	uint32_t key = (uint32_t) CORE_MIN(point >> 32, by->count - 1);

	__builtin_prefetch(&by->values[(size_t) later * by->count + key]);
	if (by->keys[key].type == VALUE_STRING)
		prefetch_text(sort_value(by, nearer, key), (uint32_t) point);
}

/* Rows that come in order need none. */
CORE_FN void
prefetch_row(const EvaluateStep *step, uint64_t i)
{
	if (list_item(step->ids, step->first + i) - list_item(step->ids, step->first + i - 1) <
		TILE_ROWS)
		return;

	Row row = row_to_evaluate(step, i);

	for (uint32_t c = 0; c < step->input.source.n_columns; c++)
	{
		const ColumnView *column = &row.columns[c];
		size_t width = column->layout == LAYOUT_VALUE ? sizeof(Value) : column->width;

		if (column->layout == LAYOUT_STRING)
			__builtin_prefetch(&column->offsets[row.index]);
		else if (column->data != NULL)
			__builtin_prefetch((const uint8_t *) column->data + row.index * width);
	}
}

/* The step will also run for the indexes up to i + 2 * AHEAD, and on this thread. */
CORE_FN void
look_ahead(Step step, const void *args, uint64_t i)
{
	const SortStep *sort = args;

	if (step == STEP_find_split)
		prefetch_key(&sort->by, sort->result[sort->tied[i + 2 * AHEAD].place],
					 sort->result[sort->tied[i + AHEAD].place],
					 sort->runs[sort->tied[i + AHEAD].run].equal_to);
	else if (step == STEP_pack_word)
		prefetch_key(&sort->by, sort->items[i + 2 * AHEAD], sort->items[i + AHEAD],
					 ~sort->runs[sort->tied[i + AHEAD].run].split);
	else if (step == STEP_place_item)
	{
		__builtin_prefetch(&sort->words[sort->entries[i + 2 * AHEAD]]);
		__builtin_prefetch(&sort->items[sort->entries[i + 2 * AHEAD]]);
		if (sort->words[sort->entries[i + AHEAD]] == sort->words[sort->entries[i + AHEAD - 1]])
			__builtin_prefetch(
				&sort->by.values[(size_t) sort->items[sort->entries[i + AHEAD]] * sort->by.count]);
	}
	else if (step == STEP_take_word)
	{
		const WordSortStep *words = args;

		__builtin_prefetch(
			&words->keys.values[(size_t) words->items[i + 2 * AHEAD] * words->n_words]);
	}
	else if (step == STEP_evaluate || step == STEP_evaluate_light)
		prefetch_row(args, i + AHEAD);
	else if (step == STEP_output || step == STEP_output_light)
		prefetch_row(&((const ReplyStep *) args)->outputs, i + AHEAD);
	else if (step == STEP_gather_short)
	{
		const ReplyStep *reply = args;
		Value text = reply_string(reply, (uint32_t) i + AHEAD);

		if (text.length > 0)
		{
			prefetch_text(text, 0);
			prefetch_text(text, text.length - 1);
		}
	}
}

/* With its own copy of the arguments, which no store can change, a loop keeps them in registers. */
#define STEP_LOOP(name, Args)                                                           \
	static void loop_##name(Work *work, const void *args, uint64_t first, uint64_t end) \
	{                                                                                   \
		const Args step = *(const Args *) args;                                         \
		for (uint64_t i = first; i < end && !work_is_abandoned(work);)                  \
			for (uint64_t stop = CORE_MIN(i + RUN_INDEXES, end); i < stop; i++)         \
			{                                                                           \
				if (i + 2 * AHEAD < end)                                                \
					look_ahead(STEP_##name, &step, i);                                  \
				step_##name(&step, i);                                                  \
			}                                                                           \
	}
FOR_EACH_STEP(STEP_LOOP)

#define STEP_ENTRY(name, Args) [STEP_##name] = loop_##name,
static const StepLoop step_loops[] = {FOR_EACH_STEP(STEP_ENTRY)};

static void
step_task(void *context, uint32_t task)
{
	StepLaunch *launch = context;
	uint64_t first = (uint64_t) task * TASK_ROWS;
	uint64_t end = CORE_MIN(first + TASK_ROWS, launch->count);

	if (task == 0 || work_continues(launch->work))
		step_loops[launch->step](launch->work, launch->args, first, end);
}

void
cpu_run_step(Work *work, Step step, const void *args, uint64_t count)
{
	StepLaunch launch = {work, args, count, step};

	threads_run(step_task, &launch, divide_up(count, TASK_ROWS));
}
