/*
 * ranks.c
 *	  Sorting a dictionary's entries, or a function's results for them, in a collation.
 *
 * The backend keeps its latest rankings. A dictionary only grows, so a ranking is brought up to
 * date by sorting the new entries and merging them in. That makes a new ranking, which is kept only
 * once it is complete, so a cancel leaves the old one whole.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "executor/entry_tables.h"
#include "executor/ranks.h"

/* Room for a million short entries. */
#define KEEP_BYTES ((Size) 96 << 20)
#define KEEP_RANKINGS 32

/* A member is a code plus one, or 0 for NULL, of which a function may make a string. */
typedef uint32 Member;

typedef struct Ranking
{
	dlist_node link;
	MemoryContext context; /* of all this */
	uint64 dictionary;
	Expr *bound;
	Oid collation;
	uint32 n_members;
	Member *order; /* of those that are strings */
	uint32 n_ordered;
	Ranks ranks;
} Ranking;

typedef struct Sorter
{
	const EntryResults *results;
	Oid collation;
	bool padded;
} Sorter;

/* The most recently used comes first. */
static dlist_head rankings = DLIST_STATIC_INIT(rankings);

static TableEntry *
member_entry(const EntryResults *results, Member member)
{
	return member == 0 ? unconstify(TableEntry *, &results->of_null)
					   : (TableEntry *) results->entries.data + (member - 1);
}

static char *
member_string(const Sorter *sorter, Member member, int *length)
{
	const TableEntry *entry = member_entry(sorter->results, member);
	char *string = sorter->results->strings.data + entry->number;

	*length = sorter->padded ? bpchartruelen(string, (int) entry->length) : (int) entry->length;
	return string;
}

static int
compare_members(const void *first, const void *second, void *sorter)
{
	int a_length;
	int b_length;
	const char *a = member_string(sorter, *(const Member *) first, &a_length);
	const char *b = member_string(sorter, *(const Member *) second, &b_length);

	CHECK_FOR_INTERRUPTS();
	return varstr_cmp(a, a_length, b, b_length, ((Sorter *) sorter)->collation);
}

/* The collation is deterministic. */
static bool
members_equal(const Sorter *sorter, Member first, Member second)
{
	int a_length;
	int b_length;
	const char *a = member_string(sorter, first, &a_length);
	const char *b = member_string(sorter, second, &b_length);

	return a_length == b_length && memcmp(a, b, a_length) == 0;
}

/* The first position from "low" on whose member does not sort before this one. */
static uint32
find_place(Sorter *sorter, const Ranking *old, uint32 low, Member member)
{
	for (uint32 high = old->n_ordered; low < high;)
	{
		uint32 middle = low + (high - low) / 2;

		if (compare_members(&old->order[middle], &member, sorter) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
order_members(Ranking *ranking, Sorter *sorter, const Ranking *old)
{
	Member *added = palloc((ranking->n_members - old->n_members) * sizeof(Member));
	uint32 n_added = 0;
	uint32 taken = 0;

	for (Member member = old->n_members; member < ranking->n_members; member++)
	{
		if (member_entry(sorter->results, member)->state == ENTRY_VALUE)
			added[n_added++] = member;
	}
	qsort_arg(added, n_added, sizeof(Member), compare_members, sorter);

	ranking->order = palloc((old->n_ordered + n_added) * sizeof(Member));
	for (uint32 i = 0; i <= n_added; i++)
	{
		uint32 place = i < n_added ? find_place(sorter, old, taken, added[i]) : old->n_ordered;

		for (; taken < Min(place, old->n_ordered); taken++)
			ranking->order[ranking->n_ordered++] = old->order[taken];
		if (i < n_added)
			ranking->order[ranking->n_ordered++] = added[i];
	}
	pfree(added);
}

static StringInfoData
copy_buffer(const StringInfoData *buffer)
{
	return (StringInfoData){.data = memcpy(palloc(buffer->len), buffer->data, buffer->len),
							.len = buffer->len};
}

/* A member that is NULL, or on which the function failed, stays so. */
static void
number_members(Ranking *ranking, const Sorter *sorter)
{
	Ranks *ranks = &ranking->ranks;

	ranks->of_codes.entries = copy_buffer(&sorter->results->entries);
	ranks->of_codes.of_null = sorter->results->of_null;
	ranks->strings = copy_buffer(&sorter->results->strings);
	ranks->values = palloc(ranking->n_ordered * sizeof(TableEntry));
	for (uint32 i = 0; i < ranking->n_ordered; i++)
	{
		Member member = ranking->order[i];

		CHECK_FOR_INTERRUPTS();
		if (i == 0 || !members_equal(sorter, ranking->order[i - 1], member))
			ranks->values[ranks->n_values++] = *member_entry(sorter->results, member);
		*member_entry(&ranks->of_codes, member) = (TableEntry){.number = ranks->n_values - 1};
	}
}

/* It lives under the current memory context. "old" has the dictionary, collation and function. */
static Ranking *
make_ranking(const Ranking *old, const EntryResults *results)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu ranks", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Ranking *ranking = palloc(sizeof(Ranking));
	Sorter sorter = {.results = results,
					 .collation = old->collation,
					 .padded = base_type(exprType((Node *) old->bound)) == BPCHAROID};

	*ranking = (Ranking){.context = context,
						 .dictionary = old->dictionary,
						 .bound = copyObject(old->bound),
						 .collation = old->collation,
						 .n_members = results->entries.len / sizeof(TableEntry) + 1};
	order_members(ranking, &sorter, old);
	number_members(ranking, &sorter);
	MemoryContextSwitchTo(caller);
	return ranking;
}

/* The current translation may still read it, so it goes when that does. */
static void
forget(Ranking *ranking)
{
	dlist_delete(&ranking->link);
	MemoryContextSetParent(ranking->context, CurrentMemoryContext);
}

static void
keep(Ranking *ranking)
{
	dlist_mutable_iter iter;
	Size bytes = 0;
	int count = 0;

	MemoryContextSetParent(ranking->context, TopMemoryContext);
	dlist_push_head(&rankings, &ranking->link);
	dlist_foreach_modify (iter, &rankings)
	{
		Ranking *kept = dlist_container(Ranking, link, iter.cur);
		Size size = MemoryContextMemAllocated(kept->context, false);

		if (bytes + size > KEEP_BYTES || ++count > KEEP_RANKINGS)
			forget(kept);
		else
			bytes += size;
	}
}

static Ranking *
find_ranking(const Ranking *wanted)
{
	dlist_iter iter;

	dlist_foreach (iter, &rankings)
	{
		Ranking *kept = dlist_container(Ranking, link, iter.cur);

		if (kept->dictionary == wanted->dictionary && kept->collation == wanted->collation &&
			equal(kept->bound, wanted->bound))
			return kept;
	}
	return NULL;
}

const Ranks *
supply_ranks(void *context, const EntryFunction *function, Oid collation, Refusal *refusal)
{
	EntryTables *tables = context;
	const EntriesReply *reply =
		cache_job_entries(tables->job, function->source, function->column, 0, refusal);

	if (reply == NULL)
		return NULL;

	Ranking empty = {
		.dictionary = reply->dictionary, .bound = function->bound, .collation = collation};
	Ranking *old = find_ranking(&empty);

	if (old != NULL && old->n_members > reply->total)
	{
		dlist_move_head(&rankings, &old->link);
		return &old->ranks;
	}

	const EntryResults *results = supply_entries(tables, function, refusal);

	if (results == NULL)
		return NULL;

	Ranking *ranking = make_ranking(old != NULL ? old : &empty, results);

	if (old != NULL)
		forget(old);
	keep(ranking);
	return &ranking->ranks;
}
