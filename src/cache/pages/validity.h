/*
 * validity.h
 *	  Decides which of a version's pages a query may take from the cache.
 */
#ifndef CACHE_PAGES_VALIDITY_H
#define CACHE_PAGES_VALIDITY_H

#include "cache/pages/stamp.h"
#include "cache/registry/client.h"
#include "cache/registry/registry.h"

/* A version that is pinned in the engine, and what it is good for. */
typedef struct PinnedVersion
{
	DeviceKind device;
	BlockNumber n_blocks; /* of the table, as read after the snapshot was taken */
	uint64 *valid;		  /* of those, the pages that it serves; may be NULL if that is all */
	BlockNumber n_valid;
	BlockNumber n_held;
	Missing missing;
} PinnedVersion;

/* One table of a query's source. */
typedef struct SourcePart
{
	Relation rel;
	const AttrNumber *attnums; /* its own, for the source's columns */
	const CachedTable *table;
	PinnedVersion version; /* the caller sets n_blocks */
} SourcePart;

/*
 * Opens a source whose columns are those of "rel", which may be the parts' parent. It pins their
 * versions and finds the valid pages, or returns false with engine->error set. The caller has
 * locked the tables, taken the snapshot, and then followed the WAL to wal_visible_end(). NULL
 * stands for a snapshot that is later than any load.
 */
extern bool versions_open_source(Engine *engine, Relation rel, const AttrNumber *attnums,
								 int n_columns, SourcePart *parts, int n_parts, Snapshot snapshot);

/* NULL if it has none, or if it may be of a dropped table with the same OID. */
extern const Stamp *version_stamp(const VersionReply *reply, const CachedTable *table);

/* Those of the table's first n_blocks that it holds. */
extern uint64 *version_pages(const VersionReply *reply, BlockNumber n_blocks);

#endif /* CACHE_PAGES_VALIDITY_H */
