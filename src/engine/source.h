/*
 * source.h
 *	  The rows that one query reads: pages of a pinned version, and the batches that it sent.
 */
#ifndef ENGINE_SOURCE_H
#define ENGINE_SOURCE_H

#include "engine/stage.h"
#include "engine/version.h"

typedef struct Source
{
	Version *version; /* with no pages, if the query reads batches alone */
	uint32_t n_columns;
	ColumnKey *columns;
	int *positions; /* of those in the version */
	Dictionary **dictionaries;
	DictionaryImage **images;
	ChunkList batches;
} Source;

/* NULL if the job fails. */
extern Source *source_open(Work *work, const OpenRequest *request, const ColumnKey *columns);
extern void source_add_batch(Source *source, Reader *reader);

/* Called once, with the bitmap of the pages to take from the version. */
extern Stage source_stage(Source *source, Work *work, const uint64_t *blocks, uint32_t n_blocks);

/* The caller has waited for the job's kernels. */
extern void source_close(Source *source);

#endif /* ENGINE_SOURCE_H */
