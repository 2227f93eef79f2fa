/*
 * primitives.cu
 *	  The running sum and the radix sort, from CUB.
 */
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "launch.cuh"

/* One block sums a short array in one launch, where CUB takes three. */
#define SHORT_SUM_THREADS 1024
#define SHORT_SUM_SHARE 4

/* CUB is called twice: to ask how much scratch memory it needs, and with that memory. */
template <typename Call>
static void
with_scratch(Work *work, const char *doing, Call call)
{
	size_t bytes = 0;

	cuda_check(call(nullptr, bytes), doing);

	void *scratch = work_allocate(work, bytes);

	if (scratch != NULL)
	{
		Launch launch;

		cuda_check(call(scratch, bytes), doing);
	}
	work_release(work, scratch);
}

static __global__ void
__launch_bounds__(SHORT_SUM_THREADS) short_sum_kernel(uint64_t *counts, uint32_t n)
{
	using Scan = cub::BlockScan<uint64_t, SHORT_SUM_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
	__shared__ Scan::TempStorage scratch;
	uint32_t first = threadIdx.x * SHORT_SUM_SHARE;
	uint64_t mine[SHORT_SUM_SHARE];

	for (uint32_t i = 0; i < SHORT_SUM_SHARE; i++)
		mine[i] = first + i < n ? counts[first + i] : 0;
	Scan(scratch).ExclusiveSum(mine, mine);
	for (uint32_t i = 0; i < SHORT_SUM_SHARE; i++)
		if (first + i <= n)
			counts[first + i] = mine[i];
}

void
cuda_running_sum(Work *work, uint64_t *counts, uint32_t n)
{
	if (n < SHORT_SUM_THREADS * SHORT_SUM_SHARE)
	{
		Launch launch;

		short_sum_kernel<<<1, SHORT_SUM_THREADS, 0, STREAM>>>(counts, n);
		return;
	}

	cuda_check(cudaMemsetAsync(counts + n, 0, sizeof(uint64_t), STREAM), "clear memory");
	with_scratch(
		work, "sum",
		[&](void *scratch, size_t &bytes)
		{ return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts, (int) n + 1, STREAM); });
}

/* CUB's sort, unlike its sum, takes a count of any integer type in every toolkit that we allow. */
void
cuda_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits)
{
	cub::DoubleBuffer<uint64_t> keys(pairs->keys, pairs->spare_keys);
	cub::DoubleBuffer<uint32_t> values(pairs->values, pairs->spare_values);

	with_scratch(work, "sort",
				 [&](void *scratch, size_t &bytes) {
					 return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, n, 0,
															bits, STREAM);
				 });
	*pairs = Pairs{keys.Current(), values.Current(), keys.Alternate(), values.Alternate()};
}
