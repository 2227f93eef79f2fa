/*
 * rates.c
 *	  Measuring the device, for the planner.
 *
 * The planner knows what each operation takes on one thread, beside PostgreSQL on the same host. So
 * it needs only to know how much quicker the device is than that thread, and how slow to answer.
 */
#include <math.h>
#include <stdlib.h>

#include "engine/runtime/rates.h"
#include "engine/runtime/threads.h"
#include "engine/runtime/work.h"

/* The least of so many times counts, as other processes may disturb some. */
#define N_TRIALS 12

#define THREAD_WORDS (1u << 18)
#define GPU_WORDS (1u << 25)

/* No GPU that is left to itself does worse. */
#define LEAST_GPU_SPEEDUP 25
#define LONGEST_WAIT 20e3

static DeviceRates rates = {.speedup = 1};

static double
time_one_thread(void)
{
	TrialStep step = {calloc(THREAD_WORDS, sizeof(uint64_t))};
	uint64_t least = UINT64_MAX;

	for (int t = 0; t < N_TRIALS && step.words != NULL; t++)
	{
		uint64_t start = clock_ns();

		for (uint64_t i = 0; i < THREAD_WORDS; i++)
			step_trial(&step, i);

		/* The compiler must believe that the words are read. */
		__asm__ volatile("" : : "r"(step.words) : "memory");

		uint64_t time = clock_ns() - start;

		least = CORE_MIN(least, time);
	}
	free(step.words);
	return least < UINT64_MAX ? (double) least / THREAD_WORDS : 0;
}

/* From the launch until a result is on the host. */
static double
time_device(Work *work, const TrialStep *step, uint64_t n_words)
{
	uint64_t least = UINT64_MAX;

	for (int t = 0; t < N_TRIALS; t++)
	{
		uint64_t start = clock_ns();
		uint64_t word;

		work_step(work, STEP_trial, step, n_words);
		work_download(work, &word, step->words, sizeof(word));

		uint64_t time = clock_ns() - start;

		least = CORE_MIN(least, time);
	}
	return (double) least;
}

void
rates_measure(void)
{
	static Work work = {.socket = -1};
	uint64_t n_words =
		backend.kind == DEVICE_CUDA ? GPU_WORDS : (uint64_t) threads_count() * THREAD_WORDS;

	n_words = CORE_MIN(n_words, memory_limit() / 2 / sizeof(uint64_t));

	TrialStep step = {work_allocate(&work, n_words * sizeof(uint64_t))};

	work_zero(&work, step.words, n_words * sizeof(uint64_t));

	double wait = time_device(&work, &step, 1);
	double each = CORE_MAX(time_device(&work, &step, n_words) - wait, wait) / (double) n_words;

	/* A host or a GPU is often busy while the server starts, and has time to spare later. */
	double least = backend.kind == DEVICE_CPU ? sqrt(threads_count()) : LEAST_GPU_SPEEDUP;

	if (!work_failed(&work))
		rates = (DeviceRates){.speedup = (float) fmax(time_one_thread() / each, least),
							  .wait = (float) fmin(wait, LONGEST_WAIT)};
	work_reset(&work);
}

DeviceRates
rates_measured(void)
{
	return rates;
}
