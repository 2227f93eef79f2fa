/*
 * cpu_vector.h
 *	  Running the programs of core/eval/strip.h on the CPU, a vector of rows at a time.
 */
#ifndef ENGINE_CPU_CPU_VECTOR_H
#define ENGINE_CPU_CPU_VECTOR_H

#include "core/eval/ranges.h"

/* A program's vectors stay in the first-level cache. It divides TILE_ROWS. */
#define VECTOR_ROWS 512
#define VECTOR_WORDS (VECTOR_ROWS / 64)

/*
 * Compiles a static function for AVX2 too. The loader makes the choice, which is before a sanitizer
 * is ready for it.
 */
#if defined(__x86_64__) && !defined(SANITIZED)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): r is declared */
#define FOR_ROWS(r) for (size_t r = 0; r < n; r++)

/* Runs "action" for each r below n for which "word", an expression of w = r / 64, has a bit. */
#define FOR_BITS(n, word, action)                                                            \
	do                                                                                       \
	{                                                                                        \
		for (uint32_t w = 0; w * 64 < (n); w++)                                              \
			for (uint64_t left = (word) &low_bits((n) -w * 64); left != 0; left &= left - 1) \
			{                                                                                \
				uint32_t r = w * 64 + lowest_bit(left);                                      \
				action;                                                                      \
			}                                                                                \
	} while (0)

typedef struct VectorRows
{
	Row first; /* its index is a multiple of VECTOR_ROWS */
	uint32_t count;
	const uint16_t *picks; /* the rows' distances from the first, or NULL if they follow it */
} VectorRows;

/* Rows that are NULL or past the count hold anything. */
typedef struct __attribute__((aligned(64))) Vector
{
	uint64_t at[VECTOR_ROWS];
	uint64_t valid[VECTOR_WORDS];

	/* A program puts off filling "at" while one of these says it in fewer bytes. */
	uint64_t truth[VECTOR_WORDS];
	const ColumnView *column;
	bool is_truth;
} Vector;

typedef struct VectorStack
{
	Vector vectors[STRIP_MAX_STACK + 2];
} VectorStack;

/* A word with the lowest n bits set, or all. */
static inline uint64_t
low_bits(uint32_t n)
{
	return n >= 64 ? UINT64_MAX : ((uint64_t) 1 << n) - 1;
}

/* The result is in the stack. With no program, it is the column's values. */
extern Vector *vector_run(VectorStack *stack, const StripInstruction *code, int32_t column,
						  const VectorRows *rows);

/* As cpu_filter_tile(), for a filter of strips or none. */
extern void vector_filter(const StripFilter *filter, const Tile *tile, uint64_t *kept);

#endif /* ENGINE_CPU_CPU_VECTOR_H */
