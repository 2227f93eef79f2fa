/*
 * kept_pages.c
 *	  Carrying a version's unchanged pages over to the next.
 *
 * A live table does this many times a second. So the work is by the pages that are dropped, but for
 * one pass over the pages' homes, and the dead rows' bitmaps never leave the device.
 */
#include <stdlib.h>

#include "engine/storage/masks.h"
#include "engine/storage/version.h"

#define NO_MEMBER UINT32_MAX

typedef struct Keeping
{
	const Version *base;
	Member *members; /* the base's, less the dropped pages */
	uint64_t *masks; /* the first word of each one's, if it has dead rows */
	PageHome *dropped;
	uint32_t n_dropped;
} Keeping;

static void
drop_pages(Keeping *keeping, const uint64_t *kept, uint32_t n_blocks)
{
	const Version *base = keeping->base;

	keeping->dropped = host_resize(NULL, CORE_MAX(base->pages, 1), sizeof(PageHome));
	for (size_t w = 0; w < bitmap_words(base->n_blocks); w++)
	{
		uint64_t gone = base->held[w] & ~(w < bitmap_words(n_blocks) ? kept[w] : 0);

		for (; gone != 0; gone &= gone - 1)
		{
			PageHome home = base->homes[w * 64 + lowest_bit(gone)];
			Member *member = &keeping->members[home.member];

			member->live_rows -= chunk_page_rows(member->chunk, home.page);
			member->live_pages--;
			keeping->dropped[keeping->n_dropped++] = home;
		}
	}
}

static bool
needs_mask(const Member *member)
{
	return member->live_pages > 0 && member->live_rows < member->chunk->n_rows;
}

/* NULL if no row is dead, or if there is no room. */
static Block *
mask_dead_rows(const Keeping *keeping, Work *work)
{
	const Member *members = keeping->members;
	MaskPlan plan = {0};

	for (uint32_t m = 0; m < keeping->base->n_members; m++)
		if (needs_mask(&members[m]))
			keeping->masks[m] = mask_add(&plan, members[m].chunk, members[m].dead);
	for (const PageHome *h = keeping->dropped; h < keeping->dropped + keeping->n_dropped; h++)
		if (needs_mask(&members[h->member]))
			mask_hide_page(&plan, keeping->masks[h->member], members[h->member].chunk, h->page);

	Block *block = plan.n_words > 0 ? block_create(plan.n_words * sizeof(uint64_t)) : NULL;

	mask_finish(&plan, work, block != NULL ? block->memory : NULL);
	return block;
}

/* Returns its place among the version's members, or NO_MEMBER. */
static uint32_t
keep_member(Version *version, Member member, uint64_t mask)
{
	if (needs_mask(&member) && version->dead == NULL)
		version->pages_refused += member.live_pages;
	if (member.live_pages == 0 || (needs_mask(&member) && version->dead == NULL))
		return NO_MEMBER;
	member.dead = needs_mask(&member) ? (const uint64_t *) version->dead->memory + mask : NULL;
	member.chunk->references++;
	version->members[version->n_members] = member;
	version->rows += member.live_rows;
	version->pages += member.live_pages;
	return version->n_members++;
}

void
version_keep(Version *version, const Version *base, const uint64_t *kept, Work *work)
{
	Keeping keeping = {.base = base,
					   .members = host_copy(base->members, base->n_members, sizeof(Member)),
					   .masks = host_zeroed(base->n_members, sizeof(uint64_t))};
	uint32_t *places = host_zeroed(base->n_members, sizeof(uint32_t));

	assert(version->n_members == 0);
	drop_pages(&keeping, kept, version->n_blocks);
	version->dead = mask_dead_rows(&keeping, work);
	for (uint32_t m = 0; m < base->n_members; m++)
		places[m] = keep_member(version, keeping.members[m], keeping.masks[m]);
	for (size_t w = 0; w < bitmap_words(version->n_blocks); w++)
	{
		uint64_t held = kept[w];

		for (uint64_t rest = held; rest != 0; rest &= rest - 1)
		{
			uint32_t block = w * 64 + lowest_bit(rest);
			PageHome home = {places[base->homes[block].member], base->homes[block].page};

			version->homes[block] = home;
			if (home.member == NO_MEMBER)
				held &= ~(rest & -rest);
		}
		version->held[w] = held;
	}
	free(places);
	free(keeping.dropped);
	free(keeping.masks);
	free(keeping.members);
}
