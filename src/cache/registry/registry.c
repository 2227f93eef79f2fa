/*
 * registry.c
 *	  The cache's state in shared memory.
 *
 * The catalog (catalog.c) says what should be cached, and the registry follows it. The registry may
 * safely be wrong about what the engine holds: a query believes only the stamp that the engine
 * returns with a version.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "storage/shmem.h"
#include "storage/sinval.h"
#include "utils/timestamp.h"

#include "cache/registry/client.h"
#include "cache/registry/registry.h"
#include "common/settings.h"

#define TRANCHE "pg_gpu registry"

Registry *registry;
static HTAB *tables;

void
registry_request_memory(void)
{
	RequestAddinShmemSpace(sizeof(Registry));
	RequestAddinShmemSpace(hash_estimate_size(gpu_max_tables, sizeof(CachedTable)));
	RequestNamedLWLockTranche(TRANCHE, 1);
}

void
registry_attach(void)
{
	HASHCTL control = {.keysize = sizeof(TableId), .entrysize = sizeof(CachedTable)};
	bool found;

	registry = ShmemInitStruct(TRANCHE, sizeof(Registry), &found);
	tables = ShmemInitHash("pg_gpu tables", gpu_max_tables, gpu_max_tables, &control,
						   HASH_ELEM | HASH_BLOBS);
	if (found)
		return;

	memset(registry, 0, sizeof(Registry));
	registry->lock = &GetNamedLWLockTranche(TRANCHE)->lock;
	ConditionVariableInit(&registry->changed);
	pg_atomic_init_u64(&registry->last_busy, 0);
	pg_atomic_init_u64(&registry->counter, pg_prng_uint64(&pg_global_prng_state) >> 1);
}

/* Never 0, and never the same twice. */
uint64
registry_next_number(void)
{
	return pg_atomic_add_fetch_u64(&registry->counter, 1);
}

void
registry_wake_supervisor(void)
{
	Latch *latch = *(Latch *volatile *) &registry->supervisor;

	if (latch != NULL)
		SetLatch(latch);
}

static uint32 *
filter_slot(Oid database, Oid relid)
{
	return &registry->filter[(murmurhash32(database) + relid) % FILTER_SLOTS];
}

/* Takes no lock, so a signal handler may ask. */
bool
registry_may_hold(Oid relid)
{
	return registry != NULL && *filter_slot(MyDatabaseId, relid) != 0;
}

CachedTable *
registry_find_in(Oid database, Oid relid)
{
	TableId id = {database, relid};

	return hash_search(tables, &id, HASH_FIND, NULL);
}

CachedTable *
registry_find(Oid relid)
{
	return registry_find_in(MyDatabaseId, relid);
}

/* The table must not be there yet. Returns NULL at pg_gpu.max_tables. */
CachedTable *
registry_add(Oid relid)
{
	TableId id = {MyDatabaseId, relid};
	CachedTable *table;

	if (registry->n_tables >= gpu_max_tables)
		return NULL;

	table = hash_search(tables, &id, HASH_ENTER, NULL);
	memset(table, 0, sizeof(CachedTable));
	table->id = id;
	table->born = table->registration = registry_next_number();
	pg_atomic_init_u64(&table->pace.last_query, 0);
	pg_atomic_init_u64(&table->pace.allowed_pages, 0);
	pg_atomic_init_u64(&table->hits, 0);
	pg_atomic_init_u64(&table->fallbacks, 0);
	registry->n_tables++;
	(*filter_slot(id.database, id.relid))++;
	return table;
}

/* Adds a table that the catalog lists, and has it loaded. False at pg_gpu.max_tables. */
bool
registry_enrol(Oid relid)
{
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(relid);
	if (table == NULL && (table = registry_add(relid)) != NULL)
		registry_request_load(table, false);
	LWLockRelease(registry->lock);
	return table != NULL;
}

void
registry_report_full(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("cannot cache \"%s\": the limit of %d cached tables has been reached", name,
				   gpu_max_tables),
			errhint("Uncache a table, or raise pg_gpu.max_tables."));
}

/* The caller evicts the table from the engine, once it has released the lock. */
void
registry_remove(CachedTable *table)
{
	TableId id = table->id;

	hash_search(tables, &id, HASH_REMOVE, NULL);
	registry->n_tables--;
	registry->n_removals++;
	(*filter_slot(id.database, id.relid))--;
	invalidate_plans(id.database, id.relid);
	registry_wake_supervisor();
}

void
registry_scan_begin(HASH_SEQ_STATUS *scan)
{
	hash_seq_init(scan, tables);
}

/* Removes and evicts a table, or with InvalidOid all those of the database. Raises no error. */
void
registry_forget(Oid database, Oid relid)
{
	HASH_SEQ_STATUS scan;
	CachedTable *table;
	bool found = false;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
	{
		if (table->id.database == database && (!OidIsValid(relid) || table->id.relid == relid))
		{
			registry_remove(table);
			found = true;
		}
	}
	LWLockRelease(registry->lock);

	if (found)
	{
		ConditionVariableBroadcast(&registry->changed);
		engine_evict(database, relid);
	}
}

bool
registry_get(Oid relid, CachedTable *copy)
{
	CachedTable *table;

	if (!registry_may_hold(relid))
		return false;

	LWLockAcquire(registry->lock, LW_SHARED);
	table = registry_find(relid);
	if (table != NULL)
		*copy = *table;
	LWLockRelease(registry->lock);
	return table != NULL;
}

bool
table_is_loaded(const CachedTable *table, Relation rel)
{
	TableKey key = table_key(rel);

	return table->loaded && memcmp(&table->last.storage, &key, sizeof(key)) == 0;
}

void
cache_count_execution(Oid relid, bool hit)
{
	CachedTable *table;

	if (!registry_may_hold(relid))
		return;

	LWLockAcquire(registry->lock, LW_SHARED);
	table = registry_find(relid);
	if (table != NULL)
		pg_atomic_fetch_add_u64(hit ? &table->hits : &table->fallbacks, 1);
	LWLockRelease(registry->lock);
}

/* Returns the request's number. */
uint64
registry_request_load(CachedTable *table, bool urgent)
{
	table->urgent |= urgent;
	table->not_before = 0;
	table->requested = registry_next_number();
	registry_wake_supervisor();
	return table->requested;
}

/*
 * Is there a request that a loader could take, at not_before? A table has one loader at a time. A
 * database's first loads, which are the long ones, leave a loader over for other work.
 */
bool
registry_load_is_wanted(const CachedTable *table)
{
	int n_first_loads = 0;

	if (table->completed >= table->requested)
		return false;
	for (const LoaderSlot *slot = registry->loaders; slot < registry->loaders + MAX_LOADERS; slot++)
	{
		if (slot->database != table->id.database || !OidIsValid(slot->relid))
			continue;
		if (slot->relid == table->id.relid)
			return false;
		n_first_loads += slot->first_load;
	}
	return table->loaded || n_first_loads < MAX_LOADERS - 1;
}

/* Asks for an automatic refresh, if they are on and the table has rested since its last. */
void
registry_request_refresh(Oid relid)
{
	TimestampTz now;
	CachedTable *table;

	if (!refresh_is_automatic())
		return;

	now = GetCurrentTimestamp();
	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(relid);
	if (table != NULL && table->completed == table->requested && table->pace.rest_until <= now)
		registry_request_load(table, false);
	LWLockRelease(registry->lock);
}

/* Asks for a load at once, unless one has been asked for since this copy was made. */
void
registry_request_after(const CachedTable *copy)
{
	if (!refresh_is_automatic())
		return;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);

	CachedTable *table = registry_find(copy->id.relid);

	if (table != NULL && table->requested == copy->requested)
		registry_request_load(table, false);
	LWLockRelease(registry->lock);
}

/* Takes effect at once, as the registry does, and works in recovery. */
void
invalidate_plans(Oid database, Oid relid)
{
	SharedInvalidationMessage message = {
		.rc = {.id = SHAREDINVALRELCACHE_ID, .dbId = database, .relId = relid}};

	SendSharedInvalidMessages(&message, 1);
}
