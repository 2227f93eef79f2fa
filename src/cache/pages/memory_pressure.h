/*
 * memory_pressure.h
 *	  The extension's side of a cache that is short of memory.
 */
#ifndef CACHE_PAGES_MEMORY_PRESSURE_H
#define CACHE_PAGES_MEMORY_PRESSURE_H

#include "cache/registry/client.h"
#include "cache/registry/registry.h"

/* Says what a load may evict. */
extern void room_claim(OpenRequest *request, const CachedTable *table);

/* Spares a load the reading of pages that the engine would refuse. */
typedef struct Room
{
	Engine *engine;
	BlockNumber n_unchecked;
	BlockNumber n_refused;
} Room;

extern bool room_admits(Room *room, BlockNumber n_pages);

/* Would more memory cache more of its pages? Then a query asks for a load, which may find some. */
extern bool room_is_wanted(const CachedTable *table);

#endif /* CACHE_PAGES_MEMORY_PRESSURE_H */
