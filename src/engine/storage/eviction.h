/*
 * eviction.h
 *	  Making room for a load, at the cost of the columns that queries have used least recently.
 */
#ifndef ENGINE_STORAGE_EVICTION_H
#define ENGINE_STORAGE_EVICTION_H

#include "engine/storage/load.h"

/*
 * Before load->next has a base: leaves out the columns that were evicted from the current version,
 * but for those that are wanted and have room. The current version may be NULL.
 */
extern void eviction_plan(Load *load, const Version *current);

/* The room left, or lacking, if all that may go did, and each column gained so many bytes. */
extern int64_t eviction_room_after(Load *load, const uint64_t *bytes);

/* Evicts until the chunk fits, or nothing more may go. If true, the caller encodes it again. */
extern bool eviction_make_room(Load *load, const Chunk *chunk);

#endif /* ENGINE_STORAGE_EVICTION_H */
