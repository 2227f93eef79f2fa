/*
 * init.c
 *	  Defines the cache's settings, and installs its shared memory, hooks and supervisor.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/guc.h"

#include "cache/rechecks.h"
#include "cache/registry.h"
#include "cache/settings.h"
#include "cache/transaction.h"
#include "cache/workers.h"
#include "pg_gpu.h"

int gpu_memory_limit;
int gpu_max_tables = 4096;
int gpu_refresh_interval = 5000;
bool gpu_debug_pauses;
bool gpu_debug_manual_refresh;

/* The engine is given the name. */
static int device;
static const struct config_enum_entry device_options[] = {
	{"auto", 0, false},
	{"cuda", 1, false},
	{"cpu", 2, false},
	{NULL, 0, false},
};

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	registry_request_memory();
	rechecks_request_memory();
}

static void
attach_memory(void)
{
	if (next_startup_hook != NULL)
		next_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	registry_attach();
	rechecks_attach();
	LWLockRelease(AddinShmemInitLock);
}

void
cache_init(void)
{
	DefineCustomEnumVariable("pg_gpu.device", "Chooses the device that the engine runs on.", NULL,
							 &device, 0, device_options, PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_gpu.memory_limit",
							"Sets the engine's memory for cached tables and queries together.",
							"Zero lets the engine choose.", &gpu_memory_limit, 0, 0, INT_MAX,
							PGC_POSTMASTER, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"pg_gpu.max_tables", "Sets the most tables that can be cached, in all databases together.",
		NULL, &gpu_max_tables, gpu_max_tables, 1, 1000000, PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_gpu.refresh_interval",
							"Sets the time between checks of cached tables for changed pages.",
							"Zero turns automatic refresh off.", &gpu_refresh_interval,
							gpu_refresh_interval, 0, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL,
							NULL);
	DefineCustomBoolVariable(
		"pg_gpu.debug_pauses", "Lets advisory locks hold loads and queries, for tests.", NULL,
		&gpu_debug_pauses, false, PGC_SUSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomBoolVariable("pg_gpu.debug_manual_refresh",
							 "Turns automatic refresh off in a database, for tests.", NULL,
							 &gpu_debug_manual_refresh, false, PGC_SUSET,
							 GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);

	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;

	transaction_init();
	ddl_init();

	/* A loader's VACUUM during pg_upgrade would change files that standbys take to be unchanged. */
	if (!IsBinaryUpgrade)
		supervisor_register();
}
