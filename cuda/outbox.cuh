/*
 * outbox.cuh
 *	  Keeps the bytes of short uploads until their thread's next wait.
 *
 * CUDA may read the source of an asynchronous copy at any time before the stream reaches the copy's
 * end, whether the source is pinned or not. Callers free theirs at once. Copying a few kilobytes
 * here takes far less time than a wait would.
 */
#ifndef CUDA_OUTBOX_CUH
#define CUDA_OUTBOX_CUH

#include <stdlib.h>

#include "launch.cuh"

/* Room for two whole slabs. */
#define OUTBOX_BYTES (128u << 10)

class Outbox
{
	uint8_t *memory = nullptr;
	size_t used = 0;

  public:
	/* A copy of the bytes, or NULL if there is no room. */
	const void *
	keep(const void *from, size_t bytes)
	{
		if (memory == nullptr)
			memory = (uint8_t *) malloc(OUTBOX_BYTES);
		if (memory == nullptr || bytes > OUTBOX_BYTES - used)
			return NULL;

		void *copy = memcpy(memory + used, from, bytes);

		used += round_up(bytes, 16);
		return copy;
	}

	/* Once the copies have ended. */
	void
	clear()
	{
		used = 0;
	}

	~Outbox()
	{
		free(memory);
	}
};

#endif /* CUDA_OUTBOX_CUH */
