/*
 * workers.h
 *	  The supervisor, which runs the engine and starts loaders, and the parts of a loader.
 */
#ifndef CACHE_WORKERS_WORKERS_H
#define CACHE_WORKERS_WORKERS_H

#include "postmaster/bgworker.h"

#include "cache/registry/registry.h"

extern void supervisor_register(void);
extern PGDLLEXPORT void gpu_supervisor_main(Datum argument);
extern PGDLLEXPORT void gpu_loader_main(Datum argument);
extern PGDLLEXPORT void gpu_reader_main(Datum argument);
extern BackgroundWorker describe_worker(const char *name, const char *function,
										int restart_seconds);

/* In a worker that has connected: keeps settings that are meant for sessions from harming it. */
extern void override_session_settings(void);

/* How a loader begins, and so does a reader. */
extern void loader_handle_signals(void);
extern void loader_connect(Oid database);

/*
 * In the supervisor. Tending starts, pings or replaces the engine, and returns when to tend next.
 */
extern void engine_process_init(void);
extern TimestampTz engine_process_tend(void);
extern void engine_process_add_events(WaitEventSet *events);

/* In a loader, within a transaction. Returns how many tables pg_gpu.max_tables leaves out. */
extern int survey_database(void);

/*
 * The caller has the table locked for the session, and not open. This ends the transaction and
 * starts others. It allocates in the current context, which must outlive them, and be reset after
 * an error.
 */
extern LoadResult load_table(const CachedTable *table, LoaderSlot *slot);

/* ranking.c: notes in the result the columns whose ranks queries can use. */
extern void rank_columns(const CachedTable *table, LoadResult *result);

#endif /* CACHE_WORKERS_WORKERS_H */
