/*
 * shared_dictionaries.c
 *	  The dictionaries that the partitions of one table share.
 *
 * With one dictionary for a column, a query over many partitions groups by codes as it would over
 * one table. Nothing here is needed for a right answer: each chunk is read through its own
 * version's dictionary, and a query has codes only if all its chunks agree.
 *
 * The list holds no references, so a dictionary goes with the last version that uses it.
 */
#include <stdlib.h>
#include <sys/queue.h>

#include "engine/storage/shared_dictionaries.h"

/*
 * A small partition says little about the others. So it takes the dictionary whatever its own
 * strings are like, as long as that stays this small.
 */
#define TRIAL_ENTRIES 65536
#define TRIAL_BYTES (8u << 20)

typedef struct Shared
{
	LIST_ENTRY(Shared) link;
	uint32_t database;
	uint32_t root;
	int32_t attnum;
	Dictionary *dictionary;
	uint64_t n_rows;	  /* that published loads have added to the tables that use it */
	uint32_t best_sample; /* the most values of a first batch that would have paid by itself */
} Shared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Shared) all_shared = LIST_HEAD_INITIALIZER(all_shared);

static void
unlist(Shared *shared)
{
	LIST_REMOVE(shared, link);
	free(shared);
}

/* Needs the lock. */
static Shared *
find_shared(Family family, const ColumnKey *column)
{
	Shared *shared = LIST_FIRST(&all_shared);

	while (shared != NULL && (shared->database != family.database || shared->root != family.root ||
							  shared->attnum != column->root_attnum))
		shared = LIST_NEXT(shared, link);
	return shared;
}

/* Retains the column's dictionary, making one if there is none. Needs the lock. */
static Shared *
take_shared(Family family, const ColumnKey *column)
{
	Shared *shared = find_shared(family, column);

	if (shared != NULL && dictionary_try_retain(shared->dictionary))
		return shared;
	if (shared != NULL)
		unlist(shared);
	shared = host_zeroed(1, sizeof(Shared));
	*shared = (Shared){.database = family.database,
					   .root = family.root,
					   .attnum = column->root_attnum,
					   .dictionary = dictionary_create(family.rows)};
	LIST_INSERT_HEAD(&all_shared, shared, link);
	return shared;
}

static bool
fits_trial(Dictionary *dictionary, const BatchColumn *sample)
{
	return dictionary_size(dictionary) + sample->n_values <= TRIAL_ENTRIES &&
		   dictionary_bytes(dictionary) + sample->ends[sample->n_rows - 1] <= TRIAL_BYTES;
}

static bool
pays_alone(const BatchColumn *sample, uint64_t rows)
{
	Dictionary *trial = dictionary_for(sample, rows);

	dictionary_release(trial);
	return trial != NULL;
}

/* What the siblings have shown counts only for a partition that is not much larger than they. */
static bool
pays_in_siblings(const Shared *shared, Family family, const BatchColumn *sample)
{
	return sample->n_values < shared->best_sample / 2 ||
		   (sample->n_values / 2 < shared->n_rows &&
			looks_repetitive((double) shared->n_rows, dictionary_size(shared->dictionary),
							 (double) family.rows));
}

/* Adds to what is known of the dictionary, if it is still the column's. */
static void
note(Family family, const ColumnKey *column, const Dictionary *dictionary, uint64_t n_rows,
	 uint32_t sample)
{
	pthread_mutex_lock(&lock);

	Shared *shared = find_shared(family, column);

	if (shared != NULL && shared->dictionary == dictionary)
	{
		shared->n_rows += n_rows;
		shared->best_sample = CORE_MAX(shared->best_sample, sample);
	}
	pthread_mutex_unlock(&lock);
}

Dictionary *
family_dictionary(Family family, const ColumnKey *column, const BatchColumn *sample)
{
	if (column->is_ranked)
		family.rows = UINT64_MAX;
	if (family.root == 0)
		return column->is_ranked ? dictionary_create(family.rows)
								 : dictionary_for(sample, family.rows);

	pthread_mutex_lock(&lock);

	const Shared *shared = take_shared(family, column);
	Dictionary *dictionary = shared->dictionary;
	bool pays = column->is_ranked || pays_in_siblings(shared, family, sample);

	pthread_mutex_unlock(&lock);
	if (!pays && !fits_trial(dictionary, sample))
	{
		if (!pays_alone(sample, family.rows))
		{
			dictionary_release(dictionary);
			return NULL;
		}
		note(family, column, dictionary, 0, sample->n_values);
	}
	dictionary_expect(dictionary, family.rows);
	return dictionary;
}

void
family_add_rows(Family family, const ColumnKey *column, const Dictionary *dictionary,
				uint64_t n_rows)
{
	if (family.root != 0 && dictionary != NULL)
		note(family, column, dictionary, n_rows, 0);
}

bool
family_keeps(Family family, const ColumnKey *column, Dictionary *dictionary)
{
	if (dictionary == NULL)
		return true;

	pthread_mutex_lock(&lock);

	const Shared *shared = find_shared(family, column);
	bool current = shared != NULL && shared->dictionary == dictionary;

	pthread_mutex_unlock(&lock);
	if (current)
		dictionary_expect(dictionary, family.rows);
	return current;
}

bool
family_renew(Family family)
{
	bool renewed = false;

	pthread_mutex_lock(&lock);
	for (Shared *shared = LIST_FIRST(&all_shared), *next; shared != NULL; shared = next)
	{
		next = LIST_NEXT(shared, link);
		if (shared->database == family.database && shared->root == family.root &&
			dictionary_is_mostly_dead(shared->dictionary, family.rows))
		{
			unlist(shared);
			renewed = true;
		}
	}
	pthread_mutex_unlock(&lock);
	return renewed;
}

void
family_forget(const Dictionary *dictionary)
{
	pthread_mutex_lock(&lock);

	Shared *shared = LIST_FIRST(&all_shared);

	while (shared != NULL && shared->dictionary != dictionary)
		shared = LIST_NEXT(shared, link);
	if (shared != NULL)
		unlist(shared);
	pthread_mutex_unlock(&lock);
}
