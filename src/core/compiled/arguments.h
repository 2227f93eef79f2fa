/*
 * arguments.h
 *	  What a compiled kernel is told at each launch. The rest is in its text.
 */
#ifndef CORE_COMPILED_ARGUMENTS_H
#define CORE_COMPILED_ARGUMENTS_H

#include "core/eval/column.h"

#define MAX_CONSTANTS 128
#define MAX_PLANES 64

/* A team of TILE_STRIPS threads takes so many runs of tiles, in case only some parts have work. */
#define TEAM_TURNS 4

/* How a block keeps one word of the groups. Shared memory adds only 32 bits in one step. */
typedef enum CellKind
{
	CELL_SMALL,	 /* a signed 32-bit sum, which sends its carry to the table if it wraps */
	CELL_HALVES, /* a 64-bit sum, with the high halves after all the low ones */
	CELL_WHOLE	 /* the word itself */
} CellKind;

/* A word's cells: one for each line and replica. A line is a slot, or the spare one after them. */
typedef struct Plane
{
	uint32_t start; /* in 32-bit units of shared memory, and even */
	uint16_t word;
	uint8_t cell;  /* CellKind */
	uint8_t merge; /* Merge */
} Plane;

typedef struct CompiledArguments
{
	RowSource source;
	uint64_t *kept; /* by id: a filter's result, or NULL or the rows that a grouping takes */
	uint32_t *faults;

	/* Of a grouping. */
	const uint32_t *slots; /* by id, if they have been found */
	uint64_t *table;
	uint32_t n_slots;
	uint32_t n_words;
	uint32_t replica_bits;
	uint32_t n_planes;
	Plane planes[MAX_PLANES];

	/* So that a query with other values has the same text. */
	uint64_t constants[MAX_CONSTANTS];
} CompiledArguments;

#endif /* CORE_COMPILED_ARGUMENTS_H */
