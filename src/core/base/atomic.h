/*
 * atomic.h
 *	  Updates of memory that other threads update too, on the host and on the device.
 *
 * None of these orders other accesses. To hand data to another thread, write it, call
 * memory_fence(), then set a flag; the reader sees the flag with load_acquire32() or
 * load_acquire64(), and reads the data with load_shared64(), which passes the device's L1 cache.
 */
#ifndef CORE_BASE_ATOMIC_H
#define CORE_BASE_ATOMIC_H

#include "core/base/portable.h"

/* Who else may touch a word. Always a constant, so that the choice costs nothing. */
typedef enum Scope
{
	SCOPE_LOCAL, /* a CUDA block's shared memory, or a host thread's own */
	SCOPE_GLOBAL
} Scope;

/* A host thread has its local words to itself. A device's are shared by a block. */
CORE_FN bool
scope_is_atomic(Scope scope)
{
#ifdef __CUDA_ARCH__
	return true;
#else
	return scope == SCOPE_GLOBAL;
#endif
}

#ifdef __CUDA_ARCH__

CORE_FN void
memory_fence(void)
{
	__threadfence();
}

CORE_FN uint32_t
load_shared32(const uint32_t *word)
{
	return *(const volatile uint32_t *) word;
}

CORE_FN uint64_t
load_shared64(const uint64_t *word)
{
	return *(const volatile uint64_t *) word;
}

/* It may give an old value. */
CORE_FN uint64_t
load_cached64(const uint64_t *word)
{
	return __ldca((const unsigned long long *) word);
}

/* Lanes that a retrying loop has parted do not meet again by themselves. All must call or exit. */
CORE_FN void
rejoin_lanes(void)
{
	__syncwarp();
}

CORE_FN uint32_t
load_acquire32(const uint32_t *word)
{
	uint32_t seen;

	asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(word) : "memory");
	return seen;
}

CORE_FN uint64_t
load_acquire64(const uint64_t *word)
{
	uint64_t seen;

	asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(word) : "memory");
	return seen;
}

CORE_FN uint32_t
compare_swap32(uint32_t *word, uint32_t expected, uint32_t wanted)
{
	return atomicCAS(word, expected, wanted);
}

CORE_FN uint64_t
compare_swap64(uint64_t *word, uint64_t expected, uint64_t wanted)
{
	return atomicCAS((unsigned long long *) word, expected, wanted);
}

/*
 * Returns the count before. One counter serves a whole kernel, so a whole warp takes its share at
 * once. A part of a warp must not: in a called routine, the lane that had branched off for the
 * atomic could pass the next shuffle alone, and the others would wait for it for ever.
 */
CORE_FN uint64_t
atomic_take(uint64_t *counter, uint64_t amount)
{
	if (__activemask() != UINT32_MAX)
		return atomicAdd((unsigned long long *) counter, amount);

	uint32_t lane = threadIdx.x % 32;
	uint64_t through = amount; /* the amounts of this lane and those before */
	uint64_t first = 0;

	CORE_UNROLL
	for (uint32_t distance = 1; distance < 32; distance *= 2)
	{
		uint64_t earlier = __shfl_sync(UINT32_MAX, through, (lane - distance) % 32);

		through += lane >= distance ? earlier : 0;
	}
	if (lane == 31)
		first = atomicAdd((unsigned long long *) counter, through);
	return __shfl_sync(UINT32_MAX, first, 31) + through - amount;
}

/* Adds 1 to one of many counters, and returns the count before. */
CORE_FN uint64_t
atomic_next(uint64_t *counter)
{
	return atomicAdd((unsigned long long *) counter, 1);
}

/* Returns the word before. */
CORE_FN uint32_t
atomic_or32(uint32_t *word, uint32_t bits)
{
	return atomicOr(word, bits);
}

CORE_FN void
atomic_add(uint64_t *word, uint64_t amount, Scope scope)
{
	if (scope == SCOPE_GLOBAL)
	{
		atomicAdd((unsigned long long *) word, amount);
		return;
	}

	/* Shared memory adds 32 bits natively and 64 only by retrying, so carry by hand. */
	uint32_t *halves = (uint32_t *) word;
	uint32_t low = (uint32_t) amount;
	uint32_t high = (uint32_t) (amount >> 32) + (atomicAdd(&halves[0], low) + low < low);

	if (high != 0)
		atomicAdd(&halves[1], high);
}

CORE_FN void
atomic_add_float(uint64_t *word, double amount, Scope scope)
{
	if (scope == SCOPE_GLOBAL)
	{
		atomicAdd((double *) word, amount);
		return;
	}

	/*
	 * Shared memory adds doubles by retrying, and only one lane of those that want a word wins each
	 * time. So lanes that lose once pool their amounts, and one of them retries for all. Rivals
	 * take no separate paths before their last shuffle: see atomic_take().
	 */
	uint64_t seen = load_shared64(word);

	if (compare_swap64(word, seen, double_to_bits(bits_to_double(seen) + amount)) == seen)
		return;

	uint32_t rivals = __match_any_sync(__activemask(), (uint32_t) __cvta_generic_to_shared(word));
	uint32_t lane = threadIdx.x % warpSize;
	double total = -0.0;

	for (uint32_t left = rivals; left != 0; left &= left - 1)
		total += __shfl_sync(rivals, amount, __ffs(left) - 1);
	if (lane + 1 == __ffs(rivals))
		atomicAdd((double *) word, total);
}

CORE_FN void
atomic_max(uint64_t *word, uint64_t value, Scope scope)
{
	if (value > load_shared64(word))
		atomicMax((unsigned long long *) word, value);
}

#else

CORE_FN void
memory_fence(void)
{
	/* The compare-and-swaps below release what came before them. */
}

CORE_FN uint32_t
load_shared32(const uint32_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED);
}

CORE_FN uint64_t
load_shared64(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED);
}

CORE_FN uint64_t
load_cached64(const uint64_t *word)
{
	return load_shared64(word);
}

CORE_FN void
rejoin_lanes(void)
{
}

CORE_FN uint32_t
load_acquire32(const uint32_t *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

CORE_FN uint64_t
load_acquire64(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

CORE_FN uint32_t
compare_swap32(uint32_t *word, uint32_t expected, uint32_t wanted)
{
	return __sync_val_compare_and_swap(word, expected, wanted);
}

CORE_FN uint64_t
compare_swap64(uint64_t *word, uint64_t expected, uint64_t wanted)
{
	return __sync_val_compare_and_swap(word, expected, wanted);
}

CORE_FN uint64_t
atomic_take(uint64_t *counter, uint64_t amount)
{
	return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

CORE_FN uint64_t
atomic_next(uint64_t *counter)
{
	return atomic_take(counter, 1);
}

CORE_FN uint32_t
atomic_or32(uint32_t *word, uint32_t bits)
{
	return __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

CORE_FN void
atomic_add(uint64_t *word, uint64_t amount, Scope scope)
{
	if (scope == SCOPE_LOCAL)
		*word += amount;
	else
		__atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

CORE_FN void
atomic_add_float(uint64_t *word, double amount, Scope scope)
{
	uint64_t seen = load_shared64(word);

	if (scope == SCOPE_LOCAL)
		*word = double_to_bits(bits_to_double(seen) + amount);
	else
		while (compare_swap64(word, seen, double_to_bits(bits_to_double(seen) + amount)) != seen)
			seen = load_shared64(word);
}

CORE_FN void
atomic_max(uint64_t *word, uint64_t value, Scope scope)
{
	uint64_t seen = load_shared64(word);

	if (scope == SCOPE_LOCAL)
		*word = CORE_MAX(seen, value);
	else
		while (value > seen && compare_swap64(word, seen, value) != seen)
			seen = load_shared64(word);
}

#endif

CORE_FN void
atomic_or(uint64_t *word, uint64_t bits)
{
	uint64_t seen = load_shared64(word);

	while ((bits & ~seen) != 0 && compare_swap64(word, seen, seen | bits) != seen)
		seen = load_shared64(word);
}

/* Many threads may want the same bit, so it is read first. */
CORE_FN void
atomic_set_bit(uint64_t *bitmap, uint32_t i)
{
	uint32_t *word = (uint32_t *) bitmap + i / 32;

	if (!(load_shared32(word) >> i % 32 & 1))
		atomic_or32(word, 1u << i % 32);
}

#endif /* CORE_BASE_ATOMIC_H */
