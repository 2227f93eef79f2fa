/*
 * readers.c
 *	  Background workers that help a loader to read many pages.
 *
 * Readers start once the loader has its position in the WAL, and it publishes only when all have
 * ended. It holds its lock throughout, so they see the table's storage and columns as it does. A
 * reader that never starts leaves its share to the others.
 *
 * They are not PostgreSQL's parallel workers, which would hold one snapshot for the whole load.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "pgstat.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "cache/workers/reading.h"
#include "cache/workers/workers.h"

/* In the cluster. With more, the engine's share of the work would only keep them waiting. */
#define MAX_READERS 7

/* A share is worth a process at this multiple of min_parallel_table_scan_size: 128 MB. */
#define SHARE_SCANS 16

typedef struct Readers
{
	LoaderSlot *slot;
	dsm_segment *segment; /* NULL once they have been stopped */
	MemoryContextCallback callback;
	int count;
	BackgroundWorkerHandle *handles[MAX_READERS];
} Readers;

/* The limit is on all loaders together, so that workers are left for other loaders. */
static int
reserve_readers(LoaderSlot *slot, BlockNumber n_pages)
{
	int64 n_shares = n_pages / ((int64) SHARE_SCANS * Max(min_parallel_table_scan_size, 1));
	int allowed = Min(max_parallel_maintenance_workers, MAX_READERS);

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	for (int i = 0; i < MAX_LOADERS; i++)
		allowed -= &registry->loaders[i] != slot ? registry->loaders[i].n_readers : 0;
	slot->n_readers = (int) Max(0, Min(allowed, n_shares - 1));
	LWLockRelease(registry->lock);
	return slot->n_readers;
}

/* Runs however the loader leaves the reading. */
static void
stop_readers(dsm_segment *segment, Datum argument)
{
	Readers *readers = (Readers *) DatumGetPointer(argument);

	for (int i = 0; i < readers->count; i++)
		TerminateBackgroundWorker(readers->handles[i]);
	readers->slot->n_readers = 0;
	readers->segment = NULL;
}

/* The segment outlives transactions, so an abort does not detach it. */
static void
detach_segment(void *argument)
{
	const Readers *readers = argument;

	if (readers->segment != NULL)
		dsm_detach(readers->segment);
}

static Readers *
start_readers(LoaderSlot *slot, dsm_segment *segment)
{
	BackgroundWorker worker =
		describe_worker("pg_gpu reader", "gpu_reader_main", BGW_NEVER_RESTART);
	Readers *readers = palloc0(sizeof(Readers));

	readers->slot = slot;
	readers->segment = segment;
	readers->callback = (MemoryContextCallback){.func = detach_segment, .arg = readers};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &readers->callback);
	dsm_pin_mapping(segment);
	on_dsm_detach(segment, stop_readers, PointerGetDatum(readers));
	worker.bgw_main_arg = UInt32GetDatum(dsm_segment_handle(segment));
	worker.bgw_notify_pid = MyProcPid;
	while (readers->count < slot->n_readers &&
		   RegisterDynamicBackgroundWorker(&worker, &readers->handles[readers->count]))
		readers->count++;
	return readers;
}

/* A reader that was terminated counts as the engine's breaking off, so the load is tried again. */
static void
check_shares(Reading *reading)
{
	int code = (int) pg_atomic_read_u32(&reading->error_code);

	if (pg_atomic_read_u32(&reading->shares_sent) < reading->n_shares)
		ereport(ERROR, errcode(code != 0 ? code : ERRCODE_SYSTEM_ERROR),
				errmsg("%s", code != 0 ? reading->error : "a reader ended before its work did"));
}

void
reading_send_with_readers(Reading *reading, Engine *engine, LoaderSlot *slot)
{
	struct iovec part = message_part(&reading->load, sizeof(reading->load));
	dsm_segment *segment = NULL;

	if (reserve_readers(slot, reading->n_pages) > 0)
		segment = dsm_create(reading_size(reading), DSM_CREATE_NULL_IF_MAXSEGMENTS);
	if (segment == NULL)
	{
		slot->n_readers = 0;
		reading_send(reading, engine, &slot->progress);
		return;
	}

	reading->n_shares = slot->n_readers + 1;
	reading->load = registry_next_number();
	if (engine_call(engine, REQUEST_SHARE, &part, 1) == NULL)
		engine_raise(engine);

	Reading *shared = memcpy(dsm_segment_address(segment), reading, reading_size(reading));
	Readers *readers = start_readers(slot, segment);

	reading_send(shared, engine, &slot->progress);
	for (int i = 0; i < readers->count; i++)
		if (WaitForBackgroundWorkerShutdown(readers->handles[i]) != BGWH_STOPPED)
			proc_exit(1);
	memcpy(reading, shared, offsetof(Reading, kept));
	dsm_detach(segment);
	slot->progress.pages_read = pg_atomic_read_u32(&reading->n_read);
	check_shares(reading);
}

/*
 * A load holds its versions until its last connection has left, and the loader's next pass may need
 * their room. CLOSE has no reply, so another request's says that the engine has dealt with it.
 */
static void
leave_load(Engine *engine)
{
	engine_send(engine, REQUEST_CLOSE, NULL, 0);
	engine_call(engine, REQUEST_DEVICE, NULL, 0);
}

/* It must not queue for the lock behind a session that waits for its loader. */
static void
help(Reading *reading)
{
	struct iovec part = message_part(&reading->load, sizeof(reading->load));
	Engine *engine = engine_acquire();

	if (!ConditionalLockRelationOid(reading->table.relid, AccessShareLock) ||
		engine_call(engine, REQUEST_ATTACH_LOAD, &part, 1) == NULL)
		return;

	Relation rel = relation_open(reading->table.relid, NoLock);
	bool is_same = columns_shape(rel, &reading->columns) == reading->shape;
	LockRelId lock = rel->rd_lockInfo.lockRelId;

	LockRelationIdForSession(&lock, AccessShareLock);
	relation_close(rel, NoLock);

	/* If the table has changed, the loader has gone and nobody would publish the rows. */
	if (is_same)
		reading_send(reading, engine, NULL);
	leave_load(engine);
	UnlockRelationIdForSession(&lock, AccessShareLock);
}

void
gpu_reader_main(Datum argument)
{
	loader_handle_signals();

	dsm_segment *segment = dsm_attach(DatumGetUInt32(argument));

	if (segment == NULL)
		return;

	Reading *reading = dsm_segment_address(segment);

	loader_connect(reading->table.database);
	pgstat_report_activity(STATE_RUNNING, psprintf("read relation %u", reading->table.relid));
	PG_TRY();
	{
		StartTransactionCommand();
		MemoryContextSwitchTo(TopMemoryContext);
		help(reading);
		CommitTransactionCommand();
	}
	PG_CATCH();
	{
		uint32 none = 0;

		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(TopMemoryContext);

		const ErrorData *error = CopyErrorData();

		if (pg_atomic_compare_exchange_u32(&reading->error_code, &none, error->sqlerrcode))
			strlcpy(reading->error, error->message, sizeof(reading->error));
		PG_RE_THROW();
	}
	PG_END_TRY();
}
