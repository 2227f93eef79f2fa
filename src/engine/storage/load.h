/*
 * load.h
 *	  A job that builds a table's next version.
 */
#ifndef ENGINE_STORAGE_LOAD_H
#define ENGINE_STORAGE_LOAD_H

#include "engine/storage/current_versions.h"

typedef struct Load
{
	LIST_ENTRY(Load) link;	 /* among those that are shared */
	_Atomic uint64_t number; /* under which it is shared, or 0 */
	uint32_t n_connections;

	pthread_mutex_t lock; /* for all below, once it is shared */
	Work *work;			  /* of the connection that has the lock */
	bool published;
	Ticket ticket;
	Version *base;	   /* what pages may be kept from; it may have none */
	uint64_t *offered; /* a bitmap of its blocks */
	Version *next;
	ChunkList added;
	uint64_t expected_rows;
	bool renewed; /* these two as in VersionReply */
	bool untidy;
	bool extends; /* the base is the table's current version */
	bool asked;	  /* these two as in OpenRequest */
	uint32_t cold_ms;
	_Atomic bool full; /* it has refused pages, and takes no more */
} Load;

extern Load *load_open(Work *work, const OpenRequest *request, const ColumnKey *columns);

/*
 * Lets other connections attach to the load, each of which must close it. NULL if there is none
 * such.
 */
extern void load_share(Load *load, uint64_t number);
extern Load *load_attach(uint64_t number);

extern void load_batch(Load *load, Reader *reader);

/* As REQUEST_ROOM. The bytes add up to no more than the memory limit. */
extern int64_t load_room_after(Load *load, Work *work, const uint64_t *bytes);

/* The first fails the job, and returns false, if the load has been published. Unlock it anyway. */
extern bool load_lock(Load *load, Work *work);
extern void load_unlock(Load *load);

/* Tells load->next of the queries that have come since it was begun. */
extern void load_note_uses(Load *load);

/* Publishes load->next, unless the job fails. */
extern void load_publish(Load *load, Reader *reader);
extern void load_close(Load *load);

#endif /* ENGINE_STORAGE_LOAD_H */
