/*
 * cpu_deferred.c
 *	  Making the CPU back end as late as a GPU may be, for tests.
 *
 * A thread's operations queue up until its next wait(). So code that reads a download too soon, or
 * hands memory to another thread without waiting, goes wrong without a GPU too.
 */
#include <stdlib.h>

#include "engine/cpu/cpu.h"

typedef struct Operation
{
	struct Operation *next;
	void (*run)(struct Operation *);
	Work *work; /* of a kernel */
	void *to;
	const void *from;
	uint64_t count;
	int detail;
	void *copy; /* of a kernel's arguments, or of an upload's bytes */
} Operation;

static Backend prompt;
static _Thread_local Operation *first;
static _Thread_local Operation *last;
static _Thread_local bool is_waiting;

static void
defer(Operation operation, const void *copied, size_t bytes)
{
	Operation *queued = host_copy(&operation, 1, sizeof(operation));

	queued->copy = host_copy(copied, bytes, 1);
	*(first == NULL ? &first : &last->next) = queued;
	last = queued;
}

static void
run_release(Operation *operation)
{
	prompt.release(operation->to);
}

/* A failed job's kernel may stop half done, so nothing after it may use what it has written. */
static void
deferred_wait(void)
{
	bool failed = false;

	for (is_waiting = true; first != NULL;)
	{
		Operation *operation = first;

		if (!failed || operation->run == run_release)
			operation->run(operation);
		failed |= operation->work != NULL && work_failed(operation->work);
		first = operation->next;
		free(operation->copy);
		free(operation);
	}
	is_waiting = false;
}

/* The operations themselves take and release scratch memory. */
static void
deferred_release(void *memory)
{
	if (first == NULL || is_waiting)
		prompt.release(memory);
	else
		defer((Operation){.run = run_release, .to = memory}, NULL, 0);
}

static void
run_copy(Operation *operation)
{
	memcpy(operation->to, operation->from != NULL ? operation->from : operation->copy,
		   operation->count);
}

static void
deferred_upload(void *to, const void *from, size_t bytes)
{
	defer((Operation){.run = run_copy, .to = to, .count = bytes}, from, bytes);
}

static void
deferred_download(void *to, const void *from, size_t bytes)
{
	defer((Operation){.run = run_copy, .to = to, .from = from, .count = bytes}, NULL, 0);
}

static void
run_zero(Operation *operation)
{
	prompt.zero(operation->to, operation->count);
}

static void
deferred_zero(void *memory, size_t bytes)
{
	defer((Operation){.run = run_zero, .to = memory, .count = bytes}, NULL, 0);
}

static void
run_step(Operation *operation)
{
	prompt.step(operation->work, (Step) operation->detail, operation->copy, operation->count);
}

static void
deferred_step(Work *work, Step step, const void *args, uint64_t count)
{
#define STEP_BYTES(name, Args) [STEP_##name] = sizeof(Args),
	static const size_t bytes[] = {FOR_EACH_STEP(STEP_BYTES)};

	defer((Operation){.run = run_step, .work = work, .count = count, .detail = (int) step}, args,
		  bytes[step]);
}

static void
run_filter(Operation *operation)
{
	prompt.filter(operation->work, operation->copy, operation->to);
}

static void
deferred_filter(Work *work, const Input *input, uint64_t *kept)
{
	defer((Operation){.run = run_filter, .work = work, .to = kept}, input, sizeof(*input));
}

static void
run_group(Operation *operation)
{
	prompt.group(operation->work, operation->copy);
}

static void
deferred_group(Work *work, const Grouping *grouping)
{
	defer((Operation){.run = run_group, .work = work}, grouping, sizeof(*grouping));
}

static void
run_running_sum(Operation *operation)
{
	prompt.running_sum(operation->work, operation->to, (uint32_t) operation->count);
}

static void
deferred_running_sum(Work *work, uint64_t *counts, uint32_t n)
{
	defer((Operation){.run = run_running_sum, .work = work, .to = counts, .count = n}, NULL, 0);
}

/* It is too late to swap the caller's pointers. */
static void
run_sort(Operation *operation)
{
	const Pairs *given = operation->copy;
	Pairs sorted = *given;

	prompt.sort_pairs(operation->work, &sorted, (uint32_t) operation->count, operation->detail);
	memmove(given->keys, sorted.keys, operation->count * sizeof(uint64_t));
	memmove(given->values, sorted.values, operation->count * sizeof(uint32_t));
}

static void
deferred_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits)
{
	defer((Operation){.run = run_sort, .work = work, .count = n, .detail = bits}, pairs,
		  sizeof(*pairs));
}

static double
deferred_stopwatch(bool on)
{
	deferred_wait();
	return prompt.stopwatch(on);
}

void
cpu_backend_defer(Backend *cpu)
{
	prompt = *cpu;
	cpu->release = deferred_release;
	cpu->upload = deferred_upload;
	cpu->download = deferred_download;
	cpu->zero = deferred_zero;
	cpu->wait = deferred_wait;
	cpu->stopwatch = deferred_stopwatch;
	cpu->step = deferred_step;
	cpu->filter = deferred_filter;
	cpu->group = deferred_group;
	cpu->running_sum = deferred_running_sum;
	cpu->sort_pairs = deferred_sort_pairs;
}
