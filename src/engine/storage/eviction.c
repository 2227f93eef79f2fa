/*
 * eviction.c
 *	  Making room for a load, at the cost of the columns that queries have used least recently.
 *
 * A load may evict only columns that were last used before its own table was. Unless a user asked
 * for it, they must also have been idle for the load's cold_ms, so two tables that are both in use
 * never take turns at evicting each other. It takes as long for a column to give way to more pages
 * of its own table, or of a partition beside it.
 *
 * A dictionary that partitions share is freed only with the last of their columns.
 */
#include <stdlib.h>

#include "engine/runtime/memory_queue.h"
#include "engine/storage/eviction.h"

typedef struct Victim
{
	TableKey table;
	ColumnKey column;
	uint64_t last_use_ms;
	uint64_t queried_ms;
	uint64_t bytes;
	uint64_t pending;		  /* those of them that are in the chunk to come */
	const Dictionary *shared; /* with other partitions, or NULL. Only compared */
	uint64_t shared_bytes;
	bool stays;	  /* it is listed only because it holds that dictionary */
	bool is_last; /* of those that hold it, so its bytes include the dictionary's */
	bool needed;  /* for the last one's sake */
	bool spared;
	bool is_own; /* of the version being built, rather than of one in the catalog */
} Victim;

typedef struct Victims
{
	Victim *items;
	size_t count;
	size_t capacity;
} Victims;

static uint64_t
last_use(const Version *version, uint32_t c)
{
	return CORE_MAX(version->states[c].queried_ms, version->asked_ms);
}

static uint64_t
table_last_use(const Version *version)
{
	uint64_t last = version->asked_ms;

	for (uint32_t c = 0; c < version->n_columns; c++)
		last = CORE_MAX(last, last_use(version, c));
	return last;
}

static bool
is_same_table(TableKey a, TableKey b)
{
	return a.database == b.database && a.relid == b.relid;
}

/* Columns of this version may go if their last use was before the time returned. */
static uint64_t
cutoff(const Load *load, const Version *version, uint64_t claim_ms)
{
	const Version *next = load->next;

	if (version == next || (next->family.root != 0 && version->family.root == next->family.root &&
							version->key.database == next->key.database))
		return claim_ms - load->cold_ms;
	return load->asked ? claim_ms : CORE_MIN(claim_ms, clock_ms() - load->cold_ms);
}

static void
add_victim(Victims *victims, Victim victim)
{
	if (victim.bytes == 0 && victim.shared == NULL)
		return;
	if (victims->count == victims->capacity)
	{
		victims->capacity = 2 * victims->capacity + 16;
		victims->items = host_resize(victims->items, victims->capacity, sizeof(Victim));
	}
	victims->items[victims->count++] = victim;
}

static Victim
victim_of(const Version *version, uint32_t c)
{
	return (Victim){.table = version->key,
					.column = version->columns[c],
					.last_use_ms = last_use(version, c),
					.queried_ms = version->states[c].queried_ms,
					.bytes = version_column_bytes(version, c)};
}

static int
compare_victims(const void *left, const void *right)
{
	const Victim *a = left;
	const Victim *b = right;

	if (a->last_use_ms != b->last_use_ms)
		return a->last_use_ms < b->last_use_ms ? -1 : 1;
	if (a->queried_ms != b->queried_ms)
		return a->queried_ms < b->queried_ms ? -1 : 1;
	if (a->is_last != b->is_last)
		return a->is_last - b->is_last;
	return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static int
compare_holders(const void *left, const void *right)
{
	const Victim *a = left;
	const Victim *b = right;

	if (a->shared != b->shared)
		return (uintptr_t) a->shared < (uintptr_t) b->shared ? -1 : 1;
	return a->stays != b->stays ? a->stays - b->stays : compare_victims(a, b);
}

/* Counts each shared dictionary with its last holder, and drops the holders that stay. */
static void
credit_dictionaries(Victims *victims)
{
	size_t n_left = 0;

	if (victims->count > 1)
		qsort(victims->items, victims->count, sizeof(Victim), compare_holders);
	for (size_t i = 0; i < victims->count; i++)
	{
		Victim victim = victims->items[i];

		victim.is_last = victim.shared != NULL &&
						 (i + 1 == victims->count || victims->items[i + 1].shared != victim.shared);
		victim.bytes += victim.is_last ? victim.shared_bytes : 0;
		if (!victim.stays)
			victims->items[n_left++] = victim;
	}
	victims->count = n_left;
}

/* Lists other tables' columns. With "superseded", also all of a version that the load replaces. */
static Victims
list_victims(const Load *load, uint64_t claim_ms, bool superseded)
{
	Victims victims = {0};
	size_t n_versions;
	Version **versions = versions_list(&load->ticket, &n_versions);

	for (size_t v = 0; v < n_versions; v++)
	{
		const Version *version = versions[v];
		bool is_old = is_same_table(version->key, load->next->key);
		uint64_t before_ms = cutoff(load, version, claim_ms);

		for (uint32_t c = 0; c < version->n_columns; c++)
		{
			Dictionary *shared = version->family.root != 0 ? version->dictionaries[c] : NULL;

			if (is_old ? !superseded : last_use(version, c) >= before_ms)
			{
				add_victim(&victims, (Victim){.shared = shared, .stays = true});
				continue;
			}

			Victim victim = victim_of(version, c);

			victim.shared = shared;
			victim.shared_bytes = dictionary_bytes(shared);
			if (is_old)
				victim.last_use_ms = 0;
			add_victim(&victims, victim);
		}
		version_release(versions[v]);
	}
	free(versions);
	for (uint32_t c = 0; c < load->next->n_columns; c++)
		add_victim(&victims, (Victim){.shared = load->next->dictionaries[c], .stays = true});
	credit_dictionaries(&victims);
	return victims;
}

/* What a load could have for a column last used then, if it replaced the current version. */
static uint64_t
room_for(const Load *load, const Version *current, uint64_t claim_ms)
{
	Victims victims = list_victims(load, claim_ms, false);
	uint64_t room = cache_room();

	for (size_t i = 0; i < victims.count; i++)
		room += victims.items[i].bytes;
	for (uint32_t c = 0; c < current->n_columns; c++)
		if (last_use(current, c) < cutoff(load, load->next, claim_ms))
			room += version_column_bytes(current, c);
	free(victims.items);
	return room;
}

void
eviction_plan(Load *load, const Version *current)
{
	Version *next = load->next;
	uint64_t promised = 0;

	next->asked_ms = load->asked || current == NULL ? clock_ms() + 1 : current->asked_ms;
	version_copy_uses(next, current);
	for (uint32_t c = 0; c < next->n_columns && current != NULL && !load->asked; c++)
	{
		int old = version_find_column(current, &next->columns[c]);

		if (old < 0 || !version_lacks(current, old))
			continue;

		const Eviction *eviction = &current->states[old].eviction;
		uint64_t queried_ms = next->states[c].queried_ms;
		double share = CORE_MIN((double) load->expected_rows / (double) (eviction->rows + 1), 1);
		uint64_t bytes = (uint64_t) ((double) eviction->bytes * share);

		if (queried_ms >= CORE_MAX(eviction->at_ms, cutoff(load, next, table_last_use(next))) &&
			promised + bytes <= room_for(load, current, queried_ms))
			promised += bytes;
		else
			next->states[c].eviction = *eviction;
	}
}

static void
evict_from_catalog(const Load *load, const Victim *victim)
{
	Version *version = versions_find(victim->table);
	int c = version == NULL ? -1 : version_find_column(version, &victim->column);

	if (c >= 0 && !version_lacks(version, c))
	{
		Version *smaller = version_without(version, c);

		versions_replace(&load->ticket, version, smaller);
		version_release(smaller);
	}
	version_release(version);
}

static void
evict_own(Load *load, const Victim *victim)
{
	uint32_t c = version_find_column(load->next, &victim->column);
	Version *base = load->base;
	uint64_t rows = base->rows;

	load->base = version_without(base, c);
	version_release(base);
	for (uint32_t i = 0; i < load->added.count; i++)
	{
		Chunk *chunk = load->added.chunks[i];

		rows += chunk->n_rows;
		load->added.chunks[i] = chunk_without(chunk, c);
		chunk_release(chunk);
	}
	version_mark_evicted(load->next, c, victim->bytes, rows);
	evict_from_catalog(load, victim);
}

static bool
own_column_may_go(const Load *load, uint32_t c, uint64_t claim_ms)
{
	return last_use(load->next, c) < cutoff(load, load->next, claim_ms);
}

static uint64_t
own_column_bytes(const Load *load, uint32_t c)
{
	uint64_t bytes = version_column_bytes(load->base, c);

	for (uint32_t i = 0; i < load->added.count; i++)
		bytes += load->added.chunks[i]->columns[c].bytes;
	return bytes;
}

static void
add_own_victims(Victims *victims, const Load *load, const Chunk *chunk, uint64_t claim_ms)
{
	for (uint32_t c = 0; c < load->next->n_columns; c++)
	{
		if (!own_column_may_go(load, c, claim_ms))
			continue;

		Victim victim = victim_of(load->next, c);

		victim.is_own = true;
		victim.pending = chunk->columns[c].bytes;
		victim.bytes = victim.pending + own_column_bytes(load, c);
		add_victim(victims, victim);
	}
}

int64_t
eviction_room_after(Load *load, const uint64_t *bytes)
{
	load_note_uses(load);

	uint64_t claim_ms = table_last_use(load->next);
	Victims victims = list_victims(load, claim_ms, !load->extends);
	uint64_t room = cache_room();
	uint64_t wanted = 0;

	for (size_t i = 0; i < victims.count; i++)
		room += victims.items[i].bytes;
	free(victims.items);
	for (uint32_t c = 0; c < load->next->n_columns; c++)
	{
		if (own_column_may_go(load, c, claim_ms))
			room += own_column_bytes(load, c);
		else if (!version_lacks(load->next, c))
			wanted += bytes[c];
	}
	return (int64_t) (room - wanted);
}

/*
 * Cuts the list to the coldest that free so many bytes, and spares those that the rest make
 * needless: evicting a small column frees little, and bringing it back reads its whole table.
 */
static void
choose_victims(Victims *victims, uint64_t wanted)
{
	uint64_t freed = 0;
	size_t n = 0;

	if (victims->count > 1)
		qsort(victims->items, victims->count, sizeof(Victim), compare_victims);
	while (n < victims->count && freed < wanted)
		freed += victims->items[n++].bytes;
	for (victims->count = n; n > 0; n--)
	{
		Victim *victim = &victims->items[n - 1];

		victim->spared = !victim->needed && freed - victim->bytes >= wanted;
		freed -= victim->spared ? victim->bytes : 0;
		for (size_t i = 0; i < n && victim->is_last && !victim->spared; i++)
			victims->items[i].needed |= victims->items[i].shared == victim->shared;
	}
}

bool
eviction_make_room(Load *load, const Chunk *chunk)
{
	load_note_uses(load);

	uint64_t claim_ms = table_last_use(load->next);
	Victims victims = list_victims(load, claim_ms, !load->extends);
	uint64_t room = cache_room();
	uint64_t bytes = chunk->bytes;
	size_t n_evicted = 0;

	add_own_victims(&victims, load, chunk, claim_ms);
	choose_victims(&victims, bytes - CORE_MIN(room, bytes));
	for (size_t i = 0; i < victims.count; i++)
	{
		const Victim *victim = &victims.items[i];

		if (victim->spared)
			continue;
		if (victim->is_own)
			evict_own(load, victim);
		else
			evict_from_catalog(load, victim);
		room += victim->bytes - victim->pending;
		bytes -= victim->pending;
		n_evicted++;
	}
	free(victims.items);

	/* Queries that began earlier still hold the columns. */
	for (uint64_t since_ms = clock_ms(); n_evicted > 0 && cache_room() < CORE_MIN(room, bytes);)
		if (!turn_pause(load->work, since_ms))
			return false;
	return n_evicted > 0;
}
