/*
 * current_versions.h
 *	  The current version of each cached table.
 */
#ifndef ENGINE_STORAGE_CURRENT_VERSIONS_H
#define ENGINE_STORAGE_CURRENT_VERSIONS_H

#include <sys/queue.h>

#include "engine/storage/version.h"

/* A load's right to publish, which an eviction of its table takes away. */
typedef struct Ticket
{
	LIST_ENTRY(Ticket) link;
	TableKey key;
	bool revoked;
} Ticket;

/* Matches on database and relid. The caller releases the version. NULL if there is none. */
extern Version *versions_find(TableKey key);
extern void versions_evict(TableKey key);

extern void ticket_issue(Ticket *ticket, TableKey key);
extern void ticket_return(Ticket *ticket);

/* Takes its own reference. False if the ticket was revoked. */
extern bool versions_publish(const Ticket *ticket, Version *version);

/*
 * The versions of all tables that no other ticket is loading. The caller releases them and frees
 * the array.
 */
extern Version **versions_list(const Ticket *ticket, size_t *count);

/* Takes its own reference. Does nothing if the old version is no longer among those. */
extern void versions_replace(const Ticket *ticket, Version *old, Version *version);

#endif /* ENGINE_STORAGE_CURRENT_VERSIONS_H */
