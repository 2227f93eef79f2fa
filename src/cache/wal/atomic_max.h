/*
 * atomic_max.h
 *	  A shared number that several processes raise.
 */
#ifndef CACHE_WAL_ATOMIC_MAX_H
#define CACHE_WAL_ATOMIC_MAX_H

#include "port/atomics.h"

/* Returns what it was. If this raises it, that is a full barrier. */
static inline uint64
atomic_raise(pg_atomic_uint64 *number, uint64 least)
{
	uint64 old = pg_atomic_read_u64(number);

	while (old < least && !pg_atomic_compare_exchange_u64(number, &old, least))
		continue;
	return old;
}

#endif /* CACHE_WAL_ATOMIC_MAX_H */
