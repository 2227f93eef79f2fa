/*
 * arena.h
 *	  Memory for values that row logic builds. Any number of threads may take from one arena.
 */
#ifndef CORE_BASE_ARENA_H
#define CORE_BASE_ARENA_H

#include "core/base/atomic.h"

/* "used" passes "size" when there was no room. The owner then tries again with a larger arena. */
typedef struct Arena
{
	uint8_t *bytes;
	uint64_t *used;
	uint64_t size;
} Arena;

/* Aligned to 8 bytes and padded to match; or NULL. */
CORE_FN uint8_t *
arena_take(const Arena *arena, uint64_t length)
{
	uint64_t padded = round_up(length, 8);
	uint64_t at = atomic_take(arena->used, padded);

	return at + padded <= arena->size ? arena->bytes + at : NULL;
}

#endif /* CORE_BASE_ARENA_H */
