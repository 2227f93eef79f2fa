/*
 * validity.h
 *	  Decides which of a version's pages still match the heap.
 */
#ifndef CACHE_PAGES_VALIDITY_H
#define CACHE_PAGES_VALIDITY_H

#include "cache/pages/visibility.h"
#include "cache/registry/client.h"
#include "cache/registry/registry.h"

/* A version that is pinned in the engine, and what it is good for. */
typedef struct PinnedVersion
{
	uint32 part; /* its place in a query's source; in a load, 0 */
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
	Missing missing;
	bool outdated; /* a VACUUM has run since it was loaded */
} PinnedVersion;

/* One table of a query's source. */
typedef struct SourcePart
{
	Relation rel;
	const AttrNumber *attnums; /* its own, for the source's columns */
	const CachedTable *table;
	PinnedVersion version;
} SourcePart;

/*
 * Each of these pins versions and finds their valid pages, or returns false with engine->error set.
 * The caller has locked the tables and taken its snapshot. The first opens a source whose columns
 * are those of "rel", which may be the parts' parent.
 */
extern bool versions_open_source(Engine *engine, Relation rel, const AttrNumber *attnums,
								 int n_columns, SourcePart *parts, int n_parts);
extern bool version_open_load(PinnedVersion *version, Engine *engine, Relation rel,
							  const CachedTable *table, const AttrNumber *attnums, int n_columns);

#endif /* CACHE_PAGES_VALIDITY_H */
