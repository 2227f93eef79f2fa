/*
 * eviction.h
 *	  Making room for a load, at the cost of the columns that queries have used least recently.
 */
#ifndef ENGINE_EVICTION_H
#define ENGINE_EVICTION_H

#include "engine/load.h"

/*
 * Before load->next has a base: leaves out the columns that were evicted from the current version,
 * but for those that are wanted and have room. The current version may be NULL.
 */
extern void eviction_plan(Load *load, const Version *current);

/* Evicts until the chunk fits, or nothing more may go. If true, the caller encodes it again. */
extern bool eviction_make_room(Load *load, const Chunk *chunk);

#endif /* ENGINE_EVICTION_H */
