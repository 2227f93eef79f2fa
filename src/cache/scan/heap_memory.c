/*
 * heap_memory.c
 *	  The working memory that a query needs for the rows of pages that are not cached.
 *
 * Those rows are encoded as the cached ones are, and are all held until the query ends. Only the
 * engine knows what each column takes. It is asked only if the rows are many, so that the request
 * is short beside the sending of them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "cache/pages/memory_pressure.h"
#include "cache/registry/client.h"
#include "cache/registry/partitions.h"
#include "cache/scan/cache.h"
#include "cache/scan/estimate.h"

/* Little time is lost if fewer bytes than this turn out not to fit. */
#define FEW_BYTES (1024 * 1024)

/*
 * The one with the most cached pages. A query that is declined for want of memory cannot ask for a
 * load that might find more, so that is done here.
 */
static CachedTable
choose_sample(const List *stored)
{
	CachedTable sample = {0};
	ListCell *cell;

	foreach (cell, stored)
	{
		CachedTable table;

		CHECK_FOR_INTERRUPTS();
		if (!find_cached_table(lfirst_oid(cell), &table) || !table.loaded)
			continue;
		if (room_is_wanted(&table))
			registry_request_refresh(table.id.relid);
		if (table.last.pages >= sample.last.pages)
			sample = table;
	}
	return sample;
}

/* With no cached page to go by, each column is taken to have an equal part of a page. */
static double
bytes_per_page(const TableReply *sample, Oid relid, const Bitmapset *attnums)
{
	const ColumnReply *columns = (const ColumnReply *) (sample + 1);
	double bytes = 0;

	for (const ColumnReply *column = columns; column < columns + sample->n_columns; column++)
	{
		AttrNumber attnum = (AttrNumber) column->key.attnum;

		if (attnum > 0 &&
			bms_is_member(partition_attnum(sample->table.relid, attnum, relid), attnums))
			bytes += sample->pages > 0 ? (double) column->bytes / sample->pages
									   : (double) BLCKSZ / sample->n_columns;
	}
	return bytes;
}

double
cache_heap_memory_share(Oid relid, const List *stored, const Bitmapset *attnums,
						BlockNumber n_pages)
{
	CachedTable sample = choose_sample(stored);
	double whole_page =
		sample.last.pages > 0 ? (double) sample.last.bytes / sample.last.pages : BLCKSZ;

	if (!sample.loaded || whole_page * n_pages < FEW_BYTES)
		return 0;

	struct iovec part = message_part(&sample.last.storage, sizeof(TableKey));
	Engine *engine = engine_acquire();
	const TableReply *table = engine_call(engine, REQUEST_DESCRIBE, &part, 1);
	double bytes = table != NULL ? bytes_per_page(table, relid, attnums) * n_pages : 0;
	const DeviceReply *device = engine_call(engine, REQUEST_DEVICE, NULL, 0);
	double share = 0;

	if (device != NULL)
		share = bytes / Max((double) device->memory_total - (double) device->memory_used,
							(double) device->memory_total / WORK_SHARE);
	engine_release(engine);
	return share;
}
