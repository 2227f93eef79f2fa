/*
 * visibility.c
 *	  Reading the visibility map into bitmaps of pages.
 */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "access/xlog.h"
#include "port/pg_bitutils.h"
#include "utils/rel.h"

#include "cache/pages/blank_pages.h"
#include "cache/pages/visibility.h"
#include "cache/registry/client.h"
#include "cache/registry/registry.h"

#ifdef WORDS_BIGENDIAN
#error "pg_gpu needs a little-endian machine"
#endif

/* The map has two bits for each page, of which the lower means all-visible. */
#define ALL_VISIBLE_BITS UINT64CONST(0x5555555555555555)

/*
 * These bitmaps are nearly all ones. So they are read in strides of a fixed number of words, which
 * the compiler turns into vector operations.
 */
#define STRIDE 32

static inline uint32
gather_visible_bits(uint64 word)
{
	word &= ALL_VISIBLE_BITS;
	word = (word | word >> 1) & UINT64CONST(0x3333333333333333);
	word = (word | word >> 2) & UINT64CONST(0x0F0F0F0F0F0F0F0F);
	word = (word | word >> 4) & UINT64CONST(0x00FF00FF00FF00FF);
	word = (word | word >> 8) & UINT64CONST(0x0000FFFF0000FFFF);
	return (uint32) (word | word >> 16);
}

static inline bool
stride_is_visible(const uint64 *map)
{
	uint64 common = ALL_VISIBLE_BITS;

	for (int i = 0; i < STRIDE; i++)
		common &= map[i];
	return common == ALL_VISIBLE_BITS;
}

static bool
all_are_visible(const uint64 *map, uint32 n_pages)
{
	for (; n_pages >= STRIDE * 32; n_pages -= STRIDE * 32, map += STRIDE)
		if (!stride_is_visible(map))
			return false;
	for (; n_pages >= 32; n_pages -= 32, map++)
		if ((~*map & ALL_VISIBLE_BITS) != 0)
			return false;
	return n_pages == 0 || (~gather_visible_bits(*map) & ((1U << n_pages) - 1)) == 0;
}

static void
gather_visible_words(uint32 *pages, const uint64 *map, uint32 n_words)
{
	for (uint32 first = 0; first < n_words; first += STRIDE, pages += STRIDE, map += STRIDE)
	{
		uint32 length = Min(STRIDE, n_words - first);

		if (length == STRIDE && stride_is_visible(map))
			memset(pages, 0xFF, STRIDE * sizeof(uint32));
		else
			for (uint32 i = 0; i < length; i++)
				pages[i] = gather_visible_bits(map[i]);
	}
}

void
intersect_pages(uint32 *restrict pages, const uint32 *restrict others, size_t n_words)
{
	size_t whole = n_words / STRIDE * STRIDE;

	for (size_t i = 0; i < whole; i++)
		pages[i] &= others[i];
	for (size_t i = whole; i < n_words; i++)
		pages[i] &= others[i];
}

void
truncate_pages(uint32 *pages, size_t n_words, BlockNumber n_kept)
{
	size_t kept_words = divide_up(n_kept, 32);

	if (n_kept % 32 != 0)
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
		pages[kept_words - 1] &= (1U << n_kept % 32) - 1;
	memset(pages + kept_words, 0, (n_words - kept_words) * sizeof(uint32));
}

BlockNumber
count_pages(const uint32 *pages, size_t n_words)
{
	BlockNumber count = 0;

	for (; n_words >= STRIDE; n_words -= STRIDE, pages += STRIDE)
	{
		uint32 common = PG_UINT32_MAX;

		for (int i = 0; i < STRIDE; i++)
			common &= pages[i];
		count += common == PG_UINT32_MAX
					 ? (uint64) STRIDE * 32
					 : pg_popcount((const char *) pages, STRIDE * sizeof(uint32));
	}
	return count + pg_popcount((const char *) pages, (int) (n_words * sizeof(uint32)));
}

/*
 * Gives the LSN that goes with a segment's bits. Returns true if they are all set, and otherwise
 * copies them. Never extends the map.
 */
static bool
read_segment(Relation rel, BlockNumber n_blocks, uint32 segment, uint32 *pages, XLogRecPtr *lsn)
{
	uint32 n_words = segment_words(n_blocks, segment);
	Buffer buffer = InvalidBuffer;

	visibilitymap_get_status(rel, segment * SEGMENT_PAGES, &buffer);
	if (!BufferIsValid(buffer))
	{
		truncate_pages(pages, n_words, 0);
		*lsn = InvalidXLogRecPtr;
		return false;
	}

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	const uint64 *map = (const uint64 *) PageGetContents(BufferGetPage(buffer));
	bool is_whole = all_are_visible(map, segment_pages(n_blocks, segment));

	*lsn = BufferGetLSNAtomic(buffer);
	if (!is_whole)
	{
		gather_visible_words(pages, map, n_words);
		truncate_pages(pages, n_words, segment_pages(n_blocks, segment));
	}
	UnlockReleaseBuffer(buffer);
	return is_whole;
}

VisibilitySummary
visibility_summarize(Relation rel)
{
	VisibilitySummary summary = {.n_blocks = blocks_in_use(rel)};
	uint32 pages[SEGMENT_WORDS];
	XLogRecPtr lsn;

	for (uint32 segment = 0; segment < divide_up(summary.n_blocks, SEGMENT_PAGES); segment++)
	{
		summary.n_visible += read_segment(rel, summary.n_blocks, segment, pages, &lsn)
								 ? segment_pages(summary.n_blocks, segment)
								 : count_pages(pages, segment_words(summary.n_blocks, segment));
		summary.lsn_sum += lsn;
	}
	return summary;
}

uint32 *
spell_out_pages(Visibility *now)
{
	size_t n_bytes = bitmap_bytes(now->n_blocks);

	if (now->pages == NULL)
	{
		now->pages = memset(palloc(n_bytes), 0xFF, n_bytes);
		truncate_pages(now->pages, n_bytes / sizeof(uint32), now->n_blocks);
	}
	return now->pages;
}

void
visibility_read(Visibility *now, Relation rel)
{
	uint64 epoch = RecoveryInProgress() ? 0 : registry_epoch(RelationGetRelid(rel));
	uint32 pages[SEGMENT_WORDS];

	now->n_blocks = blocks_in_use(rel);
	now->n_segments = divide_up(now->n_blocks, SEGMENT_PAGES);
	now->stamps = palloc(now->n_segments * sizeof(SegmentStamp));
	now->pages = NULL;
	for (uint32 segment = 0; segment < now->n_segments; segment++)
	{
		now->stamps[segment] = (SegmentStamp){.epoch = epoch};
		if (!read_segment(rel, now->n_blocks, segment, pages, &now->stamps[segment].vm_lsn))
			memcpy(spell_out_pages(now) + segment * SEGMENT_WORDS, pages,
				   segment_words(now->n_blocks, segment) * sizeof(uint32));
	}
}
