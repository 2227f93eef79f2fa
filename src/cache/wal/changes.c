/*
 * changes.c
 *	  Where in the WAL each page of each cached table last changed.
 *
 * A table's map has the end of each page's last record. Above those are levels of maxima, so
 * finding the pages that have changed since a position costs by their number.
 *
 * Every number here only rises, so any processes may record the same WAL at once, under a shared
 * lock. Each raises the position before it unlocks. So whoever has the lock alone knows that
 * nothing past the position has been passed over, and can begin to follow a table, or more pages,
 * from there.
 */
#include "postgres.h"

#include "storage/shmem.h"
#include "utils/dsa.h"
#include "utils/timestamp.h"

#include "cache/wal/atomic_max.h"
#include "cache/wal/changes.h"
#include "cache/wal/positions.h"
#include "common/settings.h"

#define TRANCHE "pg_gpu changes"
#define FAN_OUT 32

/* Maps of up to about 500 MB of heap need no dynamic shared memory. */
#define AREA_BYTES ((size_t) 1 << 20)

typedef struct ChangeMap
{
	TableKey storage; /* with no relid */
	Oid relid;
	uint64 born; /* that table's */

	dsa_pointer levels; /* the pages', then each level above, up to a single maximum */
	BlockNumber capacity;
	pg_atomic_uint64 known_since; /* changes up to here may have been missed */
	pg_atomic_uint64 latest;	  /* of any page, also past the capacity */

	/* Since the last load. These decide only speed. */
	XLogRecPtr loaded_position;
	BlockNumber loaded_blocks;
	pg_atomic_uint32 n_changed;
	pg_atomic_uint64 n_blocks;
	pg_atomic_uint64 first_change; /* a TimestampTz, or 0 */
	TimestampTz earlier_change;	   /* its latest value before the last load reset it */
} ChangeMap;

typedef struct Changes
{
	LWLock *lock;
	pg_atomic_uint64 position;
	uint64 n_removals; /* the registry's, when orphans were last sought */
	char area[AREA_BYTES] pg_attribute_aligned(MAXIMUM_ALIGNOF);
} Changes;

static Changes *changes;
static HTAB *maps;

void
changes_request_memory(void)
{
	RequestAddinShmemSpace(sizeof(Changes));
	RequestAddinShmemSpace(hash_estimate_size(gpu_max_tables + MAX_LOADERS, sizeof(ChangeMap)));
	RequestNamedLWLockTranche(TRANCHE, 1);
}

void
changes_attach(void)
{
	HASHCTL control = {.keysize = sizeof(TableKey), .entrysize = sizeof(ChangeMap)};
	int most = gpu_max_tables + MAX_LOADERS;
	bool found;

	changes = ShmemInitStruct(TRANCHE, sizeof(Changes), &found);
	maps = ShmemInitHash("pg_gpu change maps", most, most, &control, HASH_ELEM | HASH_BLOBS);
	if (found)
		return;
	changes->lock = &GetNamedLWLockTranche(TRANCHE)->lock;
	changes->n_removals = 0;
	pg_atomic_init_u64(&changes->position, InvalidXLogRecPtr);

	dsa_area *area = dsa_create_in_place(changes->area, AREA_BYTES, changes->lock->tranche, NULL);

	dsa_pin(area);
	dsa_detach(area);
}

/* Once attached it stays so, and is never released: it is pinned for the server's life. */
static dsa_area *
shared_area(void)
{
	static dsa_area *area;

	if (area == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		area = dsa_attach_in_place(changes->area, NULL);
		dsa_pin_mapping(area);
		MemoryContextSwitchTo(caller);
	}
	return area;
}

static ChangeMap *
find_map(TableKey storage)
{
	storage.relid = InvalidOid;
	return hash_search(maps, &storage, HASH_FIND, NULL);
}

static pg_atomic_uint64 *
levels_of(const ChangeMap *map)
{
	return dsa_get_address(shared_area(), map->levels);
}

static size_t
count_entries(uint64 capacity)
{
	return capacity > 1 ? capacity + count_entries(divide_up(capacity, FAN_OUT)) : capacity;
}

/* Returns the page's last change before this one. */
static XLogRecPtr
raise_page(pg_atomic_uint64 *level, uint64 size, uint64 index, XLogRecPtr end)
{
	XLogRecPtr before = atomic_raise(&level[index], end);

	if (size > 1)
		raise_page(level + size, divide_up(size, FAN_OUT), index / FAN_OUT, end);
	return before;
}

XLogRecPtr
changes_position(void)
{
	XLogRecPtr position = pg_atomic_read_u64(&changes->position);

	pg_read_barrier();
	return position;
}

static bool
is_orphan(const ChangeMap *map)
{
	CachedTable *table = registry_find_in(map->storage.database, map->relid);

	return table == NULL || table->born != map->born;
}

static void
remove_map(ChangeMap *map)
{
	dsa_pointer levels = map->levels;

	hash_search(maps, &map->storage, HASH_REMOVE, NULL);
	if (hash_get_num_entries(maps) == 0)
		pg_atomic_write_u64(&changes->position, InvalidXLogRecPtr);
	dsa_free(shared_area(), levels);
}

/* The caller has the lock alone. The maps of this table, if any, go too. */
static void
remove_orphans(const TableId *table)
{
	HASH_SEQ_STATUS scan;
	ChangeMap *map;

	LWLockAcquire(registry->lock, LW_SHARED);
	changes->n_removals = registry->n_removals;
	hash_seq_init(&scan, maps);
	while ((map = hash_seq_search(&scan)) != NULL)
	{
		if (is_orphan(map) || (table != NULL && map->storage.database == table->database &&
							   map->relid == table->relid))
			remove_map(map);
	}
	LWLockRelease(registry->lock);
}

void
changes_forget_orphans(void)
{
	if (changes->n_removals == registry->n_removals)
		return;
	LWLockAcquire(changes->lock, LW_EXCLUSIVE);
	remove_orphans(NULL);
	LWLockRelease(changes->lock);
}

static ChangeMap *
add_map(const CachedTable *table, TableKey storage)
{
	storage.relid = InvalidOid;

	ChangeMap *map = hash_search(maps, &storage, HASH_ENTER, NULL);

	if (XLogRecPtrIsInvalid(changes_position()))
		pg_atomic_write_u64(&changes->position, wal_last_record_end());
	*map = (ChangeMap){.storage = storage, .relid = table->id.relid, .born = table->born};
	pg_atomic_init_u64(&map->known_since, changes_position());
	pg_atomic_init_u64(&map->latest, InvalidXLogRecPtr);
	pg_atomic_init_u32(&map->n_changed, 0);
	pg_atomic_init_u64(&map->n_blocks, 0);
	pg_atomic_init_u64(&map->first_change, 0);
	return map;
}

static void
replace_levels(ChangeMap *map, dsa_pointer levels, BlockNumber capacity)
{
	pg_atomic_uint64 *entries = dsa_get_address(shared_area(), levels);
	size_t n_entries = count_entries(capacity);
	dsa_pointer old = map->levels;

	for (size_t i = 0; i < n_entries; i++)
		pg_atomic_init_u64(&entries[i], InvalidXLogRecPtr);

	pg_atomic_uint64 *pages = map->capacity > 0 ? levels_of(map) : NULL;

	for (BlockNumber block = 0; pages != NULL && block < map->capacity; block++)
		raise_page(entries, capacity, block, pg_atomic_read_u64(&pages[block]));
	map->levels = levels;
	map->capacity = capacity;
	if (pages != NULL)
		dsa_free(shared_area(), old);
}

static bool
is_owned_by(const ChangeMap *map, const CachedTable *table)
{
	return map != NULL && map->born == table->born;
}

BlockNumber
changes_follow(const CachedTable *table, TableKey storage, BlockNumber n_blocks)
{
	LWLockAcquire(changes->lock, LW_SHARED);

	ChangeMap *map = find_map(storage);
	BlockNumber capacity = is_owned_by(map, table) ? map->capacity : 0;

	LWLockRelease(changes->lock);
	if (capacity > n_blocks)
		return capacity;
	capacity = Min((uint64) n_blocks + n_blocks / 4 + FAN_OUT, MaxBlockNumber);

	dsa_pointer levels = dsa_allocate_extended(
		shared_area(), count_entries(capacity) * sizeof(pg_atomic_uint64), DSA_ALLOC_HUGE);

	LWLockAcquire(changes->lock, LW_EXCLUSIVE);
	if (!is_owned_by(map = find_map(storage), table))
	{
		/* Another table may have had this file before. */
		if (map != NULL)
			remove_map(map);
		remove_orphans(&table->id);
		map = add_map(table, storage);
	}
	replace_levels(map, levels, capacity);

	/* The table may have been uncached meanwhile, and the search for orphans have come too soon. */
	changes->n_removals = registry->n_removals - 1;
	LWLockRelease(changes->lock);
	registry_wake_supervisor();
	return capacity;
}

void
changes_begin(void)
{
	(void) shared_area();
	LWLockAcquire(changes->lock, LW_SHARED);
}

void
changes_end(XLogRecPtr position)
{
	if (!XLogRecPtrIsInvalid(changes_position()))
		atomic_raise(&changes->position, position);
	LWLockRelease(changes->lock);
}

static void
note_time(ChangeMap *map)
{
	if (pg_atomic_read_u64(&map->first_change) == 0)
		pg_atomic_write_u64(&map->first_change, GetCurrentTimestamp());
}

void
changes_record(TableKey storage, BlockNumber block, XLogRecPtr end)
{
	ChangeMap *map = find_map(storage);

	if (map == NULL)
		return;

	XLogRecPtr before =
		block < map->capacity ? raise_page(levels_of(map), map->capacity, block, end) : end;

	atomic_raise(&map->latest, end);
	if (end <= map->loaded_position)
		return;
	if (block >= map->loaded_blocks)
		atomic_raise(&map->n_blocks, (uint64) block + 1);
	else if (before <= map->loaded_position)
		pg_atomic_fetch_add_u32(&map->n_changed, 1);
	note_time(map);
}

static void
lose(ChangeMap *map, XLogRecPtr end)
{
	atomic_raise(&map->known_since, end);
	if (end > map->loaded_position)
		note_time(map);
}

static void
lose_where(const Oid *database, XLogRecPtr end)
{
	HASH_SEQ_STATUS scan;
	ChangeMap *map;

	hash_seq_init(&scan, maps);
	while ((map = hash_seq_search(&scan)) != NULL)
	{
		if (database == NULL || map->storage.database == *database)
			lose(map, end);
	}
}

void
changes_lose(TableKey storage, XLogRecPtr end)
{
	ChangeMap *map = find_map(storage);

	if (map != NULL)
		lose(map, end);
	else if (!OidIsValid(storage.relfilenumber))
		lose_where(&storage.database, end);
}

void
changes_lose_all(XLogRecPtr end)
{
	lose_where(NULL, end);
}

typedef struct PageSearch
{
	XLogRecPtr since;
	uint64 *pages; /* to clear, or NULL */
	BlockNumber n_blocks;
	BlockNumber n_found;
} PageSearch;

/* Looks below one entry of a level, given by the number of levels under it. */
static void
search_below(const ChangeMap *map, pg_atomic_uint64 *levels, int height, uint64 index,
			 PageSearch *search)
{
	pg_atomic_uint64 *level = levels;
	uint64 size = map->capacity;

	for (int h = 1; h < height; h++)
	{
		level += size;
		size = divide_up(size, FAN_OUT);
	}
	for (uint64 i = index * FAN_OUT; i < Min((index + 1) * FAN_OUT, size); i++)
	{
		if (pg_atomic_read_u64(&level[i]) <= search->since)
			continue;
		if (height > 1)
			search_below(map, levels, height - 1, i, search);
		else if (i < search->n_blocks)
		{
			search->n_found++;
			if (search->pages != NULL)
				search->pages[i / 64] &= ~(UINT64CONST(1) << i % 64);
		}
	}
}

static void
search_map(const ChangeMap *map, PageSearch *search)
{
	int height = 0;

	for (uint64 size = map->capacity; size > 1; size = divide_up(size, FAN_OUT))
		height++;
	search_below(map, levels_of(map), height, 0, search);
}

static bool
knows_since(ChangeMap *map, XLogRecPtr since)
{
	return map != NULL && pg_atomic_read_u64(&map->known_since) <= since;
}

bool
changes_clear_pages(TableKey storage, XLogRecPtr since, uint64 *pages, BlockNumber n_blocks)
{
	changes_begin();

	ChangeMap *map = find_map(storage);
	bool is_known = knows_since(map, since) && n_blocks <= map->capacity;

	if (is_known)
		search_map(map, &(PageSearch){.since = since, .pages = pages, .n_blocks = n_blocks});
	LWLockRelease(changes->lock);
	return is_known;
}

Backlog
changes_backlog(TableKey storage, XLogRecPtr since)
{
	LWLockAcquire(changes->lock, LW_SHARED);

	ChangeMap *map = find_map(storage);
	Backlog backlog = {.is_lost = !knows_since(map, since)};

	if (map != NULL && pg_atomic_read_u64(&map->latest) > since)
	{
		uint64 n_blocks = pg_atomic_read_u64(&map->n_blocks);

		backlog.has_changes = true;
		backlog.n_pages = pg_atomic_read_u32(&map->n_changed);
		backlog.n_new = n_blocks - Min(n_blocks, map->loaded_blocks);
	}
	if (map != NULL && (backlog.has_changes || backlog.is_lost))
		backlog.since = (TimestampTz) pg_atomic_read_u64(&map->first_change);
	if (map != NULL)
		backlog.last = Max(backlog.since, map->earlier_change);
	LWLockRelease(changes->lock);
	return backlog;
}

void
changes_note_load(TableKey storage, XLogRecPtr position, BlockNumber n_blocks)
{
	PageSearch search = {.since = position, .n_blocks = n_blocks};

	changes_begin();

	ChangeMap *map = find_map(storage);

	if (map != NULL)
	{
		map->earlier_change =
			Max(map->earlier_change, (TimestampTz) pg_atomic_read_u64(&map->first_change));
		map->loaded_position = position;
		map->loaded_blocks = n_blocks;
		search_map(map, &search);
		pg_atomic_write_u32(&map->n_changed, search.n_found);
		pg_atomic_write_u64(&map->n_blocks, n_blocks);
		pg_atomic_write_u64(&map->first_change, pg_atomic_read_u64(&map->latest) > position
													? GetCurrentTimestamp()
													: 0);
	}
	LWLockRelease(changes->lock);
}
