/*
 * running_sum.c
 *	  An array that is too long for the back end's running sum is summed in pieces.
 */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "engine/runtime/memory.c"
#include "engine/runtime/memory_queue.c"
#include "engine/runtime/work.c"
/* NOLINTEND(bugprone-suspicious-include) */
#include "unit.h"

#define MAX_COUNTS 40

static uint32_t longest_piece;

bool
provoked_at_allocation(int socket)
{
	return false;
}

static void
copy_bytes(void *to, const void *from, size_t bytes)
{
	memcpy(to, from, bytes);
}

static void
wait_for_nothing(void)
{
}

static void
sum_piece(Work *work, uint64_t *counts, uint32_t n)
{
	uint64_t total = 0;

	longest_piece = CORE_MAX(longest_piece, n);
	for (uint32_t i = 0; i < n; i++)
	{
		total += counts[i];
		counts[i] = total - counts[i];
	}
	counts[n] = total;
}

static bool
sums_rightly(uint32_t n)
{
	static Work work = {.socket = -1};
	uint64_t counts[MAX_COUNTS + 1];

	for (uint32_t i = 0; i <= n; i++)
		counts[i] = (uint64_t) random_below(1000) << random_below(40);

	uint64_t *sums = (uint64_t *) exact_copy(counts, (n + 1) * sizeof(uint64_t));
	uint64_t total = 0;
	bool right = true;

	work_running_sum(&work, sums, n);
	for (uint32_t i = 0; i <= n; total += counts[i++])
		right &= sums[i] == total;
	free(sums);
	return right;
}

int
main(void)
{
	bool right = true;
	bool within = true;

	backend = (Backend){.upload = copy_bytes,
						.download = copy_bytes,
						.wait = wait_for_nothing,
						.running_sum = sum_piece};
	for (backend.sum_items = 1; backend.sum_items <= 9; backend.sum_items++)
	{
		for (uint32_t n = 0; n <= MAX_COUNTS; n++)
			right &= sums_rightly(n);
		within &= longest_piece == backend.sum_items;
	}
	ok(right, "the sums are those of the whole array");
	ok(within, "no piece is longer than the back end takes");
	return done_testing();
}
