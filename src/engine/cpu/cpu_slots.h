/*
 * cpu_slots.h
 *	  The groups and the measures of a vector of rows.
 */
#ifndef ENGINE_CPU_CPU_SLOTS_H
#define ENGINE_CPU_CPU_SLOTS_H

#include "core/kernels/group.h"
#include "engine/cpu/cpu_vector.h"

typedef struct GroupedRows
{
	VectorStack stack;
	const Grouping *grouping;
	VectorRows rows;
	uint32_t slots[VECTOR_ROWS]; /* NO_SLOT for a row that is not kept */
	uint16_t picks[VECTOR_ROWS];
} GroupedRows;

/*
 * Takes the tile's vector at row i, given the tile's bitmap of kept rows. False if it has none, or
 * the table of keys is full.
 */
extern bool find_slots(GroupedRows *grouped, const Tile *tile, uint32_t i, const uint64_t *kept);

/* The values of a measure of integers or floats. They last until the next call. */
extern const Vector *find_values(GroupedRows *grouped, uint32_t measure);

#endif /* ENGINE_CPU_CPU_SLOTS_H */
