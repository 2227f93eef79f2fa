/*
 * base.h
 *	  The version that a load starts from, and which of its pages the next can keep.
 */
#ifndef CACHE_WORKERS_BASE_H
#define CACHE_WORKERS_BASE_H

#include "cache/pages/validity.h"

typedef struct Base
{
	VersionReply reply; /* n_held are those that the engine would keep */
	Stamp *stamp;		/* or NULL */
	Oid root;			/* of the table's tree of partitions */

	/* For the next version: */
	XLogRecPtr position; /* read before any of its pages is looked at */
	BlockNumber n_blocks;
	uint64 *kept;
	BlockNumber n_kept;
} Base;

/* Opens a load in the engine. It raises an error if it cannot. */
extern Base base_open(Engine *engine, Relation rel, const CachedTable *table,
					  const AttrNumber *attnums, int n_columns);

#endif /* CACHE_WORKERS_BASE_H */
