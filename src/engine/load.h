/*
 * load.h
 *	  A job that builds a table's next version.
 */
#ifndef ENGINE_LOAD_H
#define ENGINE_LOAD_H

#include "engine/catalog.h"

typedef struct Load
{
	Ticket ticket;
	Version *base;	   /* what pages may be kept from; it may have none */
	uint64_t *offered; /* a bitmap of its blocks */
	Version *next;
	ChunkList added;
	uint64_t expected_rows;
	bool renewed; /* as in VersionReply */
} Load;

extern Load *load_open(const OpenRequest *request, const ColumnKey *columns);
extern void load_batch(Load *load, Reader *reader);

/* Publishes load->next, unless the job fails. */
extern void load_publish(Load *load, Reader *reader);
extern void load_close(Load *load);

#endif /* ENGINE_LOAD_H */
