/*
 * ordering.h
 *	  The order of a dictionary's first entries in a collation, which the extension has worked out.
 */
#ifndef ENGINE_STORAGE_ORDERING_H
#define ENGINE_STORAGE_ORDERING_H

#include "engine/runtime/work.h"
#include "engine/storage/dictionary.h"

/* It never changes, and lives while anyone holds it. */
typedef struct Ordering
{
	_Atomic uint32_t references;
	uint32_t collation;
	uint32_t n_ranked;
	uint32_t *codes;  /* by position, on the host */
	uint32_t *device; /* the same, and then the positions by code */
} Ordering;

/* What a query has pinned of one column, and the newer entries that it has placed. */
typedef struct PinnedOrder
{
	Ordering *ordering; /* NULL if nothing is */
	EntryPlace *placements;
	uint32_t n_placed;
} PinnedOrder;

extern void order_pin(PinnedOrder *pinned, Dictionary *dictionary, uint32_t collation);
extern void order_unpin(PinnedOrder *pinned);

/*
 * The first of the entries with these ranks: as many as fit in SHARED_BUFFER_BYTES, or else one.
 * The caller frees the reply. NULL if the job fails.
 */
extern EntriesReply *order_entries(const PinnedOrder *pinned, Dictionary *dictionary, Work *work,
								   const uint32_t *ranks, uint32_t count, size_t *length);

extern void order_place(PinnedOrder *pinned, Dictionary *dictionary, Work *work,
						const EntryPlace *placements, uint32_t count);

/*
 * Gives the dictionary an order with the placed entries, unless another has replaced the pinned
 * one.
 */
extern void order_keep(const PinnedOrder *pinned, Dictionary *dictionary, Work *work);

/* These take NULL too. */
extern uint64_t ordering_bytes(const Ordering *ordering);
extern void ordering_release(Ordering *ordering);

#endif /* ENGINE_STORAGE_ORDERING_H */
