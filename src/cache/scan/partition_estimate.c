/*
 * partition_estimate.c
 *	  What the planner asks of the cache about a partitioned table.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "cache/pages/memory_pressure.h"
#include "cache/registry/partitions.h"
#include "cache/scan/cache.h"
#include "cache/scan/estimate.h"

/* Until a table that was attached is loaded again, its dictionaries are not its siblings'. */
bool
partition_can_serve(const CachedTable *table, Relation rel, Oid root)
{
	Refusal unused;

	return table_is_loaded(table, rel) && table->last.root == root &&
		   cache_may_read(rel, NULL, &unused);
}

/* Of each of the parent's columns, over the loaded partitions that have it and have rows. */
typedef struct ColumnSummary
{
	bool registered;
	int n_partitions;
	int n_with_dictionary;
	int n_with_sort_keys;
	int n_ranked;
	Oid ranked_collation;
	double most_entries;
	uint32 outlier_bytes;
} ColumnSummary;

static void
add_columns(ColumnSummary *summaries, Ranges *ranges, Relation parent, Relation rel,
			const CachedTable *table, bool serves)
{
	const Dictionaries *dictionaries = &table->last.dictionaries;
	AttrNumber attnums[MaxHeapAttributeNumber];
	int n_columns = columns_list(rel, &table->columns, attnums);

	for (int i = 0; i < n_columns; i++)
	{
		ColumnSummary *summary = &summaries[partition_same_column(rel, attnums[i], parent)];

		summary->registered = true;
		if (!serves || table->last.rows == 0)
			continue;

		double size = dictionary_size(dictionaries, attnums[i]);
		Oid collation = ranked_collation(dictionaries->ranked, attnums[i]);
		const ColumnRange *range = range_of_column(&table->last.ranges, attnums[i]);

		if (range != NULL)
			ranges_add(ranges,
					   (ColumnRange){(int32) (summary - summaries), range->least, range->greatest});
		if (summary->n_partitions++ == 0)
			summary->ranked_collation = collation;
		summary->n_ranked += OidIsValid(collation) && collation == summary->ranked_collation;
		summary->n_with_dictionary += size > 0;
		summary->n_with_sort_keys += has_sort_keys(dictionaries, attnums[i]);
		summary->most_entries = Max(summary->most_entries, size);
		summary->outlier_bytes =
			Max(summary->outlier_bytes, outlier_bytes(&table->last.outliers, attnums[i]));
	}
}

static void
describe_columns(CacheEstimate *estimate, const ColumnSummary *summaries, int n_attributes)
{
	for (int attnum = 1; attnum <= n_attributes; attnum++)
	{
		const ColumnSummary *summary = &summaries[attnum];
		int all = summary->n_partitions;

		if (summary->registered)
			estimate->columns = bms_add_member(estimate->columns, attnum);
		outliers_add(&estimate->outliers, (AttrNumber) attnum, summary->outlier_bytes);
		if (all > 0)
			dictionaries_add(&estimate->dictionaries, (AttrNumber) attnum,
							 summary->n_with_dictionary == all ? summary->most_entries : 0,
							 summary->n_with_sort_keys == all);

		RankedColumn *entry = ranked_entry(estimate->dictionaries.ranked, (AttrNumber) attnum);

		if (all > 0 && summary->n_ranked == all && entry != NULL)
			*entry = (RankedColumn){attnum, summary->ranked_collation};
	}
}

bool
cache_holds_any(const List *relids)
{
	ListCell *cell;

	foreach (cell, relids)
	{
		CachedTable table;

		if (find_cached_table(lfirst_oid(cell), &table))
			return true;
	}
	return false;
}

void
cache_estimate_partitions(Oid relid, const List *partitions, CacheEstimate *estimate)
{
	Relation parent = table_open(relid, AccessShareLock);
	int n_attributes = RelationGetNumberOfAttributes(parent);
	ColumnSummary *summaries = palloc0((n_attributes + 1) * sizeof(ColumnSummary));
	Oid root = partition_family(parent);
	ListCell *cell;

	*estimate = (CacheEstimate){.device = registry->device};
	foreach (cell, partitions)
	{
		Relation rel = table_open(lfirst_oid(cell), AccessShareLock);
		BlockNumber n_blocks = RelationGetNumberOfBlocks(rel);
		CachedTable table;

		CHECK_FOR_INTERRUPTS();
		estimate->total_pages += Min(n_blocks, MaxBlockNumber - estimate->total_pages);
		if (find_cached_table(RelationGetRelid(rel), &table))
		{
			bool serves = partition_can_serve(&table, rel, root);

			add_columns(summaries, &estimate->ranges, parent, rel, &table, serves);
			estimate->loaded |= serves;
			estimate->lacks_room |= serves && room_is_wanted(&table);
			estimate->cached_pages += serves ? pages_to_plan_for(&table, n_blocks) : 0;
		}
		table_close(rel, AccessShareLock);
	}
	describe_columns(estimate, summaries, n_attributes);
	table_close(parent, AccessShareLock);
}
