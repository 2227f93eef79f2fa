/*
 * page_check.c
 *	  Compares heap pages, one by one, with those that a version was loaded from.
 *
 * Looking up, pinning and locking a page costs ten times as much as reading its header. So when
 * many pages are in question, one sweep over the shared buffers settles those that are there.
 * Otherwise each lookup starts a short sweep, since neighbouring pages tend to be read in together.
 *
 * The sweep holds only a buffer's header lock, which keeps the page in place but not unchanged. A
 * change that it misses is still under way, so has not committed, and has cleared or will clear the
 * page's bit in the visibility map: the same as if it had begun just after a locked look.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/buf_internals.h"
#include "utils/rel.h"

#include "cache/pages/page_check.h"

/* Passing over this many buffers takes less time than looking one up. */
#define BUFFERS_PER_LOOKUP 32

/* A short sweep ends at this many buffers in a row that hold none of the pages. */
#define SHORT_SWEEP_PATIENCE 8
#define PREFETCH_DISTANCE 16
#define BUFFERS_PER_INTERRUPT_CHECK 4096

/* The pages of a PageCheck, numbered from the start of its first segment. */
typedef struct Window
{
	Relation rel;
	BlockNumber first;
	uint32 n_pages;
	uint32 *valid;
	uint32 *unchecked;
	uint64 *recorded; /* only where unchecked */
} Window;

static inline uint64
fingerprint(Page page, XLogRecPtr lsn)
{
	return PageIsAllVisible(page) ? lsn + 1 : 0;
}

/*
 * What the engine stores as a page's LSN: never 0, which a real one is where WAL was skipped.
 * Returns 0 if the page is not all-visible. The caller holds the buffer's lock.
 */
uint64
page_fingerprint(Buffer buffer)
{
	return fingerprint(BufferGetPage(buffer), BufferGetLSNAtomic(buffer));
}

static inline void
settle(const Window *window, uint32 page, uint64 found)
{
	uint32 bit = 1U << (page % 32);

	window->unchecked[page / 32] &= ~bit;
	if (found == 0 || found != window->recorded[page])
		window->valid[page / 32] &= ~bit;
}

/* The unchecked page that a buffer holds, or -1. Only a guess without the header lock. */
static inline int64
page_in_buffer(const Window *window, const BufferTag *fork, int id)
{
	const BufferTag *tag = &GetBufferDescriptor(id)->tag;
	uint32 page = *(const volatile BlockNumber *) &tag->blockNum - window->first;

	if (page >= window->n_pages || memcmp(tag, fork, offsetof(BufferTag, blockNum)) != 0 ||
		(window->unchecked[page / 32] >> (page % 32) & 1) == 0)
		return -1;
	return page;
}

static inline void
settle_buffer(const Window *window, const BufferTag *fork, int id)
{
	BufferDesc *descriptor = GetBufferDescriptor(id);
	Page contents = BufferGetPage(id + 1);
	uint32 state;
	uint64 found;
	int64 page;

	/* Any page fault is taken before the spinlock. */
	(void) *(volatile char *) contents;
	state = LockBufHdr(descriptor);
	page = (state & BM_VALID) != 0 ? page_in_buffer(window, fork, id) : -1;
	found = fingerprint(contents, PageGetLSN(contents));
	UnlockBufHdr(descriptor, state);
	if (page >= 0)
		settle(window, (uint32) page, found);
}

static void
sweep_buffers(const Window *window, const BufferTag *fork, int first, int patience)
{
	for (int id = first, misses = 0; id < NBuffers && misses < patience; id++)
	{
		int ahead = id + PREFETCH_DISTANCE;

		if (id % BUFFERS_PER_INTERRUPT_CHECK == 0)
			CHECK_FOR_INTERRUPTS();
		if (ahead < NBuffers && page_in_buffer(window, fork, ahead) >= 0)
			__builtin_prefetch(BufferGetPage(ahead + 1));
		misses = page_in_buffer(window, fork, id) >= 0 ? 0 : misses + 1;
		if (misses == 0)
			settle_buffer(window, fork, id);
	}
}

static void
sweep_all_buffers(const Window *window)
{
	Buffer sample = ReadBuffer(window->rel, window->first);
	BufferTag fork = GetBufferDescriptor(sample - 1)->tag;

	ReleaseBuffer(sample);
	sweep_buffers(window, &fork, 0, NBuffers);
}

static void
read_unchecked(const Window *window)
{
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);

	for (uint32 i = 0; i < divide_up(window->n_pages, 32); i++)
	{
		while (window->unchecked[i] != 0)
		{
			uint32 page = i * 32 + pg_rightmost_one_pos32(window->unchecked[i]);
			Buffer buffer;
			BufferTag fork;

			CHECK_FOR_INTERRUPTS();
			buffer = ReadBufferExtended(window->rel, MAIN_FORKNUM, window->first + page, RBM_NORMAL,
										strategy);
			LockBuffer(buffer, BUFFER_LOCK_SHARE);
			settle(window, page, page_fingerprint(buffer));
			fork = GetBufferDescriptor(buffer - 1)->tag;
			UnlockReleaseBuffer(buffer);

			/* A buffer's number is one more than its id, so this starts at the next. */
			sweep_buffers(window, &fork, buffer, SHORT_SWEEP_PATIENCE);
		}
	}
	FreeAccessStrategy(strategy);
}

static bool
add_segment(const Window *window, const PageCheck *check, uint32 index)
{
	uint32 offset = index * SEGMENT_PAGES;
	PageRange range = {.first = window->first + offset,
					   .count = Min(SEGMENT_PAGES, window->n_pages - offset),
					   .part = check->part};
	struct iovec part = message_part(&range, sizeof(range));
	const uint64 *recorded = engine_call(check->engine, REQUEST_PAGE_LSNS, &part, 1);

	if (recorded == NULL)
		return false;
	memcpy(window->recorded + offset, recorded, range.count * sizeof(uint64));
	memcpy(window->unchecked + offset / 32, window->valid + offset / 32,
		   divide_up(range.count, 32) * sizeof(uint32));
	return true;
}

bool
check_pages(const PageCheck *check)
{
	BlockNumber first = check->first_segment * SEGMENT_PAGES;
	uint32 n_segments = pg_leftmost_one_pos64(check->segments) + 1;
	Window window = {.rel = check->rel,
					 .first = first,
					 .n_pages = Min(n_segments * SEGMENT_PAGES, check->n_blocks - first),
					 .valid = check->valid + first / 32};
	int n_bytes = (int) bitmap_bytes(window.n_pages);

	window.unchecked = palloc0(n_bytes);
	window.recorded = palloc(window.n_pages * sizeof(uint64));
	for (uint64 rest = check->segments; rest != 0; rest &= rest - 1)
		if (!add_segment(&window, check, pg_rightmost_one_pos64(rest)))
			return false;

	if (pg_popcount((const char *) window.unchecked, n_bytes) >
		(uint64) NBuffers / BUFFERS_PER_LOOKUP)
		sweep_all_buffers(&window);
	read_unchecked(&window);
	pfree(window.recorded);
	pfree(window.unchecked);
	return true;
}
