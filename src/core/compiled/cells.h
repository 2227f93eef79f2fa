/*
 * cells.h
 *	  A compiled kernel's groups, which all fit in its block's shared memory.
 *
 * No sum branches on a row: a hidden row goes to a spare line, and a NULL adds 0. A group has
 * several replicas, so that threads seldom meet. The starts of planes, their size and the kinds of
 * words are constants in each caller.
 */
#ifndef CORE_COMPILED_CELLS_H
#define CORE_COMPILED_CELLS_H

#include "core/base/faults.h"
#include "core/compiled/arguments.h"
#include "core/eval/strip.h"
#include "core/kernels/words.h"

typedef struct Thread
{
	const CompiledArguments *given;
	uint32_t *shared;
	uint32_t number; /* in its block */
	uint32_t n_threads;
	uint32_t block;
	uint32_t n_blocks;
} Thread;

/* Returns the cell before. On the host, a block's threads run in turn. */
CORE_FN uint32_t
cell_add(uint32_t *cell, uint32_t term)
{
#ifdef __CUDA_ARCH__
	return atomicAdd(cell, term);
#else
	*cell += term;
	return *cell - term;
#endif
}

CORE_FN uint64_t *
table_word(const CompiledArguments *given, uint32_t slot, uint32_t word)
{
	return given->table + (size_t) slot * given->n_words + word;
}

/* Turns the rows' slots into their places in a plane, and counts them in the first. */
CORE_FN void
count_in_cells(Thread thread, StripSlots *cells, uint32_t shown)
{
	uint32_t bits = thread.given->replica_bits;

	FOR_STRIP_ROWS (r)
	{
		uint32_t line = (shown & (1u << r)) ? cells->at[r] : thread.given->n_slots;

		cells->at[r] = (line << bits) + (thread.number & ((1u << bits) - 1));
		cell_add(thread.shared + cells->at[r], 1);
	}
}

CORE_FN void
count_nulls(Thread thread, const StripSlots *cells, uint32_t start, uint32_t valid)
{
	FOR_STRIP_ROWS (r)
		if (!(valid & (1u << r)))
			cell_add(thread.shared + start + cells->at[r], 1);
}

/* A NULL adds 1 to the plane of NULLs instead, which cannot wrap. The spare line may. */
CORE_FN void
add_small(Thread thread, const StripSlots *cells, uint32_t start, uint32_t nulls, uint32_t word,
		  const Strip *values)
{
	uint32_t wraps[STRIP_ROWS];
	uint32_t any_wraps = 0;

	FOR_STRIP_ROWS (r)
	{
		bool valid = values->valid & (1u << r);
		uint32_t term = valid ? (uint32_t) values->at[r] : 1;

		wraps[r] =
			sum_wraps(cell_add(thread.shared + (valid ? start : nulls) + cells->at[r], term), term);
		any_wraps |= wraps[r];
	}
	if ((int32_t) any_wraps >= 0)
		return;
	FOR_STRIP_ROWS (r)
	{
		uint32_t slot = cells->at[r] >> thread.given->replica_bits;

		if ((int32_t) wraps[r] < 0 && slot < thread.given->n_slots)
			atomic_add(table_word(thread.given, slot, word), sum_carry((uint32_t) values->at[r]),
					   SCOPE_GLOBAL);
	}
}

CORE_FN void
add_halves(Thread thread, const StripSlots *cells, uint32_t start, uint32_t size, WordKind kind,
		   const Strip *values)
{
	uint32_t highs[STRIP_ROWS];

	FOR_STRIP_ROWS (r)
	{
		uint64_t term = (values->valid & (1u << r))
							? word_kind_term(kind, value_int((int64_t) values->at[r]), VALUE_INT)
							: 0;

		highs[r] = (term + cell_add(thread.shared + start + cells->at[r], (uint32_t) term)) >> 32;
	}
	FOR_STRIP_ROWS (r)
		if (highs[r] != 0)
			cell_add(thread.shared + start + size + cells->at[r], highs[r]);
}

CORE_FN void
update_whole(Thread thread, const StripSlots *cells, uint32_t start, WordKind kind, ValueType type,
			 const Strip *values, uint32_t shown)
{
	FOR_STRIP_ROWS (r)
		if (shown & values->valid & (1u << r))
			word_update((uint64_t *) (thread.shared + start) + cells->at[r], kind,
						value_int((int64_t) values->at[r]), type, SCOPE_LOCAL);
}

CORE_FN void
check_floats(Thread thread, uint64_t limit, const Strip *values, uint32_t shown)
{
	uint32_t too_large = 0;

	FOR_STRIP_ROWS (r)
		too_large |= (uint32_t) passes_limit(bits_to_double(values->at[r]), bits_to_double(limit))
					 << r;
	if (too_large & values->valid & shown)
		raise_fault(thread.given->faults, FAULT_ROW);
}

CORE_FN void
clear_cells(Thread thread, uint32_t size)
{
	for (uint32_t p = 0; p < thread.given->n_planes; p++)
	{
		Plane plane = thread.given->planes[p];
		uint64_t *words = (uint64_t *) (thread.shared + plane.start);

		for (uint32_t i = thread.number; i < (plane.cell == CELL_SMALL ? size / 2 : size);
			 i += thread.n_threads)
			words[i] = merge_identity((Merge) plane.merge);
	}
}

/* Threads begin at different replicas, and so in different banks. */
CORE_FN uint64_t
merge_replicas(Thread thread, Plane plane, uint32_t size, uint32_t slot)
{
	const uint32_t *cells = thread.shared + plane.start;
	uint32_t replicas = 1u << thread.given->replica_bits;
	uint64_t total = merge_identity((Merge) plane.merge);

	for (uint32_t i = 0; i < replicas; i++)
	{
		uint32_t at = slot * replicas + ((slot + i) & (replicas - 1));

		total = merged(total, (Merge) plane.merge,
					   plane.cell == CELL_SMALL	   ? (uint64_t) (int32_t) cells[at]
					   : plane.cell == CELL_HALVES ? (uint64_t) cells[size + at] << 32 | cells[at]
												   : ((const uint64_t *) cells)[at]);
	}
	return total;
}

CORE_FN void
flush_cells(Thread thread, uint32_t size)
{
	const CompiledArguments *given = thread.given;

	for (uint32_t i = thread.number; i < given->n_planes * given->n_slots; i += thread.n_threads)
	{
		Plane plane = given->planes[i / given->n_slots];
		uint32_t slot = i % given->n_slots;
		uint64_t total = merge_replicas(thread, plane, size, slot);

		if (total != merge_identity((Merge) plane.merge))
			merge_number(table_word(given, slot, plane.word), (Merge) plane.merge, total,
						 SCOPE_GLOBAL);
	}
}

#endif /* CORE_COMPILED_CELLS_H */
