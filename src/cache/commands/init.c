/*
 * init.c
 *	  Installs the cache's shared memory, hooks and supervisor.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"

#include "cache/commands/init.h"
#include "cache/pages/rechecks.h"
#include "cache/registry/registry.h"
#include "cache/registry/transaction.h"
#include "cache/workers/workers.h"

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
