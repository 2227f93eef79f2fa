/*
 * query_job.h
 *	  What a query's job shares with the opening of its sources.
 */
#ifndef CACHE_SCAN_QUERY_JOB_H
#define CACHE_SCAN_QUERY_JOB_H

#include "cache/pages/batch.h"
#include "cache/pages/validity.h"
#include "cache/scan/cache.h"

#define HINT_REFRESH "See gpu.cached_tables, and use gpu.refresh to wait for a load."
#define HINT_MEMORY "Raise pg_gpu.memory_limit, or cache less."

/* What RUN needs of a source. */
typedef struct OpenSource
{
	SourcePart *parts; /* their relations may have been closed */
	int n_parts;
	Demand *demand; /* NULL if it has no heap pages */
} OpenSource;

struct CacheJob
{
	MemoryContext context;
	Engine *engine;		/* NULL until a source needs it */
	XLogRecPtr wal_end; /* of the changes that its snapshot may see */
	List *sources;		/* of OpenSource */
};

/* Gives the engine's error as a refusal that outlives the job, and returns false. */
extern bool job_refuse_for_engine(const CacheJob *job, Refusal *refusal);

/* After a source's batches: false, with the reason, unless the engine has them all. */
extern bool job_took_rows(const CacheJob *job, BatchResult result, Refusal *refusal);

#endif /* CACHE_SCAN_QUERY_JOB_H */
