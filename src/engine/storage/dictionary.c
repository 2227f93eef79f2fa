/*
 * dictionary.c
 *	  A column's distinct strings: a hash table on the host, and their image on the device.
 */
#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/storage/dictionary_table.h"
#include "engine/storage/shared_dictionaries.h"

/* A table of so few rows gets dictionaries for the functions they bring, repeats or not. */
#define FEW_ROWS 256

/* Dead entries that are never worth a reload. */
#define SPARE_ENTRIES 4096

static uint64_t
image_bytes(const DictionaryImage *image)
{
	return (image->entry_capacity + 1) * sizeof(uint32_t) + image->byte_capacity;
}

/* With room for half as much again. NULL if there is no memory. */
static DictionaryImage *
image_create(uint64_t n_entries, uint64_t n_bytes)
{
	DictionaryImage *image = host_zeroed(1, sizeof(DictionaryImage));

	image->references = 1;
	image->entry_capacity = n_entries + n_entries / 2;
	image->byte_capacity = n_bytes + n_bytes / 2;
	image->offsets = cache_allocate(image_bytes(image));
	if (image->offsets == NULL)
	{
		free(image);
		return NULL;
	}
	image->bytes = (uint8_t *) (image->offsets + image->entry_capacity + 1);
	return image;
}

/* Brings the image up to date, touching nothing that a query may be reading. Needs the lock. */
static bool
update_image(Dictionary *dictionary)
{
	DictionaryImage *old = dictionary->image;
	DictionaryImage *image = old;
	const uint32_t *offsets = dictionary->offsets;
	uint32_t first = dictionary->n_uploaded;
	uint32_t end = dictionary->n_entries;

	if (old == NULL || end > old->entry_capacity || offsets[end] > old->byte_capacity)
	{
		if ((image = image_create(end, offsets[end])) == NULL)
			return false;
		backend.upload(image->offsets, offsets, sizeof(uint32_t));
		first = 0;
	}
	if (end > first)
	{
		backend.upload(image->offsets + first + 1, offsets + first + 1,
					   (end - first) * sizeof(uint32_t));
		backend.upload(image->bytes + offsets[first], dictionary->bytes + offsets[first],
					   offsets[end] - offsets[first]);
	}
	backend.wait();
	if (image != old)
	{
		pthread_mutex_lock(&dictionary->image_lock);
		dictionary->image = image;
		pthread_mutex_unlock(&dictionary->image_lock);
		dictionary_image_release(old);
	}
	dictionary->n_uploaded = end;
	return true;
}

static bool
upload_entries(Dictionary *dictionary)
{
	uint32_t n_needed = dictionary->n_entries;

	if (dictionary->n_uploaded >= n_needed)
		return true;
	pthread_rwlock_wrlock(&dictionary->lock);

	bool uploaded = update_image(dictionary);

	pthread_rwlock_unlock(&dictionary->lock);
	return uploaded;
}

/* The host's copy must not go on growing once the device has no room for it. */
bool
dictionary_encode(Dictionary *dictionary, const BatchColumn *column, uint32_t *codes)
{
	return (dictionary->n_uploaded < 0 || upload_entries(dictionary)) &&
		   encode_on_host(dictionary, column, codes) && upload_entries(dictionary);
}

/*
 * A sample of n values from a column of d distinct ones has about n * n / 2d repeats, while those
 * are few. A dictionary pays if each string will come four times.
 */
bool
looks_repetitive(double n_values, double n_distinct, double expected_rows)
{
	double repeats = n_values - n_distinct;

	return repeats >= n_distinct ||
		   (repeats >= 16 && n_values * n_values / (2 * repeats) <= expected_rows / 4);
}

Dictionary *
dictionary_create(uint64_t expected_rows)
{
	Dictionary *dictionary = host_zeroed(1, sizeof(Dictionary));

	if (getentropy(&dictionary->identity, sizeof(dictionary->identity)) != 0)
		err(EXIT_FAILURE, "could not get a random number");
	dictionary->references = 1;
	dictionary->n_uploaded = -1;
	dictionary->lock = (pthread_rwlock_t) PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	pthread_mutex_init(&dictionary->image_lock, NULL);
	grow_slots(dictionary);
	dictionary_expect(dictionary, expected_rows);
	return dictionary;
}

void
dictionary_expect(Dictionary *dictionary, uint64_t rows)
{
	uint32_t limit = CORE_MIN(CORE_MAX(rows / 2, DICTIONARY_LEAST_ROOM), MAX_ENTRIES);

	if (limit <= dictionary->entry_limit)
		return;
	pthread_rwlock_wrlock(&dictionary->lock);
	dictionary->entry_limit = CORE_MAX(dictionary->entry_limit, limit);
	pthread_rwlock_unlock(&dictionary->lock);
}

bool
dictionary_is_mostly_dead(Dictionary *dictionary, uint64_t rows)
{
	return dictionary_size(dictionary) > 2 * rows + SPARE_ENTRIES;
}

Dictionary *
dictionary_for(const BatchColumn *sample, uint64_t expected_rows)
{
	expected_rows = CORE_MAX(expected_rows, sample->n_rows);

	Dictionary *dictionary = dictionary_create(expected_rows);
	uint32_t *codes = host_resize(NULL, sample->n_rows, sizeof(uint32_t));
	bool pays = encode_on_host(dictionary, sample, codes) &&
				(expected_rows <= FEW_ROWS ||
				 looks_repetitive(sample->n_values, dictionary->n_entries, (double) expected_rows));

	free(codes);
	if (pays)
		return dictionary;
	dictionary_release(dictionary);
	return NULL;
}

Dictionary *
dictionary_retain(Dictionary *dictionary)
{
	if (dictionary != NULL)
		dictionary->references++;
	return dictionary;
}

bool
dictionary_try_retain(Dictionary *dictionary)
{
	uint32_t count = dictionary->references;

	while (count > 0 && !atomic_compare_exchange_weak(&dictionary->references, &count, count + 1))
		continue;
	return count > 0;
}

void
dictionary_release(Dictionary *dictionary)
{
	if (dictionary == NULL || --dictionary->references > 0)
		return;
	family_forget(dictionary);
	dictionary_image_release(dictionary->image);
	ordering_release(dictionary->ordering);
	pthread_rwlock_destroy(&dictionary->lock);
	pthread_mutex_destroy(&dictionary->image_lock);
	free(dictionary->slots);
	free(dictionary->offsets);
	free(dictionary->bytes);
	free(dictionary);
}

static size_t
entries_bytes(const uint32_t *offsets, uint32_t count)
{
	return entries_reply_bytes(count, offsets[count] - offsets[0]);
}

EntriesReply *
dictionary_entries(Dictionary *dictionary, uint32_t first, size_t *length)
{
	pthread_rwlock_rdlock(&dictionary->lock);

	uint32_t total = dictionary->n_entries;
	const uint32_t *offsets = dictionary->offsets + CORE_MIN(first, total);
	uint32_t count = first < total;

	while (first + count < total && entries_bytes(offsets, count + 1) <= SHARED_BUFFER_BYTES)
		count++;
	*length = entries_bytes(offsets, count);

	EntriesReply *reply = host_zeroed(*length, 1);
	uint32_t *ends = (uint32_t *) (reply + 1);

	*reply = (EntriesReply){dictionary->identity, count, total};
	for (uint32_t i = 0; i < count; i++)
		ends[i] = offsets[i + 1] - offsets[0];
	if (count > 0)
		memcpy(ends + round_up(count, 2), dictionary->bytes + offsets[0], ends[count - 1]);
	pthread_rwlock_unlock(&dictionary->lock);
	return reply;
}

uint32_t
dictionary_size(Dictionary *dictionary)
{
	return dictionary == NULL ? 0 : dictionary->n_entries;
}

uint64_t
dictionary_bytes(Dictionary *dictionary)
{
	if (dictionary == NULL)
		return 0;
	pthread_mutex_lock(&dictionary->image_lock);

	uint64_t bytes = (dictionary->image == NULL ? 0 : image_bytes(dictionary->image)) +
					 ordering_bytes(dictionary->ordering);

	pthread_mutex_unlock(&dictionary->image_lock);
	return bytes;
}

DictionaryImage *
dictionary_image(Dictionary *dictionary)
{
	if (dictionary == NULL)
		return NULL;
	pthread_mutex_lock(&dictionary->image_lock);

	DictionaryImage *image = dictionary->image;

	if (image != NULL)
		image->references++;
	pthread_mutex_unlock(&dictionary->image_lock);
	return image;
}

void
dictionary_image_release(DictionaryImage *image)
{
	if (image == NULL || --image->references > 0)
		return;
	cache_release(image->offsets, image_bytes(image));
	free(image);
}
