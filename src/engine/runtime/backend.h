/*
 * backend.h
 *	  What the engine asks of a device, and what a device may ask of the engine.
 *
 * Operations called from one thread take effect in order, but maybe after they return. Memory may
 * pass to another thread only after a wait(), and a download is complete only then. A device that
 * fails in any way but running out of memory ends the process, since its state can no longer be
 * trusted.
 */
#ifndef ENGINE_RUNTIME_BACKEND_H
#define ENGINE_RUNTIME_BACKEND_H

#include "core/compiled/arguments.h"
#include "core/kernels/steps.h"

#ifdef __cplusplus
extern "C"
{
#endif

	/* One job's status and working memory. */
	typedef struct Work Work;

	/* False once the job has failed or been cancelled. An operation may then stop half done. */
	extern bool work_continues(Work *work);

	/* NULL, and the job fails, if there is no room. */
	extern void *work_allocate(Work *work, size_t bytes);
	extern void work_release(Work *work, void *memory);

	/* The sort may leave the result in the spare arrays, and then swaps the pointers. */
	typedef struct Pairs
	{
		uint64_t *keys;
		uint32_t *values;
		uint64_t *spare_keys;
		uint32_t *spare_values;
	} Pairs;

	typedef struct BlockShape
	{
		uint32_t threads;
		uint32_t shared_bytes;
	} BlockShape;

	typedef struct Backend
	{
		DeviceKind kind;
		char name[128];
		char note[256]; /* why the GPU that was wanted is not used, and the remedy */
		uint64_t memory_limit;
		uint32_t gather_span;	 /* the bytes that one step of a gather should copy */
		uint32_t gather_threads; /* the most that can usefully share one short string */
		uint32_t rank_items;	 /* the most for which comparing every pair beats a radix sort */
		uint32_t window_replies; /* the most whose strings are gathered at once */
		uint32_t sum_items;		 /* the most that one running sum takes */

		void *(*allocate)(size_t bytes); /* aligned to 16 bytes; NULL if there is no room */
		void (*release)(void *memory);
		void (*pin)(void *host, size_t bytes); /* speeds up copies to it */
		void (*unpin)(void *host);
		void (*upload)(void *to, const void *from, size_t bytes); /* "from" is free on return */
		void (*download)(void *to, const void *from, size_t bytes);
		void (*zero)(void *memory, size_t bytes);
		void (*wait)(void);

		/* Whether this thread's kernels, from now on, let those of other threads go first. */
		void (*give_way)(bool on);

		/* Makes the device fail, for tests. */
		void (*trap)(void);

		/* Turns this thread's stopwatch on or off. Gives its milliseconds, and clears them. */
		double (*stopwatch)(bool on);

		void (*step)(Work *work, Step step, const void *args, uint64_t count);

		/* Sets a bit, by row id, for each row that passes. */
		void (*filter)(Work *work, const Input *input, uint64_t *kept);
		void (*group)(Work *work, const Grouping *grouping);

		/*
		 * Replaces counts[0 .. n - 1] by the sums before each, and puts the total in counts[n].
		 * n is at most sum_items.
		 */
		void (*running_sum)(Work *work, uint64_t *counts, uint32_t n);

		/* Sorts stably on the keys' lowest bits. */
		void (*sort_pairs)(Work *work, Pairs *pairs, uint32_t n, int bits);

		/*
		 * Kernels from the texts of core/compiled/prelude.h. These are NULL if the back end has no
		 * compiler. The first returns NULL if it fails, and the last waits for the kernel's
		 * launches.
		 */
		uint32_t block_bytes; /* the most shared memory */
		void *(*compile)(const char *prelude, const char *text, BlockShape shape);
		void (*launch)(void *kernel, const CompiledArguments *arguments);
		void (*discard)(void *kernel);
	} Backend;

	/* Chooses the memory_limit if it is 0. Returns why it cannot start, or NULL. */
	extern const char *cuda_backend_start(Backend *backend);

#ifdef __cplusplus
}
#endif

#endif /* ENGINE_RUNTIME_BACKEND_H */
