/*
 * placing.c
 *	  Finding the places of a dictionary's newer entries among those that the engine has ranked.
 *
 * The newer entries are sorted with PostgreSQL's own comparator. Then, in rounds, the middle one of
 * each range of ranked entries is fetched, and divides those newer entries that lie in that range.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "cache/scan/placing.h"

/* Of the newer entries that are placed at once. */
#define MOST_BYTES (32u << 20)

typedef struct Entry
{
	const char *bytes;
	uint32 length;
	uint32 code;
} Entry;

/* The newer entries from "first" to before "end" have positions from "least" to "most". */
typedef struct Search
{
	uint32 first;
	uint32 end;
	uint32 least;
	uint32 most;
} Search;

typedef struct Placing
{
	Engine *engine;
	const RankedSource *column;
	Entry *entries;
	EntryPlace *placements;
	uint32 count;
} Placing;

bool
placing_begin(Engine *engine, const RankedSource *column, OrderReply *order)
{
	OrderRequest request = {column->source, column->column, column->collation};
	struct iovec part = message_part(&request, sizeof(request));
	const OrderReply *reply = engine_call(engine, REQUEST_ORDER, &part, 1);

	if (reply != NULL)
		*order = *reply;
	return reply != NULL;
}

static Entry
entry_of(const RankedSource *column, const EntriesReply *reply, uint32 i)
{
	const uint32 *ends = (const uint32 *) (reply + 1);
	uint32 start = i > 0 ? ends[i - 1] : 0;
	const char *bytes = (const char *) (ends + round_up(reply->count, 2)) + start;
	int length = (int) (ends[i] - start);

	return (Entry){bytes,
				   column->padded ? bpchartruelen(unconstify(char *, bytes), length) : length, 0};
}

static bool
fetch_entries(Placing *placing, uint32 first, uint32 count)
{
	for (size_t n_bytes = 0; placing->count < count && n_bytes < MOST_BYTES;)
	{
		EntriesRequest request = {placing->column->source, placing->column->column,
								  first + placing->count};
		struct iovec part = message_part(&request, sizeof(request));
		const EntriesReply *reply = engine_call(placing->engine, REQUEST_ENTRIES, &part, 1);

		if (reply == NULL)
			return false;
		for (uint32 i = 0; i < reply->count && placing->count < count; i++)
		{
			Entry entry = entry_of(placing->column, reply, i);

			entry.bytes = memcpy(palloc(entry.length), entry.bytes, entry.length);
			entry.code = first + placing->count;
			placing->entries[placing->count++] = entry;
			n_bytes += entry.length;
		}
	}
	return true;
}

static int
compare_entries(const void *first, const void *second, void *column)
{
	const Entry *a = first;
	const Entry *b = second;

	CHECK_FOR_INTERRUPTS();
	return varstr_cmp(a->bytes, (int) a->length, b->bytes, (int) b->length,
					  ((const RankedSource *) column)->collation);
}

/* The first of the search's entries that sorts after this one. */
static uint32
find_split(const Placing *placing, Search search, Entry middle)
{
	while (search.first < search.end)
	{
		uint32 tried = search.first + (search.end - search.first) / 2;

		if (compare_entries(&placing->entries[tried], &middle, (void *) placing->column) < 0)
			search.first = tried + 1;
		else
			search.end = tried;
	}
	return search.first;
}

/* Adds it to those that go on, unless it is over. Returns their new count. */
static uint32
add_search(Placing *placing, Search *searches, uint32 count, Search search)
{
	if (search.first < search.end && search.least < search.most)
	{
		searches[count] = search;
		return count + 1;
	}
	for (uint32 i = search.first; i < search.end; i++)
		placing->placements[i] = (EntryPlace){placing->entries[i].code, search.least};
	return count;
}

static void *
send_list(const Placing *placing, RequestCode code, bool keep, const void *items, uint32 count,
		  size_t size)
{
	ListRequest request = {placing->column->source, placing->column->column, count, keep, 0};
	struct iovec message[] = {message_part(&request, sizeof(request)),
							  message_part(items, count * size)};

	return engine_call(placing->engine, code, message, lengthof(message));
}

/* A reply has only as many of the middle entries as fit the shared buffer, so it may take several.
 */
static bool
divide_searches(Placing *placing, const Search *searches, const uint32 *middles, uint32 count,
				Search *halves, uint32 *n_halves)
{
	for (uint32 i = 0; i < count;)
	{
		const EntriesReply *reply = send_list(placing, REQUEST_RANKED_ENTRIES, false, middles + i,
											  count - i, sizeof(uint32));

		if (reply == NULL)
			return false;
		for (uint32 e = 0; e < reply->count; e++, i++)
		{
			Search whole = searches[i];
			uint32 split = find_split(placing, whole, entry_of(placing->column, reply, e));

			*n_halves = add_search(placing, halves, *n_halves,
								   (Search){whole.first, split, whole.least, middles[i]});
			*n_halves = add_search(placing, halves, *n_halves,
								   (Search){split, whole.end, middles[i] + 1, whole.most});
		}
	}
	return true;
}

static bool
find_positions(Placing *placing, uint32 n_ranked)
{
	Search *searches = palloc(placing->count * sizeof(Search));
	Search *halves = palloc(placing->count * sizeof(Search));
	uint32 *middles = palloc(placing->count * sizeof(uint32));
	uint32 count = add_search(placing, searches, 0, (Search){0, placing->count, 0, n_ranked});

	while (count > 0)
	{
		uint32 n_halves = 0;

		for (uint32 i = 0; i < count; i++)
			middles[i] = searches[i].least + (searches[i].most - searches[i].least) / 2;
		if (!divide_searches(placing, searches, middles, count, halves, &n_halves))
			return false;
		memcpy(searches, halves, n_halves * sizeof(Search));
		count = n_halves;
	}
	return true;
}

bool
placing_add(Engine *engine, const RankedSource *column, OrderReply order, uint32 most, bool keep,
			uint32 *n_placed)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu placing", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	uint32 count = Min(order.total - order.n_ranked, most);
	Placing placing = {engine, column, palloc(count * sizeof(Entry)),
					   palloc(count * sizeof(EntryPlace)), 0};
	bool placed = fetch_entries(&placing, order.n_ranked, count);

	qsort_arg(placing.entries, placing.count, sizeof(Entry), compare_entries, (void *) column);
	placed = placed && find_positions(&placing, order.n_ranked) &&
			 send_list(&placing, REQUEST_PLACE, keep, placing.placements, placing.count,
					   sizeof(EntryPlace)) != NULL;
	*n_placed = placing.count;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return placed;
}
