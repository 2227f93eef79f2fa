/*
 * chunk.h
 *	  One batch's rows on the device. A chunk never changes, and versions of a table share it.
 */
#ifndef ENGINE_STORAGE_CHUNK_H
#define ENGINE_STORAGE_CHUNK_H

#include "engine/storage/encode.h"

typedef struct ChunkPage
{
	uint64_t lsn;
	uint64_t newest_xid;
	uint32_t block;
	uint32_t first_row;
} ChunkPage;

typedef struct Chunk
{
	_Atomic uint32_t references;
	uint32_t n_rows;
	uint32_t n_pages;
	uint32_t n_columns;
	ChunkPage *pages; /* and one more, whose first_row is n_rows */
	size_t bytes;
	double fullness; /* batch_fullness(), which encoding does not lessen */
	bool is_piece;	 /* as its batch was */
	bool on_device;
	StoredColumn columns[];
} Chunk;

/*
 * A chunk of one query's, which must be released before that job's memory. NULL, and the job fails,
 * if there is no room.
 */
extern Chunk *chunk_create(const Batch *batch, Dictionary *const *dictionaries, Work *owner);

/* A chunk for the cache is made on the host, and then moved there, unless there is no room. */
extern Chunk *chunk_encode(const Batch *batch, Dictionary *const *dictionaries);
extern bool chunk_move_to_cache(Chunk *chunk);

/* A chunk that shares all the columns of one in the cache, but one. */
extern Chunk *chunk_without(const Chunk *chunk, uint32_t column);
extern void chunk_release(Chunk *chunk);

typedef struct ChunkList
{
	Chunk **chunks;
	uint32_t count;
} ChunkList;

extern void chunk_list_append(ChunkList *list, Chunk *chunk);
extern void chunk_list_release(ChunkList *list);

static inline uint32_t
chunk_page_rows(const Chunk *chunk, uint32_t page)
{
	return chunk->pages[page + 1].first_row - chunk->pages[page].first_row;
}

#endif /* ENGINE_STORAGE_CHUNK_H */
