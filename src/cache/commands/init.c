/*
 * init.c
 *	  Installs the cache's shared memory, hooks and supervisor.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"

#include "cache/commands/init.h"
#include "cache/registry/registry.h"
#include "cache/registry/transaction.h"
#include "cache/wal/changes.h"
#include "cache/wal/positions.h"
#include "cache/workers/workers.h"

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void
request_memory(void)
{
	if (next_request_hook != NULL)
		next_request_hook();
	registry_request_memory();
	changes_request_memory();
	positions_request_memory();
}

static void
attach_memory(void)
{
	if (next_startup_hook != NULL)
		next_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	registry_attach();
	changes_attach();
	positions_attach();
	LWLockRelease(AddinShmemInitLock);
}

void
cache_init(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;

	transaction_init();
	positions_watch_commits();
	ddl_init();

	/* During pg_upgrade, even hint bits would change files that standbys take to be unchanged. */
	if (!IsBinaryUpgrade)
		supervisor_register();
}
