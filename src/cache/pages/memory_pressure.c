/*
 * memory_pressure.c
 *	  The extension's side of a cache that is short of memory. The engine decides what is evicted.
 */
#include "postgres.h"

#include "cache/pages/memory_pressure.h"
#include "common/settings.h"

/* A column is cold after this many refresh intervals without a query: a minute, by default. */
#define COLD_INTERVALS 12
#define COLD_MS_WITHOUT_REFRESH 60000

/* Asking waits for the engine to finish its batch, so it is done once in several. */
#define PAGES_PER_CHECK 16384

void
room_claim(OpenRequest *request, const CachedTable *table)
{
	request->asked = table->urgent;
	request->cold_ms = gpu_refresh_interval == 0
						   ? COLD_MS_WITHOUT_REFRESH
						   : Min((int64) COLD_INTERVALS * gpu_refresh_interval, PG_INT32_MAX);
}

bool
room_admits(Room *room, BlockNumber n_pages)
{
	bool full = room->n_refused > 0;

	room->n_unchecked += n_pages;
	if (!full && room->n_unchecked >= PAGES_PER_CHECK)
	{
		const uint64 *reply = engine_call(room->engine, REQUEST_IS_FULL, NULL, 0);

		full = reply == NULL || *reply;
		room->n_unchecked = 0;
	}
	if (full)
		room->n_refused += n_pages;
	return !full;
}

bool
room_is_wanted(const CachedTable *table)
{
	return table->last.refused_pages > table->last.oversized_pages;
}
