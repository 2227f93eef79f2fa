/*
 * prelude.h
 *	  What comes before the text of every compiled kernel. The engine has it as a string, with the
 *	  headers that it includes.
 *
 * A text calls the strip evaluator's own routines with constant instructions, and the compiler
 * leaves only their arithmetic. The text defines run_strip() and has_usual_columns(), and ends with
 * DEFINE_KERNEL.
 */
#ifndef CORE_COMPILED_PRELUDE_H
#define CORE_COMPILED_PRELUDE_H

#include "core/compiled/cells.h"
#include "core/eval/ranges.h"

/* "usual" is a constant: whether the tile's columns are stored as the text expects. */
CORE_FN void run_strip(Thread thread, const Tile *tile, uint32_t strip, bool usual);
CORE_FN bool has_usual_columns(const ColumnView *columns);

CORE_FN bool
is_stored_as(const ColumnView *column, uint32_t width, Layout layout)
{
	return (column->width == width) & (column->layout == layout);
}

/*
 * With a constant width no load waits behind a branch, so all of a strip's are under way at once.
 */
CORE_FN ColumnView
known_column(const ColumnView *column, bool usual, uint32_t width, Layout layout, bool nullable)
{
	ColumnView known = *column;

	known.width = usual ? width : known.width;
	known.layout = usual ? (uint16_t) layout : known.layout;
	known.valid = nullable ? known.valid : NULL;
	return known;
}

/* Lets the compiler compute in 32 bits. */
#define NARROW_STRIP(strip, type) \
	FOR_STRIP_ROWS (r)            \
	(strip).at[r] = (uint64_t) (type) (strip).at[r]

CORE_FN uint32_t
passes_range(const ColumnView *column, Row first, uint64_t least, uint64_t greatest)
{
	RangeTest test = {0, (int64_t) least, (int64_t) greatest};

	return strip_in_range(column, first.index, test);
}

/* "operand" is the instruction's column, or what it takes from the stack. */
CORE_FN void
apply(Strip *top, uint64_t *tests, uint8_t opcode, uint8_t kind, uint16_t detail, uint32_t number,
	  uint64_t constant, Strip operand)
{
	StripInstruction instruction = {opcode, kind, detail, number, {constant}};

	strip_use_constant(&instruction, &operand);
	strip_apply(&instruction, top, &operand, tests);
}

CORE_FN void
keep_rows(Thread thread, const Tile *tile, uint32_t strip, uint32_t shown)
{
	((uint8_t *) thread.given->kept)[tile->first_id / STRIP_ROWS + strip] = (uint8_t) shown;
}

/* Runs the tiles from "first" that are in its chunk and before "end", and returns the next. */
CORE_FN uint32_t
run_in_chunk(Thread thread, uint32_t first, uint32_t end)
{
	const RowSource *source = &thread.given->source;
	uint32_t chunk = chunk_of_tile(source, first);
	uint32_t strip = thread.number % TILE_STRIPS;
	bool usual = has_usual_columns(chunk_tile(source, chunk, first).columns);

	if (chunk + 1 < source->n_chunks)
		end = CORE_MIN(end, source->chunks[chunk + 1].first_tile);
	CORE_NO_UNROLL
	for (uint32_t t = first; t < end; t++)
	{
		Tile tile = chunk_tile(source, chunk, t);

		if (usual)
			run_strip(thread, &tile, strip, true);
		else
			run_strip(thread, &tile, strip, false);
	}
	return end;
}

CORE_FN void
run_tiles(Thread thread)
{
	uint32_t n_tiles = thread.given->source.n_tiles;
	uint32_t n_teams = thread.n_blocks * (thread.n_threads / TILE_STRIPS);
	uint32_t team = thread.number / TILE_STRIPS * thread.n_blocks + thread.block;
	uint32_t length = (n_tiles - 1) / (n_teams * TEAM_TURNS) + 1;

	for (uint32_t first = team * length; first < n_tiles; first += n_teams * length)
		for (uint32_t t = first, end = CORE_MIN(first + length, n_tiles); t < end;)
			t = run_in_chunk(thread, t, end);
}

/* "size" is that of a plane, or 0 for a filter. On the host, a call runs one block. */
#ifdef __CUDACC__
#define DEFINE_KERNEL(threads, size)                                                   \
	extern "C" __global__ void __launch_bounds__(threads)                              \
		kernel(const __grid_constant__ CompiledArguments given)                        \
	{                                                                                  \
		extern __shared__ uint64_t shared[];                                           \
		Thread thread = {                                                              \
			&given, (uint32_t *) shared, threadIdx.x, threads, blockIdx.x, gridDim.x}; \
                                                                                       \
		clear_cells(thread, size);                                                     \
		__syncthreads();                                                               \
		run_tiles(thread);                                                             \
		__syncthreads();                                                               \
		flush_cells(thread, size);                                                     \
	}
#else
#define DEFINE_KERNEL(threads, size)                                              \
	void kernel(const CompiledArguments *given, uint32_t *shared, uint32_t block, \
				uint32_t n_blocks)                                                \
	{                                                                             \
		Thread thread = {given, shared, 0, threads, block, n_blocks};             \
                                                                                  \
		for (thread.number = 0; thread.number < (threads); thread.number++)       \
			clear_cells(thread, size);                                            \
		for (thread.number = 0; thread.number < (threads); thread.number++)       \
			run_tiles(thread);                                                    \
		for (thread.number = 0; thread.number < (threads); thread.number++)       \
			flush_cells(thread, size);                                            \
	}
#endif

#endif /* CORE_COMPILED_PRELUDE_H */
