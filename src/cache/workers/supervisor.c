/*
 * supervisor.c
 *	  The background worker that keeps the engine running, follows the WAL and starts loaders.
 *
 * One loader is enough for a database's short jobs. It gets another whenever work is waiting and
 * those that it has have been busy for a while, so that a long load holds up no other table.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_database.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "cache/wal/follow.h"
#include "cache/workers/workers.h"
#include "common/compat.h"
#include "common/settings.h"

#define RETRY_MS 1000
#define BUSY_LOADER_MS 250

/*
 * Registrations can appear unannounced: in a copied database, by COMMIT PREPARED, or by replay. So
 * a standby surveys every database each time, and a primary each time in this many.
 */
#define FULL_SURVEY_ROUNDS 12

/* Surveying a database starts a process, so full surveys average at most this many a round. */
#define DATABASES_PER_ROUND 16

static BackgroundWorkerHandle *handles[MAX_LOADERS];
static List *to_survey; /* database OIDs */

BackgroundWorker
describe_worker(const char *name, const char *function, int restart_seconds)
{
	BackgroundWorker worker = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_ConsistentState,
		.bgw_restart_time = restart_seconds,
		.bgw_library_name = "pg_gpu",
	};

	strlcpy(worker.bgw_name, name, sizeof(worker.bgw_name));
	strlcpy(worker.bgw_type, name, sizeof(worker.bgw_type));
	strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
	return worker;
}

static void
override_setting(const char *name, const char *value)
{
	SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
}

void
override_session_settings(void)
{
	/* A standby refuses a serializable transaction. */
	override_setting("default_transaction_isolation", "read committed");
	override_setting("search_path", "");
	override_setting("zero_damaged_pages", "off");

	/* A loader must outlive an error, to report it to whoever waits for the load. */
	override_setting("exit_on_error", "off");

	/* It would cut a long load short. */
	if (GetConfigOption("transaction_timeout", true, false) != NULL)
		override_setting("transaction_timeout", "0");
}

void
supervisor_register(void)
{
	BackgroundWorker worker = describe_worker("pg_gpu supervisor", "gpu_supervisor_main", 1);

	RegisterBackgroundWorker(&worker);
}

static List *
databases_with_tables(void)
{
	List *databases = NIL;
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_SHARED);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
		databases = list_append_unique_oid(databases, table->id.database);
	LWLockRelease(registry->lock);
	return databases;
}

/*
 * Also forgets the tables of databases that are gone, as a standby has no other way to learn.
 * Returns how many databases a full survey has.
 */
static int
plan_survey(bool everywhere)
{
	MemoryContext caller = CurrentMemoryContext;
	List *gone = databases_with_tables();
	int n_databases = 0;
	Relation databases;
	TableScanDesc scan;
	HeapTuple tuple;
	ListCell *cell;

	StartTransactionCommand();
	(void) GetTransactionSnapshot();
	MemoryContextSwitchTo(caller);
	databases = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(databases, 0, NULL);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);

		if (database_is_invalid_form(database))
			continue;
		n_databases += database->datallowconn;
		if (list_member_oid(gone, database->oid) || (everywhere && database->datallowconn))
			to_survey = list_append_unique_oid(to_survey, database->oid);
		gone = list_delete_oid(gone, database->oid);
	}
	table_endscan(scan);
	table_close(databases, AccessShareLock);
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller);

	foreach (cell, gone)
		registry_forget(lfirst_oid(cell), InvalidOid);
	list_free(gone);
	return n_databases;
}

/* Returns when the next is due. */
static TimestampTz
plan_surveys(TimestampTz now)
{
	static TimestampTz last;
	static int rounds; /* since the last full survey */
	static int n_databases;
	bool wanted;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	wanted = registry->survey_wanted;
	registry->survey_wanted = false;
	LWLockRelease(registry->lock);

	if (wanted || (gpu_refresh_interval > 0 &&
				   TimestampTzPlusMilliseconds(last, gpu_refresh_interval) <= now))
	{
		last = now;
		rounds++;

		bool everywhere = wanted || ((RecoveryInProgress() || rounds >= FULL_SURVEY_ROUNDS) &&
									 rounds * DATABASES_PER_ROUND >= n_databases);

		n_databases = plan_survey(everywhere);
		if (everywhere)
			rounds = 0;
	}
	return gpu_refresh_interval > 0 ? TimestampTzPlusMilliseconds(last, gpu_refresh_interval)
									: DT_NOEND;
}

/* Each survey has a new process, so it is the supervisor that knows what has been logged. */
static void
log_left_out(LoaderSlot *slot)
{
	static List *databases;
	static List *counts; /* for each of those */
	int count = slot->n_left_out;
	int position = 0;

	if (count == NO_SURVEY_RESULT)
		return;
	slot->n_left_out = NO_SURVEY_RESULT;
	while (position < list_length(databases) && list_nth_oid(databases, position) != slot->database)
		position++;
	if (position == list_length(databases))
	{
		if (count == 0)
			return;
		databases = lappend_oid(databases, slot->database);
		counts = lappend_int(counts, 0);
	}
	if (count > 0 && count != list_nth_int(counts, position))
		ereport(LOG,
				errmsg("pg_gpu has no room for %d of the registered tables of database %u", count,
					   slot->database),
				errhint("Uncache a table, or raise pg_gpu.max_tables."));
	lfirst_int(list_nth_cell(counts, position)) = count;
}

/* A loader that died leaves its requests pending. They wait a little, lest it die in a loop. */
static void
free_slot(int index, TimestampTz now)
{
	LoaderSlot *slot = &registry->loaders[index];
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	if (!slot->finished)
	{
		registry_scan_begin(&scan);
		while ((table = hash_seq_search(&scan)) != NULL)
		{
			if (table->id.database != slot->database)
				continue;
			table->not_before = TimestampTzPlusMilliseconds(now, RETRY_MS);
		}
	}
	*slot = (LoaderSlot){0};
	LWLockRelease(registry->lock);

	pfree(handles[index]);
	handles[index] = NULL;
}

/* When the database may be given a loader: DT_NOBEGIN if it has none. Only a new one surveys. */
static TimestampTz
next_loader_time(Oid database, bool for_survey)
{
	TimestampTz time = DT_NOBEGIN;

	for (int i = 0; i < MAX_LOADERS; i++)
	{
		const LoaderSlot *slot = &registry->loaders[i];

		if (handles[i] != NULL && slot->database == database)
			time = Max(time, TimestampTzPlusMilliseconds(for_survey ? slot->started : slot->idle_at,
														 BUSY_LOADER_MS));
	}
	return time;
}

static bool
has_come(TimestampTz time, TimestampTz now, TimestampTz *wake)
{
	if (time > now)
		*wake = Min(*wake, time);
	return time <= now;
}

/* The database that most needs a loader, or InvalidOid. Lowers *wake to when one will. */
static Oid
choose_database(TimestampTz now, TimestampTz *wake)
{
	uint64 oldest = PG_UINT64_MAX;
	Oid database = InvalidOid;
	HASH_SEQ_STATUS scan;
	CachedTable *table;
	ListCell *cell;

	LWLockAcquire(registry->lock, LW_SHARED);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
	{
		if (registry_load_is_wanted(table) &&
			has_come(Max(table->not_before, next_loader_time(table->id.database, false)), now,
					 wake) &&
			table->requested < oldest)
		{
			oldest = table->requested;
			database = table->id.database;
		}
	}
	LWLockRelease(registry->lock);

	foreach (cell, to_survey)
		if (!OidIsValid(database) && has_come(next_loader_time(lfirst_oid(cell), true), now, wake))
			database = lfirst_oid(cell);
	return database;
}

static bool
start_loader(int index, Oid database, TimestampTz now)
{
	BackgroundWorker worker =
		describe_worker("pg_gpu loader", "gpu_loader_main", BGW_NEVER_RESTART);
	bool started;
	bool starved;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	registry->loaders[index] = (LoaderSlot){.database = database,
											.started = now,
											.idle_at = now,
											.n_left_out = NO_SURVEY_RESULT,
											.survey = list_member_oid(to_survey, database)};
	LWLockRelease(registry->lock);

	worker.bgw_main_arg = Int32GetDatum(index);
	worker.bgw_notify_pid = MyProcPid;
	started = RegisterDynamicBackgroundWorker(&worker, &handles[index]);
	if (!started)
		registry->loaders[index].database = InvalidOid;
	starved = !started && next_loader_time(database, false) == DT_NOBEGIN;
	if (started)
		to_survey = list_delete_oid(to_survey, database);
	else if (starved && !registry->out_of_workers)
		ereport(LOG, errmsg("pg_gpu has no background worker free to load tables"),
				errhint(WORKERS_HINT));
	registry->awaits_worker = !started;
	registry->out_of_workers = starved;
	return started;
}

/* Returns when to look again, if nothing sets the latch. */
static TimestampTz
tend_loaders(TimestampTz now)
{
	TimestampTz wake = DT_NOEND;
	pid_t pid;

	for (int i = 0; i < MAX_LOADERS; i++)
	{
		if (handles[i] == NULL)
			continue;

		bool has_stopped = GetBackgroundWorkerPid(handles[i], &pid) == BGWH_STOPPED;

		log_left_out(&registry->loaders[i]);
		if (has_stopped)
			free_slot(i, now);
	}

	for (int i = 0; i < MAX_LOADERS && registry->engine_state == ENGINE_READY; i++)
	{
		Oid database;

		if (handles[i] != NULL)
			continue;
		database = choose_database(now, &wake);
		if (!OidIsValid(database))
			break;
		if (!start_loader(i, database, now))
			return TimestampTzPlusMilliseconds(now, RETRY_MS / 10);
	}
	return wake;
}

static void
sleep_until(TimestampTz wake)
{
	WaitEventSet *events = create_lasting_wait_set(4);
	long timeout = -1;
	WaitEvent event;

	if (wake != DT_NOEND)
		timeout = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), wake);
	AddWaitEventToSet(events, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	AddWaitEventToSet(events, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
	engine_process_add_events(events);
	WaitEventSetWait(events, timeout, &event, 1, PG_WAIT_EXTENSION);
	FreeWaitEventSet(events);
	ResetLatch(MyLatch);
}

static void
stop_loaders(int code, Datum argument)
{
	registry->supervisor = NULL;
	for (int i = 0; i < MAX_LOADERS; i++)
		if (handles[i] != NULL)
			TerminateBackgroundWorker(handles[i]);
}

void
gpu_supervisor_main(Datum argument)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGINT, SIG_IGN);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	MemoryContextSwitchTo(TopMemoryContext);
	override_session_settings();

	engine_process_init();
	before_shmem_exit(stop_loaders, 0);
	registry->supervisor = MyLatch;
	registry->survey_wanted = true;

	while (!ShutdownRequestPending)
	{
		TimestampTz wal_wake = follow_in_background();
		TimestampTz engine_wake = engine_process_tend();
		TimestampTz survey_wake = plan_surveys(GetCurrentTimestamp());
		TimestampTz loader_wake = tend_loaders(GetCurrentTimestamp());

		sleep_until(Min(Min(wal_wake, engine_wake), Min(survey_wake, loader_wake)));
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}

	/* With 0 we would not be started again after pg_terminate_backend. */
	proc_exit(1);
}
