/*
 * ordering.c
 *	  The order of a dictionary's first entries in a collation.
 */
#include <stdlib.h>

#include "engine/storage/dictionary_table.h"

uint64_t
ordering_bytes(const Ordering *ordering)
{
	return ordering != NULL ? 2 * sizeof(uint32_t) * ordering->n_ranked : 0;
}

static Ordering *
ordering_create(uint32_t collation, uint32_t n_ranked)
{
	Ordering *ordering = host_zeroed(1, sizeof(Ordering));

	ordering->references = 1;
	ordering->collation = collation;
	ordering->n_ranked = n_ranked;
	ordering->codes = host_resize(NULL, n_ranked, sizeof(uint32_t));
	return ordering;
}

void
ordering_release(Ordering *ordering)
{
	if (ordering == NULL || --ordering->references > 0)
		return;
	if (ordering->device != NULL)
		cache_release(ordering->device, ordering_bytes(ordering));
	free(ordering->codes);
	free(ordering);
}

void
order_unpin(PinnedOrder *pinned)
{
	ordering_release(pinned->ordering);
	free(pinned->placements);
	*pinned = (PinnedOrder){0};
}

void
order_pin(PinnedOrder *pinned, Dictionary *dictionary, uint32_t collation)
{
	order_unpin(pinned);
	pthread_mutex_lock(&dictionary->image_lock);
	if (dictionary->ordering != NULL && dictionary->ordering->collation == collation)
	{
		pinned->ordering = dictionary->ordering;
		pinned->ordering->references++;
	}
	pthread_mutex_unlock(&dictionary->image_lock);
	if (pinned->ordering == NULL)
		pinned->ordering = ordering_create(collation, 0);
}

/* How many of them one reply takes, and its length. Needs the dictionary's lock. */
static uint32_t
count_fitting(const Dictionary *dictionary, const uint32_t *codes, const uint32_t *ranks,
			  uint32_t n_ranks, size_t *length)
{
	uint64_t n_bytes = 0;
	uint32_t count = 0;

	for (; count < n_ranks; count++)
	{
		const uint32_t *offsets = dictionary->offsets + codes[ranks[count]];
		uint64_t with_next = n_bytes + (offsets[1] - offsets[0]);

		if (count > 0 && entries_reply_bytes(count + 1, with_next) > SHARED_BUFFER_BYTES)
			break;
		n_bytes = with_next;
	}
	*length = entries_reply_bytes(count, n_bytes);
	return count;
}

EntriesReply *
order_entries(const PinnedOrder *pinned, Dictionary *dictionary, Work *work, const uint32_t *ranks,
			  uint32_t count, size_t *length)
{
	const uint32_t *codes = pinned->ordering->codes;

	for (uint32_t i = 0; i < count; i++)
	{
		if (ranks[i] >= pinned->ordering->n_ranked || (i > 0 && ranks[i] <= ranks[i - 1]))
		{
			work_fail(work, STATUS_BAD_REQUEST, "ranks are out of range or out of order");
			return NULL;
		}
	}
	pthread_rwlock_rdlock(&dictionary->lock);
	count = count_fitting(dictionary, codes, ranks, count, length);

	EntriesReply *reply = host_zeroed(*length, 1);
	uint32_t *ends = (uint32_t *) (reply + 1);
	uint8_t *bytes = (uint8_t *) (ends + round_up(count, 2));

	*reply = (EntriesReply){dictionary->identity, count, dictionary->n_entries};
	for (uint32_t i = 0, end = 0; i < count; i++)
	{
		const uint32_t *offsets = dictionary->offsets + codes[ranks[i]];

		memcpy(bytes + end, dictionary->bytes + offsets[0], offsets[1] - offsets[0]);
		ends[i] = end += offsets[1] - offsets[0];
	}
	pthread_rwlock_unlock(&dictionary->lock);
	return reply;
}

void
order_place(PinnedOrder *pinned, Dictionary *dictionary, Work *work, const EntryPlace *placements,
			uint32_t count)
{
	uint32_t n_ranked = pinned->ordering->n_ranked;
	uint64_t *seen = host_zeroed(bitmap_words(count), sizeof(uint64_t));
	bool valid = count <= dictionary_size(dictionary) - n_ranked;

	for (uint32_t i = 0; valid && i < count; i++)
	{
		uint32_t place = placements[i].code - n_ranked;

		valid = place < count && !bitmap_test(seen, place) && placements[i].position <= n_ranked &&
				(i == 0 || placements[i].position >= placements[i - 1].position);
		if (valid)
			bitmap_set(seen, place);
	}
	free(seen);
	if (!valid)
	{
		work_fail(work, STATUS_BAD_REQUEST, "entries are misplaced");
		return;
	}
	free(pinned->placements);
	pinned->placements = host_copy(placements, count, sizeof(EntryPlace));
	pinned->n_placed = count;
}

static Ordering *
merge_placed(const PinnedOrder *pinned)
{
	const Ordering *old = pinned->ordering;
	Ordering *merged = ordering_create(old->collation, old->n_ranked + pinned->n_placed);
	uint32_t *next = merged->codes;

	for (uint32_t i = 0, taken = 0; i <= pinned->n_placed; i++)
	{
		while (taken < (i < pinned->n_placed ? pinned->placements[i].position : old->n_ranked))
			*next++ = old->codes[taken++];
		if (i < pinned->n_placed)
			*next++ = pinned->placements[i].code;
	}
	return merged;
}

static bool
move_to_device(Ordering *ordering)
{
	uint32_t count = ordering->n_ranked;

	if ((ordering->device = cache_allocate(ordering_bytes(ordering))) == NULL)
		return false;

	uint32_t *positions = host_resize(NULL, count, sizeof(uint32_t));

	for (uint32_t position = 0; position < count; position++)
		positions[ordering->codes[position]] = position;
	backend.upload(ordering->device, ordering->codes, count * sizeof(uint32_t));
	backend.upload(ordering->device + count, positions, count * sizeof(uint32_t));
	backend.wait();
	free(positions);
	return true;
}

void
order_keep(const PinnedOrder *pinned, Dictionary *dictionary, Work *work)
{
	if (pinned->n_placed == 0)
		return;

	Ordering *spare = merge_placed(pinned);

	if (!move_to_device(spare))
		work_fail(work, STATUS_NO_MEMORY, "there is no room for a column's ranks");
	pthread_mutex_lock(&dictionary->image_lock);

	Ordering *current = dictionary->ordering;

	if (spare->device != NULL &&
		(current == NULL || current == pinned->ordering || current->collation != spare->collation))
	{
		dictionary->ordering = spare;
		spare = current;
	}
	pthread_mutex_unlock(&dictionary->image_lock);
	ordering_release(spare);
}
