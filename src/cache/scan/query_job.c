/*
 * query_job.c
 *	  One query's conversation with the engine: any number of sources, on one connection.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "cache/scan/query_job.h"
#include "cache/wal/positions.h"

/* A query places this many of a column's new strings in about a tenth of a second. */
#define MOST_UNRANKED 32768

CacheJob *
cache_job_create(void)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu job", ALLOCSET_DEFAULT_SIZES);
	CacheJob *job = MemoryContextAllocZero(context, sizeof(CacheJob));

	job->context = context;
	job->wal_end = wal_visible_end();
	return job;
}

bool
job_refuse_for_engine(const CacheJob *job, Refusal *refusal)
{
	const Engine *engine = job->engine;
	const char *reason = MemoryContextStrdup(MemoryContextGetParent(job->context), engine->error);

	switch (engine->status)
	{
		case STATUS_NOT_CACHED:
			return refuse(refusal, reason, HINT_REFRESH);
		case STATUS_NO_MEMORY:
			return refuse(refusal, reason, HINT_MEMORY);
		case STATUS_DEVICE_ERROR:
			return refuse(refusal, reason, "See the server log.");
		default:
			return refuse(refusal, reason, NULL);
	}
}

bool
job_took_rows(const CacheJob *job, BatchResult result, Refusal *refusal)
{
	if (job->engine->error != NULL)
		return job_refuse_for_engine(job, refusal);
	switch (result)
	{
		case BATCH_TOO_LARGE:
			return refuse(refusal, "a row is too large to send to the engine", NULL);
		case BATCH_NO_ROOM:
			return refuse(refusal, "a row is too large for the engine's memory", HINT_MEMORY);
		case BATCH_TOO_COSTLY:
			return refuse(refusal,
						  "changed pages hold such long values that the ordinary plan costs less",
						  HINT_REFRESH);
		default:
			return true;
	}
}

const EntriesReply *
cache_job_entries(CacheJob *job, int source, int column, uint32 first, Refusal *refusal)
{
	EntriesRequest request = {.source = source, .column = column, .first = first};
	struct iovec part = message_part(&request, sizeof(request));
	const EntriesReply *entries = engine_call(job->engine, REQUEST_ENTRIES, &part, 1);

	if (entries == NULL)
		job_refuse_for_engine(job, refusal);
	return entries;
}

bool
cache_job_rank(CacheJob *job, const RankedSource *column, Refusal *refusal)
{
	OrderReply order;
	uint32 n_placed = 0;

	if (!placing_begin(job->engine, column, &order) ||
		(order.total > order.n_ranked && order.total - order.n_ranked <= MOST_UNRANKED &&
		 !placing_add(job->engine, column, order, MOST_UNRANKED, false, &n_placed)))
		return job_refuse_for_engine(job, refusal);
	return order.n_ranked + n_placed == order.total ||
		   refuse(refusal, "too many of a column's strings are not ranked yet", HINT_REFRESH);
}

static void
add_piece(StringInfo pieces, const void *data, size_t length)
{
	struct iovec piece = message_part(data, length);

	appendBinaryStringInfo(pieces, (const char *) &piece, sizeof(piece));
}

static void
add_chosen_pages(StringInfo pieces, const PinnedVersion *version)
{
	RunRequest *request = palloc(sizeof(RunRequest));

	request->takes_all = version->n_valid == version->n_held;
	request->n_blocks = request->takes_all ? 0 : version->n_blocks;
	add_piece(pieces, request, sizeof(RunRequest));
	add_piece(pieces, version->valid, bitmap_bytes(request->n_blocks));
}

RowsReply *
cache_job_run(CacheJob *job, QueryBuilder *query, bool timed, Refusal *refusal)
{
	QueryView view = query_view(query);
	struct iovec message[QUERY_PIECES];
	StringInfoData pieces;
	ListCell *cell;

	initStringInfo(&pieces);
	foreach (cell, job->sources)
	{
		const OpenSource *source = lfirst(cell);

		if (source->demand != NULL && !demand_covers(source->demand, &view))
			elog(ERROR, "a query needs more of a column than the one that opened its source");
		for (int p = 0; p < source->n_parts; p++)
			add_chosen_pages(&pieces, &source->parts[p].version);
	}
	query_finish(query, timed, message);
	appendBinaryStringInfo(&pieces, (const char *) message, sizeof(message));

	RowsReply *rows = engine_call(job->engine, REQUEST_RUN, (struct iovec *) pieces.data,
								  pieces.len / (int) sizeof(struct iovec));

	if (rows == NULL)
		job_refuse_for_engine(job, refusal);
	return rows;
}

uint32
cache_job_traps(const CacheJob *job)
{
	return job->engine->status == STATUS_TRAPPED ? strtoul(job->engine->error, NULL, 10) : 0;
}

bool
cache_job_passed_limit(const CacheJob *job)
{
	return job->engine->status == STATUS_UNSUPPORTED;
}

RowsReply *
cache_job_fetch(CacheJob *job)
{
	RowsReply *rows = engine_fetch(job->engine);

	if (rows == NULL)
		engine_raise(job->engine);
	return rows;
}

const OperatorReport *
cache_job_report(CacheJob *job)
{
	return engine_call(job->engine, REQUEST_REPORT, NULL, 0);
}

void
cache_job_close(CacheJob *job)
{
	if (job->engine != NULL)
		engine_release(job->engine);
	MemoryContextDelete(job->context);
}
