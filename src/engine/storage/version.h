/*
 * version.h
 *	  One state of a cached table. It never changes once published, and lives while anyone holds it.
 *
 * A refresh adds chunks for the pages that changed and keeps the others, in which those pages'
 * old rows are now dead. An eviction makes a copy that lacks one column.
 */
#ifndef ENGINE_STORAGE_VERSION_H
#define ENGINE_STORAGE_VERSION_H

#include "engine/storage/chunk.h"
#include "engine/storage/shared_dictionaries.h"

typedef struct Member
{
	Chunk *chunk;
	uint32_t live_rows;
	uint32_t live_pages;
	uint64_t sequence;	  /* of the load that added it */
	uint64_t newest_xid;  /* of its pages' */
	const uint64_t *dead; /* a bitmap of rows, in the version's block; or NULL if none is dead */
} Member;

typedef struct PageHome
{
	uint32_t member;
	uint32_t page; /* in its chunk */
} PageHome;

/* What a column was like when it was evicted. */
typedef struct Eviction
{
	uint64_t at_ms; /* 0 if it is in the cache */
	uint64_t bytes;
	uint64_t rows;
	Encoding encoding;
	uint32_t n_entries;
} Eviction;

typedef struct ColumnState
{
	_Atomic uint64_t queried_ms; /* or 0. This alone changes in a published version */
	Eviction eviction;
} ColumnState;

typedef struct Version
{
	_Atomic uint32_t references;
	TableKey key;
	Family family;
	uint32_t n_columns;
	ColumnKey *columns;
	ColumnState *states;
	uint64_t asked_ms;		   /* when it was first loaded, or a user last asked for that */
	Dictionary **dictionaries; /* NULL for a column without one */
	uint64_t chosen_for_rows;  /* the table's size when those were chosen, or 0 before */
	uint64_t first_entries;	   /* in all of them, after the load that chose them */
	uint64_t rows_dropped;	   /* by the refreshes since */

	uint32_t n_stamp_words;
	uint64_t *stamp;
	uint32_t n_blocks;
	uint64_t *held;	 /* a bitmap of blocks */
	PageHome *homes; /* of those held */

	uint32_t n_members;
	Member *members;
	Block *dead; /* or NULL */
	uint64_t rows;
	uint32_t pages;
	uint32_t pages_refused;
} Version;

/* A version with no pages yet. */
extern Version *version_create(TableKey key, const ColumnKey *columns, uint32_t n_columns);

/* Sizes an unpublished version for its pages and chunks. */
extern void version_reserve(Version *version, uint32_t n_blocks, uint32_t n_chunks);

/*
 * Adds those of the base's pages that are set in the bitmap, of the version's n_blocks. If there is
 * no memory to mask the others, their chunks' pages count as refused.
 */
extern void version_keep(Version *version, const Version *base, const uint64_t *kept, Work *work);

/* Then adds a chunk. The caller has checked that its pages are in range and new. */
extern void version_add(Version *version, Chunk *chunk, uint64_t sequence);

/* A copy in which the column is evicted. */
extern Version *version_without(const Version *version, uint32_t column);

/* For an unpublished version, none of whose chunks may have the column. */
extern void version_mark_evicted(Version *version, uint32_t column, uint64_t bytes, uint64_t rows);

/* Takes the times of the last queries from another version of the table, or NULL. */
extern void version_copy_uses(Version *version, const Version *from);

/* What evicting the column would free. */
extern uint64_t version_column_bytes(const Version *version, uint32_t column);

static inline bool
version_lacks(const Version *version, uint32_t column)
{
	return version->states[column].eviction.at_ms != 0;
}

/* The caller has waited for any kernel of its own that reads the version. */
extern void version_release(Version *version);

static inline bool
version_holds(const Version *version, uint64_t block)
{
	return block < version->n_blocks && bitmap_test(version->held, block);
}

/* Is this page of the member's chunk the one that the version holds? */
static inline bool
member_holds(const Version *version, const Member *member, uint32_t page)
{
	uint32_t block = member->chunk->pages[page].block;

	return version_holds(version, block) &&
		   version->members + version->homes[block].member == member;
}

/* Whether every block in the bitmap is among the first n_allowed of "allowed". */
extern bool blocks_within(const uint64_t *blocks, uint32_t n_blocks, const uint64_t *allowed,
						  uint32_t n_allowed);

extern uint64_t version_page_lsn(const Version *version, uint64_t block);

/* Sets the bits of the pages that REQUEST_LATER_PAGES asks for. */
extern void version_later_pages(const Version *version, uint64_t sequence, uint64_t xid,
								uint64_t *blocks);

/* The column's position, or -1. */
extern int version_find_column(const Version *version, const ColumnKey *column);

/* Fills a TableReply and the ColumnReply array after it. */
extern void version_describe(const Version *version, TableReply *reply);

#endif /* ENGINE_STORAGE_VERSION_H */
