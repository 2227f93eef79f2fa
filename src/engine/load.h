/*
 * load.h
 *	  A job that builds a table's next version.
 */
#ifndef ENGINE_LOAD_H
#define ENGINE_LOAD_H

#include "engine/catalog.h"

typedef struct Load
{
	Work *work;
	Ticket ticket;
	Version *base;	   /* what pages may be kept from; it may have none */
	uint64_t *offered; /* a bitmap of its blocks */
	Version *next;
	ChunkList added;
	uint64_t expected_rows;
	bool renewed; /* as in VersionReply */
	bool extends; /* the base is the table's current version */
	bool asked;	  /* these two as in OpenRequest */
	uint32_t cold_ms;
	bool full; /* it has refused pages, and takes no more */
} Load;

extern Load *load_open(Work *work, const OpenRequest *request, const ColumnKey *columns);
extern void load_batch(Load *load, Reader *reader);

/* Tells load->next of the queries that have come since it was begun. */
extern void load_note_uses(Load *load);

/* Publishes load->next, unless the job fails. */
extern void load_publish(Load *load, Reader *reader);
extern void load_close(Load *load);

#endif /* ENGINE_LOAD_H */
