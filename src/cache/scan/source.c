/*
 * source.c
 *	  Opening one source of a query's job: a table, or some partitions of one.
 *
 * One request pins the versions of all its parts, and each is then validated. A partition that the
 * cache cannot serve, for whatever reason, is one whose pages have all changed. A plain table is a
 * source of one part, and if the cache cannot serve that, the ordinary plan runs.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "cache/pages/heap_rows.h"
#include "cache/pages/memory_pressure.h"
#include "cache/pages/pace.h"
#include "cache/registry/partitions.h"
#include "cache/scan/estimate.h"
#include "cache/scan/query_job.h"
#include "cache/wal/follow.h"
#include "common/compat.h"
#include "common/settings.h"

/* So much WAL is read in about the time that a changed page is read and sent. */
#define WAL_BYTES_PER_PAGE 16384
#define FEW_WAL_PAGES 16

/* A table whose rows the source has. */
typedef struct Member
{
	Relation rel;
	AttrNumber *attnums;	/* its own, for the source's columns */
	PinnedVersion *version; /* of its part; if it has none, one that serves no page */
	bool lacks_column;		/* it is not registered there, or not in the engine */
} Member;

typedef struct Opening
{
	CacheJob *job;
	CacheSource *wanted;
	OpenSource *source;
	Member *members;
	int n_members;
} Opening;

static bool
is_plain(const CacheSource *source)
{
	return source->rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE;
}

static bool
is_worthwhile(const CacheSource *source, Refusal *refusal)
{
	double allowed = heap_pages_allowed(source);

	if (allowed < 0)
		return refuse(refusal, "so few pages cost less to read in PostgreSQL", NULL);
	if (source->heap_pages > allowed)
		return refuse(refusal, "so many pages have changed that the ordinary plan costs less",
					  HINT_REFRESH);
	return true;
}

static bool
plain_table_can_serve(const CacheSource *source, CachedTable *table, Refusal *refusal)
{
	Oid relid = RelationGetRelid(source->rel);

	if (!find_cached_table(relid, table))
		return refuse(refusal, "the table is not cached", "Use gpu.cache.");
	if (!table_is_loaded(table, source->rel))
	{
		registry_request_refresh(relid);
		return refuse(refusal, "the table is not loaded yet", HINT_REFRESH);
	}
	return true;
}

static bool
partition_is_part(const CacheSource *source, Oid root, Member *member, CachedTable *table)
{
	if (!find_cached_table(RelationGetRelid(member->rel), table))
		return false;

	/* If it does not register a column, no load would let it serve the query. */
	for (int c = 0; c < source->n_columns; c++)
		member->lacks_column |=
			!columns_contain(&table->columns, (AttrNumber) abs(member->attnums[c]));
	if (member->lacks_column)
		return false;
	if (partition_can_serve(table, member->rel, root))
		return true;
	registry_request_refresh(RelationGetRelid(member->rel));
	return false;
}

/* Opens each table, and makes parts of those that the cache can serve. */
static bool
open_members(Opening *opening, Refusal *refusal)
{
	const CacheSource *wanted = opening->wanted;
	OpenSource *source = opening->source;
	Oid root = is_plain(wanted) ? InvalidOid : partition_family(wanted->rel);
	CachedTable *table = NULL;
	ListCell *cell;

	foreach (cell, wanted->relids)
	{
		Member *member = &opening->members[opening->n_members++];

		CHECK_FOR_INTERRUPTS();
		member->rel = table_open(lfirst_oid(cell), AccessShareLock);
		member->attnums = palloc(wanted->n_columns * sizeof(AttrNumber));
		for (int c = 0; c < wanted->n_columns; c++)
			member->attnums[c] =
				partition_same_column(wanted->rel, wanted->attnums[c], member->rel);

		if (table == NULL)
			table = palloc(sizeof(CachedTable));
		if (is_plain(wanted) && !plain_table_can_serve(wanted, table, refusal))
			return false;
		if (is_plain(wanted) || partition_is_part(wanted, root, member, table))
		{
			SourcePart *part = &source->parts[source->n_parts++];

			*part = (SourcePart){.rel = member->rel, .attnums = member->attnums, .table = table};
			member->version = &part->version;
			table = NULL;
		}
		else
			member->version = palloc0(sizeof(PinnedVersion));
		member->version->n_blocks = RelationGetNumberOfBlocks(member->rel);
	}
	return source->n_parts > 0 || gpu_offload != OFFLOAD_AUTO ||
		   refuse(refusal, "no partition that the query reads is loaded", HINT_REFRESH);
}

/* Spares a query the WAL and the round trip, if the answer is plain without them. */
static bool
may_be_worthwhile(const Opening *opening, Refusal *refusal)
{
	CacheSource guess = *opening->wanted;
	const OpenSource *source = opening->source;

	guess.cached_pages = guess.heap_pages = 0;
	for (const SourcePart *part = source->parts; part < source->parts + source->n_parts; part++)
	{
		pace_note_query(part->table, part->version.n_blocks);
		if (room_is_wanted(part->table))
			registry_request_refresh(part->table->id.relid);
		guess.cached_pages += pages_unchanged(part->table, part->version.n_blocks);
	}
	for (int m = 0; m < opening->n_members; m++)
		guess.heap_pages += opening->members[m].version->n_blocks;
	guess.heap_pages -= guess.cached_pages;
	if (!is_worthwhile(&guess, refusal))
		return false;

	uint64 wal_pages = follow_lag(opening->job->wal_end) / WAL_BYTES_PER_PAGE;

	return gpu_offload != OFFLOAD_AUTO || wal_pages <= FEW_WAL_PAGES ||
		   (double) (guess.heap_pages + wal_pages) <= heap_pages_allowed(&guess) ||
		   refuse(refusal, "so much WAL is still to be read that the ordinary plan costs less",
				  NULL);
}

static void
add_up_pages(Opening *opening)
{
	CacheSource *wanted = opening->wanted;

	wanted->cached_pages = wanted->heap_pages = 0;
	for (Member *member = opening->members; member < opening->members + opening->n_members;
		 member++)
	{
		PinnedVersion *version = member->version;

		if (version->valid == NULL && version->n_valid < version->n_blocks)
			version->valid = palloc0(bitmap_bytes(version->n_blocks));
		member->lacks_column |= version->missing != MISSING_NOTHING;
		if (version->missing != MISSING_NOTHING)
			registry_request_refresh(RelationGetRelid(member->rel));
		wanted->cached_pages += version->n_valid;
		wanted->heap_pages += version->n_blocks - version->n_valid;
	}
}

/* The planner costed such pages as cached. The ordinary plan reads them sooner, and in parallel. */
static bool
most_pages_lack_a_column(const Opening *opening)
{
	int64 balance = 0;

	for (const Member *m = opening->members; m < opening->members + opening->n_members; m++)
		balance += m->lacks_column ? m->version->n_blocks : -(int64) m->version->n_valid;
	return balance > 0;
}

static bool
has_its_columns(const Opening *opening, Refusal *refusal)
{
	static const char *const reasons[] = {[MISSING_TABLE] = "the table is not loaded",
										  [MISSING_COLUMN] = "a column is not loaded",
										  [MISSING_EVICTED_COLUMN] =
											  "a column has been evicted for want of memory"};

	if (!is_plain(opening->wanted))
		return gpu_offload != OFFLOAD_AUTO || !most_pages_lack_a_column(opening) ||
			   refuse(refusal, "a column is evicted or not cached in most partitions",
					  "See gpu.cached_columns.");

	const SourcePart *part = opening->source->parts;

	return part->version.missing == MISSING_NOTHING ||
		   refuse(refusal, reasons[part->version.missing], HINT_REFRESH);
}

static CachedSize
cached_size(const OpenSource *source)
{
	CachedSize size = {0};

	for (const SourcePart *part = source->parts; part < source->parts + source->n_parts; part++)
	{
		size.pages += part->table->last.pages;
		size.rows += part->table->last.rows;
		size.bytes += part->table->last.bytes;
	}
	return size;
}

/* Partitions whose rows are laid out alike share a batch, so a few changes in each make one. */
static BatchResult
send_heap_pages(const Opening *opening, Snapshot snapshot)
{
	const CacheSource *wanted = opening->wanted;
	Engine *engine = opening->job->engine;
	Demand *demand =
		demand_create(wanted, list_length(opening->job->sources), cached_size(opening->source));
	BatchBuilder *batch = NULL;
	BatchResult result = BATCH_ADDED;

	opening->source->demand = demand;
	for (int m = 0; m < opening->n_members && result == BATCH_ADDED && engine->error == NULL; m++)
	{
		const Member *member = &opening->members[m];

		if (member->version->n_valid == member->version->n_blocks)
			continue;
		if (batch == NULL || !batch_continue(batch, member->rel, member->attnums))
		{
			if (batch != NULL)
				batch_finish(batch);
			batch = batch_create(engine, RelationGetDescr(member->rel), member->attnums,
								 wanted->n_columns, demand);
		}
		result = heap_rows_add(engine, member->version, member->rel, snapshot, batch);
	}
	if (batch != NULL)
		batch_finish(batch);
	return result;
}

static bool
open_source(Opening *opening, Snapshot snapshot, Refusal *refusal)
{
	CacheJob *job = opening->job;
	CacheSource *wanted = opening->wanted;
	OpenSource *source = opening->source;

	if (!open_members(opening, refusal) || !may_be_worthwhile(opening, refusal))
		return false;
	follow_to(job->wal_end);
	if (job->engine == NULL)
		job->engine = engine_acquire();
	if (!versions_open_source(job->engine, wanted->rel, wanted->attnums, wanted->n_columns,
							  source->parts, source->n_parts, snapshot))
		return job_refuse_for_engine(job, refusal);
	wanted->device = source->n_parts > 0 ? source->parts[0].version.device : registry->device;
	add_up_pages(opening);
	return has_its_columns(opening, refusal) && is_worthwhile(wanted, refusal) &&
		   (wanted->heap_pages == 0 ||
			job_took_rows(job, send_heap_pages(opening, snapshot), refusal));
}

bool
cache_job_add_source(CacheJob *job, CacheSource *wanted, Snapshot snapshot, Refusal *refusal)
{
	if (!cache_may_read(wanted->rel, snapshot, refusal))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(job->context);
	Opening opening = {.job = job,
					   .wanted = wanted,
					   .source = palloc0(sizeof(OpenSource)),
					   .members = palloc0(list_length(wanted->relids) * sizeof(Member))};

	opening.source->parts = palloc(list_length(wanted->relids) * sizeof(SourcePart));

	bool opened = open_source(&opening, snapshot, refusal);

	while (opening.n_members > 0)
		table_close(opening.members[--opening.n_members].rel, AccessShareLock);
	job->sources = lappend(job->sources, opening.source);
	MemoryContextSwitchTo(caller);
	return opened;
}
