/*
 * source.h
 *	  The rows that one query reads: pages of pinned versions, and the batches that it sent.
 */
#ifndef ENGINE_STORAGE_SOURCE_H
#define ENGINE_STORAGE_SOURCE_H

#include "engine/runtime/reader.h"
#include "engine/storage/ordering.h"
#include "engine/storage/version.h"

/* A table, or one partition of it. */
typedef struct Part
{
	Version *version; /* with no pages, if anything is missing */
	Missing missing;
	int *positions;			  /* of the query's columns in the version */
	DictionaryImage **images; /* of its dictionaries, where those are not the source's */
	const uint64_t *blocks; /* the pages to take, within the RUN request; or the version's "held" */
	uint32_t n_blocks;
} Part;

typedef struct Source
{
	uint32_t n_parts;
	Part *parts;
	uint32_t n_columns;
	ColumnKey *columns;
	Dictionary **dictionaries; /* of the batches, and of most cached rows */
	DictionaryImage **images;
	PinnedOrder *orders;
	bool is_use; /* of its columns, as eviction counts those */
	ChunkList batches;
	bool *hollow;			 /* for each column: some batch lacks its bytes */
	uint32_t longest_string; /* of all its rows, once it is scanned */
} Source;

/* Reads whatever follows the columns in the request. NULL if the job fails. */
extern Source *source_open(Reader *reader, const OpenRequest *request, const ColumnKey *columns);
extern void source_add_batch(Source *source, Reader *reader);

/* Reads each part's RunRequest and bitmap. False if the job fails. */
extern bool source_choose_pages(Source *source, Reader *reader);

/* With those of pages that the query does not take. */
extern uint64_t source_count_rows(const Source *source);

/* The caller has waited for the job's kernels. */
extern void source_close(Source *source);

#endif /* ENGINE_STORAGE_SOURCE_H */
