/*
 * kernel_cache.c
 *	  Kernels that are compiled while the engine runs, for the loops that queries repeat.
 *
 * A kernel is known by its whole text. When a text is met again, it is queued for one thread of low
 * priority, so no job waits for a compiler. A text that fails is remembered, and not tried again.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/runtime/kernel_cache.h"
#include "engine/runtime/threads.h"

/* With fewer, the precompiled kernels take about as long as a launch. */
#define LEAST_ROWS (1u << 21)

#define MAX_KERNELS 256
#define MAX_QUEUED 16
#define MAX_SIGHTINGS 4096
#define COMPILER_NICENESS 10

extern const char kernel_prelude[];

typedef struct Entry
{
	char *text; /* NULL if the entry is free */
	uint64_t hash;
	BlockShape shape;
	void *kernel; /* NULL if the text failed */
	_Atomic uint64_t last_use_ms;
} Entry;

static bool is_started;
static bool is_eager;

/* Read from the search for a kernel to its launch. */
static pthread_rwlock_t entries_lock = PTHREAD_RWLOCK_INITIALIZER;
static Entry entries[MAX_KERNELS];

/* The text that is being compiled stays first in the queue. */
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_queued = PTHREAD_COND_INITIALIZER;
static Entry queue[MAX_QUEUED];
static uint32_t n_queued;
static uint64_t sightings[MAX_SIGHTINGS]; /* hashes */

static Entry *
find_entry(Entry *among, uint32_t count, const Entry *wanted)
{
	for (Entry *entry = among; entry < among + count; entry++)
		if (entry->hash == wanted->hash && entry->text && strcmp(entry->text, wanted->text) == 0)
			return entry;
	return NULL;
}

/* Replaces the kernel that has been idle longest. */
static void
add_kernel(const Entry *wanted)
{
	Entry added = {.text = host_copy(wanted->text, strlen(wanted->text) + 1, 1),
				   .hash = wanted->hash,
				   .shape = wanted->shape,
				   .kernel = backend.compile(kernel_prelude, wanted->text, wanted->shape),
				   .last_use_ms = clock_ms()};
	Entry *idlest = entries;

	if (added.kernel == NULL && is_eager)
		errx(EXIT_FAILURE, "could not compile:\n%s", wanted->text);
	pthread_rwlock_wrlock(&entries_lock);
	for (Entry *entry = entries; entry < entries + MAX_KERNELS; entry++)
		idlest = entry->last_use_ms < idlest->last_use_ms ? entry : idlest;

	Entry replaced = *idlest;

	*idlest = added;
	pthread_rwlock_unlock(&entries_lock);
	if (replaced.kernel != NULL)
		backend.discard(replaced.kernel);
	free(replaced.text);
}

static void *
compile_queued(void *unused)
{
	setpriority(PRIO_PROCESS, (id_t) syscall(SYS_gettid), COMPILER_NICENESS);
	pthread_mutex_lock(&queue_lock);
	for (;;)
	{
		while (n_queued == 0)
			pthread_cond_wait(&has_queued, &queue_lock);
		pthread_mutex_unlock(&queue_lock);
		if (find_entry(entries, MAX_KERNELS, queue) == NULL)
			add_kernel(queue);
		pthread_mutex_lock(&queue_lock);
		free(queue->text);
		memmove(queue, queue + 1, --n_queued * sizeof(Entry));
	}
	return NULL;
}

static void
note_sighting(const Entry *wanted)
{
	uint64_t *sighting = &sightings[wanted->hash % MAX_SIGHTINGS];

	pthread_mutex_lock(&queue_lock);
	if (*sighting == wanted->hash && n_queued < MAX_QUEUED && !find_entry(queue, n_queued, wanted))
	{
		queue[n_queued] = *wanted;
		queue[n_queued++].text = host_copy(wanted->text, strlen(wanted->text) + 1, 1);
		pthread_cond_signal(&has_queued);
	}
	*sighting = wanted->hash;
	pthread_mutex_unlock(&queue_lock);
}

void
kernel_cache_start(bool eager)
{
	is_eager = eager;
	is_started = backend.compile != NULL && (eager || thread_spawn(compile_queued, NULL) == 0);
}

bool
compiling_pays(uint64_t n_rows)
{
	return is_started && n_rows >= (is_eager ? 1 : LEAST_ROWS);
}

bool
run_compiled(Work *work, const char *text, BlockShape shape, const CompiledArguments *arguments)
{
	Entry wanted = {.text = (char *) text,
					.hash = text_hash(0, value_string((const uint8_t *) text, strlen(text))),
					.shape = shape};

	pthread_rwlock_rdlock(&entries_lock);

	Entry *entry = find_entry(entries, MAX_KERNELS, &wanted);
	bool is_ready = entry != NULL && entry->kernel != NULL;

	if (entry != NULL)
		entry->last_use_ms = clock_ms();
	if (is_ready)
		backend.launch(entry->kernel, arguments);
	pthread_rwlock_unlock(&entries_lock);
	if (entry == NULL && is_eager)
	{
		backend.wait();
		add_kernel(&wanted);
		return run_compiled(work, text, shape, arguments);
	}
	if (entry == NULL)
		note_sighting(&wanted);
	work->loops.compiled += is_ready;
	work->loops.uncompiled += entry == NULL;
	return is_ready;
}
