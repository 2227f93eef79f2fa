/*
 * ranking.c
 *	  Ranking the strings of the columns that queries have asked for, after a load.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "cache/scan/placing.h"
#include "cache/workers/workers.h"

/* PostgreSQL sorts this many strings in about a second. */
#define STEP_ENTRIES (1 << 18)

/* Queries place so few themselves, for less than it costs the engine to renumber all. */
#define FEW_ENTRIES 256

/* A refresh that nobody waits for leaves the rest to the next, so that the rows stay fresh. */
#define MOST_MS 2000

/* False if the column is no longer one that can be ranked so. */
static bool
open_column(Engine *engine, Oid relid, RankedColumn wanted, RankedSource *column)
{
	Relation rel = relation_open(relid, NoLock);
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), wanted.attnum - 1);
	OpenRequest request = {.mode = OPEN_SOURCE, .n_columns = 1, .n_parts = 1, .is_no_use = true};
	ColumnKey key = column_key(rel, (AttrNumber) wanted.attnum);
	TableKey table = table_key(rel);
	struct iovec message[] = {message_part(&request, sizeof(request)),
							  message_part(&key, sizeof(key)), message_part(&table, sizeof(table)),
							  message_part(&wanted.attnum, sizeof(wanted.attnum))};
	bool can = type_can_be_ranked(attribute->atttypid, attribute->atttypmod) &&
			   SearchSysCacheExists1(COLLOID, ObjectIdGetDatum(wanted.collation));

	*column = (RankedSource){.collation = wanted.collation,
							 .padded = getBaseType(attribute->atttypid) == BPCHAROID};
	relation_close(rel, NoLock);

	/* The first comparison reads the catalog, whose snapshot must not be held for the rest. */
	if (can)
		varstr_cmp("a", 1, "b", 1, wanted.collation);
	InvalidateCatalogSnapshot();
	return can && engine_call(engine, REQUEST_OPEN, message, lengthof(message)) != NULL;
}

/* Returns whether queries can use the ranks. */
static bool
rank_column(Engine *engine, const CachedTable *table, RankedColumn wanted, TimestampTz started,
			LoadResult *result)
{
	RankedSource column;
	OrderReply order;
	uint32 unused;

	if (!open_column(engine, table->id.relid, wanted, &column))
		return false;
	while (placing_begin(engine, &column, &order))
	{
		if (order.total - order.n_ranked <= FEW_ENTRIES)
			return true;
		if (!table->urgent && TimestampDifferenceExceeds(started, GetCurrentTimestamp(), MOST_MS))
		{
			result->untidy = true;
			return order.total - order.n_ranked <= STEP_ENTRIES / 16;
		}
		if (!placing_add(engine, &column, order, STEP_ENTRIES, true, &unused))
			break;
	}
	return false;
}

void
rank_columns(const CachedTable *table, LoadResult *result)
{
	TimestampTz started = GetCurrentTimestamp();

	for (int i = 0; i < MAX_RANKED_COLUMNS && table->ranked[i].attnum != 0; i++)
	{
		RankedColumn wanted = table->ranked[i];

		if (dictionary_size(&result->dictionaries, (AttrNumber) wanted.attnum) == 0)
			continue;

		Engine *engine = engine_acquire();

		if (rank_column(engine, table, wanted, started, result))
			*ranked_entry(result->dictionaries.ranked, (AttrNumber) wanted.attnum) = wanted;
		engine_release(engine);
	}
}
