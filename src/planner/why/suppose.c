/*
 * suppose.c
 *	  Planning a query as it would be under another mode, or if its tables were wholly cached.
 *
 * A column that is only supposed to be cached gets a small dictionary, with which the engine can do
 * most. So whatever is refused then would be refused in fact.
 */
#include "postgres.h"

#include "access/table.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "cache/registry/columns.h"
#include "cache/registry/sort_keys.h"
#include "planner/why/why.h"

#define SUPPOSED_ENTRIES 16

static bool supposing;

typedef struct Supposal
{
	const Subject *subject;
	const Query *query;
	Outcome outcome;
} Supposal;

bool
is_supposing(void)
{
	return supposing;
}

static void
suppose_columns(Relation rel, CacheEstimate *estimate)
{
	ColumnSet all = columns_resolve(rel, NIL);
	Bitmapset *loaded = estimate->loaded ? estimate->columns : NULL;
	Dictionaries real = estimate->dictionaries;

	estimate->columns = columns_to_bitmapset(&all);
	estimate->dictionaries = (Dictionaries){0};
	memcpy(estimate->dictionaries.ranked, real.ranked, sizeof(real.ranked));
	for (int member = -1; (member = bms_next_member(estimate->columns, member)) >= 0;)
	{
		AttrNumber attnum = (AttrNumber) member;

		if (bms_is_member(attnum, loaded))
			dictionaries_add(&estimate->dictionaries, attnum, dictionary_size(&real, attnum),
							 has_sort_keys(&real, attnum));
		else if (column_key(rel, attnum).value_type == VALUE_STRING)
			dictionaries_add(&estimate->dictionaries, attnum, SUPPOSED_ENTRIES, false);
	}
}

bool
suppose_cached(Oid relid, bool is_cached, CacheEstimate *estimate)
{
	Relation rel = table_open(relid, NoLock);
	Refusal refusal;

	if (supposing && table_is_cacheable(rel, &refusal))
	{
		if (!is_cached)
			cache_estimate_rows(0, NIL, estimate);
		suppose_columns(rel, estimate);
		estimate->total_pages = estimate->cached_pages = RelationGetNumberOfBlocks(rel);
		estimate->loaded = is_cached = true;
	}
	table_close(rel, NoLock);
	return is_cached;
}

static void
plan_supposal(void *argument)
{
	Supposal *supposal = argument;

	supposal->outcome = plan_and_judge(supposal->subject, supposal->query);
}

Outcome
plan_otherwise(const Subject *subject, const Query *query, OffloadMode mode, bool supposes_cached)
{
	Supposal supposal = {.subject = subject, .query = query};
	int real_mode = gpu_offload;
	bool was_supposing = supposing;
	bool were_ignored = order_requests_are_ignored;

	gpu_offload = (int) mode;
	supposing = supposes_cached;
	order_requests_are_ignored = true;
	PG_TRY();
	{
		(void) attempt(plan_supposal, &supposal);
	}
	PG_FINALLY();
	{
		gpu_offload = real_mode;
		supposing = was_supposing;
		order_requests_are_ignored = were_ignored;
	}
	PG_END_TRY();
	return supposal.outcome;
}
