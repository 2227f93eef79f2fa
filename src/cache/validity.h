/*
 * validity.h
 *	  Decides which of a version's pages still match the heap.
 */
#ifndef CACHE_VALIDITY_H
#define CACHE_VALIDITY_H

#include "cache/client.h"
#include "cache/registry.h"
#include "cache/visibility.h"

/* A version that is pinned in the engine, and what it is good for. */
typedef struct Version
{
	uint32 part; /* its place in a job over partitions, else 0 */
	Oid root;	 /* in a load, of the table's tree of partitions */
	DeviceKind device;
	int threads;
	Visibility now;

	/*
	 * Of now.n_blocks: the all-visible pages that it holds as they are now. A query makes these out
	 * of now.pages, in place, and both may be NULL if every page is valid.
	 */
	uint32 *valid;
	BlockNumber n_valid;
	BlockNumber n_offered; /* the pages that it holds; in a load, that the engine would keep */
	bool outdated;		   /* a VACUUM has run since it was loaded */
} Version;

extern bool version_open(Version *version, Engine *engine, Relation rel, const CachedTable *table,
						 OpenMode mode, const AttrNumber *attnums, int n_columns);
extern bool version_validate(Version *version, Engine *engine, Relation rel,
							 const CachedTable *table, const VersionReply *reply);

#endif /* CACHE_VALIDITY_H */
