/*
 * pb_vector.c
 *	  Lists for the protobuf code, which also runs outside the server.
 */
#include <string.h>

#include "protobuf/schema/pb_host.h"
#include "protobuf/schema/pb_vector.h"

void
pb_append(PbVector *list, const void *item)
{
	if (list->count == list->room)
	{
		void **old = list->items;

		list->room = list->room > 0 ? 2 * list->room : 4;
		list->items = (void **) pb_allocate(list->room * sizeof(void *));
		if (old != NULL)
		{
			memcpy(list->items, old, list->count * sizeof(void *));
			pb_release(old);
		}
	}
	list->items[list->count++] = (void *) item;
}

/* A merge sort, since qsort() is neither stable nor safe to cancel. */
static void
merge_sort(void **items, void **spare, uint32_t count, int (*compare)(const void *, const void *))
{
	uint32_t half = count / 2;

	if (count < 2)
		return;
	pb_poll();
	merge_sort(items, spare, half, compare);
	merge_sort(items + half, spare, count - half, compare);
	if (compare(items[half - 1], items[half]) <= 0)
		return;
	memcpy(spare, items, half * sizeof(void *));
	for (uint32_t left = 0, right = half, out = 0; left < half; out++)
		items[out] = right == count || compare(spare[left], items[right]) <= 0 ? spare[left++]
																			   : items[right++];
}

/* Stable. The comparison is given two items. */
void
pb_sort(PbVector *list, int (*compare)(const void *, const void *))
{
	if (list->count < 2)
		return;

	void **spare = (void **) pb_allocate(list->count / 2 * sizeof(void *));

	merge_sort(list->items, spare, list->count, compare);
	pb_release(spare);
}
