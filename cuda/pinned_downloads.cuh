/*
 * pinned_downloads.cuh
 *	  Pinned memory in which short downloads land.
 *
 * A copy to memory that is not pinned makes its thread wait for all that came before it. These
 * queue behind the kernels, so one wait serves for all. Pinning is slow, so the threads share a few
 * pads, and each holds one only until its next wait.
 */
#ifndef CUDA_PINNED_DOWNLOADS_CUH
#define CUDA_PINNED_DOWNLOADS_CUH

#include <atomic>
#include <vector>

#include "launch.cuh"

#define N_PADS 32
#define PAD_BYTES (64u << 10)

class PinnedDownloads
{
	struct Parcel
	{
		void *to;
		size_t offset;
		size_t bytes;
	};

	static inline uint8_t *pads;
	static inline std::atomic<uint32_t> taken_pads; /* a bit for each */

	int pad = -1;
	size_t used = 0;
	std::vector<Parcel> parcels;

	bool
	take_pad()
	{
		for (uint32_t taken = taken_pads; pad < 0 && taken != UINT32_MAX;)
			if (taken_pads.compare_exchange_weak(taken, taken | (taken + 1)))
				pad = __builtin_ctz(~taken);
		return pad >= 0;
	}

  public:
	static cudaError_t
	start()
	{
		return cudaMallocHost(&pads, N_PADS * PAD_BYTES);
	}

	/* Where to copy the bytes instead, or NULL if there is no room. */
	void *
	reserve(void *to, size_t bytes)
	{
		if (bytes > PAD_BYTES - used || !take_pad())
			return NULL;
		parcels.push_back({to, pad * PAD_BYTES + used, bytes});
		used += round_up(bytes, 8);
		return pads + parcels.back().offset;
	}

	/* Once the copies have ended. */
	void
	deliver()
	{
		for (Parcel parcel : parcels)
			memcpy(parcel.to, pads + parcel.offset, parcel.bytes);
		if (pad >= 0)
			taken_pads &= ~(1u << pad);
		parcels.clear();
		used = 0;
		pad = -1;
	}
};

#endif /* CUDA_PINNED_DOWNLOADS_CUH */
