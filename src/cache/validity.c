/*
 * validity.c
 *	  Decides which of a version's pages still match the heap.
 *
 * A page may be served from the cache if it is all-visible now and has not changed since the load.
 * Leaving a page out is always safe: it is then read from the heap.
 *
 * A writer clears the page's bit in the visibility map before it commits, so a bit that is read
 * after the snapshot was taken shows every change that the snapshot sees, unless VACUUM has set it
 * again. Three tests rule that out, cheapest first:
 *
 * 1. The map page's LSN is that of the stamp. Setting a bit moves it.
 * 2. No VACUUM is running, and none has ended since the stamp was read. Only VACUUM sets bits in
 *	  committed storage, and it changes the table's epoch before it gives up its lock; so the map is
 *	  read first, then the lock is tried, then the epoch is read. Replay changes no epoch, so one
 *	  read in recovery is recorded as 0 and never passes.
 * 3. The heap page's own LSN is the one that the loader saw.
 *
 * A stamp vouches only for pages that were checked after it was read.
 */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "optimizer/plancat.h"
#include "port/pg_bitutils.h"
#include "storage/lock.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/blank_pages.h"
#include "cache/page_check.h"
#include "cache/pause.h"
#include "cache/rechecks.h"
#include "cache/partitions.h"
#include "cache/room.h"
#include "cache/validity.h"

#ifdef WORDS_BIGENDIAN
#error "pg_gpu needs a little-endian machine"
#endif

/* The map has two bits for each page, of which the lower means all-visible. */
#define ALL_VISIBLE_BITS UINT64CONST(0x5555555555555555)

/*
 * Every query goes over these bitmaps several times, and they are nearly all ones. So it does so in
 * strides of a fixed number of words, which the compiler turns into vector operations.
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

static void
gather_visible_words(uint32 *pages, const uint64 *map, uint32 n_words)
{
	for (uint32 first = 0; first < n_words; first += STRIDE, pages += STRIDE, map += STRIDE)
	{
		uint32 length = Min(STRIDE, n_words - first);
		uint64 common = ALL_VISIBLE_BITS;

		if (length == STRIDE)
			for (int i = 0; i < STRIDE; i++)
				common &= map[i];
		if (length == STRIDE && common == ALL_VISIBLE_BITS)
			memset(pages, 0xFF, STRIDE * sizeof(uint32));
		else
			for (uint32 i = 0; i < length; i++)
				pages[i] = gather_visible_bits(map[i]);
	}
}

static void
intersect_pages(uint32 *restrict result, const uint32 *restrict a, const uint32 *restrict b,
				size_t n_words)
{
	size_t whole = n_words / STRIDE * STRIDE;

	for (size_t i = 0; i < whole; i++)
		result[i] = a[i] & b[i];
	for (size_t i = whole; i < n_words; i++)
		result[i] = a[i] & b[i];
}

static uint32
segment_pages(BlockNumber n_blocks, uint32 segment)
{
	return Min(SEGMENT_PAGES, n_blocks - segment * SEGMENT_PAGES);
}

static uint32
segment_words(BlockNumber n_blocks, uint32 segment)
{
	return divide_up(segment_pages(n_blocks, segment), 32);
}

static BlockNumber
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

/* Copies a segment's bits, and returns the LSN that goes with them. Never extends the map. */
static XLogRecPtr
read_segment(Relation rel, BlockNumber n_blocks, uint32 segment, uint32 *pages)
{
	uint32 n_words = segment_words(n_blocks, segment);
	uint32 n_last = segment_pages(n_blocks, segment) % 32;
	Buffer buffer = InvalidBuffer;
	XLogRecPtr lsn;

	visibilitymap_get_status(rel, segment * SEGMENT_PAGES, &buffer);
	if (!BufferIsValid(buffer))
	{
		memset(pages, 0, n_words * sizeof(uint32));
		return InvalidXLogRecPtr;
	}

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	lsn = BufferGetLSNAtomic(buffer);
	gather_visible_words(pages, (const uint64 *) PageGetContents(BufferGetPage(buffer)), n_words);
	UnlockReleaseBuffer(buffer);

	if (n_last != 0)
		pages[n_words - 1] &= (1U << n_last) - 1;
	return lsn;
}

VisibilitySummary
visibility_summarize(Relation rel)
{
	VisibilitySummary summary = {.n_blocks = blocks_in_use(rel)};
	uint32 pages[SEGMENT_WORDS];

	for (uint32 segment = 0; segment < divide_up(summary.n_blocks, SEGMENT_PAGES); segment++)
	{
		summary.lsn_sum += read_segment(rel, summary.n_blocks, segment, pages);
		summary.n_visible += count_pages(pages, segment_words(summary.n_blocks, segment));
	}
	return summary;
}

/* Zeroed only in the padding. */
static uint32 *
allocate_pages(BlockNumber n_blocks)
{
	uint32 *pages = palloc(bitmap_bytes(n_blocks) + sizeof(uint32));

	pages[divide_up(n_blocks, 32)] = 0;
	return pages;
}

static void
visibility_read(Visibility *now, Relation rel)
{
	uint64 epoch = RecoveryInProgress() ? 0 : registry_epoch(RelationGetRelid(rel));

	now->n_blocks = blocks_in_use(rel);
	now->n_segments = divide_up(now->n_blocks, SEGMENT_PAGES);
	now->stamps = palloc(now->n_segments * sizeof(SegmentStamp));
	now->pages = allocate_pages(now->n_blocks);
	for (uint32 segment = 0; segment < now->n_segments; segment++)
	{
		uint32 *pages = now->pages + segment * SEGMENT_WORDS;

		now->stamps[segment] = (SegmentStamp){
			.vm_lsn = read_segment(rel, now->n_blocks, segment, pages), .epoch = epoch};
	}
}

/* The table's epoch, or 0 if a VACUUM may be running. */
static uint64
quiet_epoch(Relation rel)
{
	LOCKTAG tag;

	if (RecoveryInProgress())
		return 0;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, RelationGetRelid(rel));
	if (LockAcquire(&tag, ShareUpdateExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return 0;
	LockRelease(&tag, ShareUpdateExclusiveLock, false);
	return registry_epoch(RelationGetRelid(rel));
}

/* The state of one version_open. */
typedef struct Validation
{
	Version *version;
	Engine *engine;
	Relation rel;
	BlockNumber n_blocks; /* that both the version and the heap have */
	bool epoch_known;
	uint64 epoch;
} Validation;

/* Is it certain that no bit of the segment was set between the stamp and our reading of the map? */
static bool
stamp_holds(Validation *validation, uint32 segment, const SegmentStamp *stamp)
{
	if (stamp->vm_lsn == validation->version->now.stamps[segment].vm_lsn)
		return true;

	if (!validation->epoch_known)
		validation->epoch = quiet_epoch(validation->rel);
	validation->epoch_known = true;
	return stamp->epoch != 0 && stamp->epoch == validation->epoch;
}

/* Applies another query's recheck of the segment, if there is one that still holds. */
static bool
reuse_recheck(Validation *validation, uint32 segment, uint64 generation)
{
	uint32 *pages = validation->version->valid + segment * SEGMENT_WORDS;
	Recheck recheck;

	if (!rechecks_get(generation, segment, &recheck) ||
		!stamp_holds(validation, segment, &recheck.stamp))
		return false;
	for (uint32 i = 0; i < segment_words(validation->n_blocks, segment); i++)
		pages[i] &= recheck.pages[i];
	return true;
}

static void
share_recheck(const Validation *validation, uint32 segment, uint64 generation)
{
	Recheck recheck = {.stamp = validation->version->now.stamps[segment], .segment = segment};

	recheck.stamp.generation = generation;
	memcpy(recheck.pages, validation->version->valid + segment * SEGMENT_WORDS,
		   segment_words(validation->n_blocks, segment) * sizeof(uint32));
	rechecks_put(&recheck);
}

/* Tests at most CHECK_MAX_SEGMENTS, and clears their pages that have changed. */
static bool
check_segments(Validation *validation, const SegmentStamp *stamps, uint32 first, uint32 end)
{
	PageCheck check = {.engine = validation->engine,
					   .part = validation->version->part,
					   .rel = validation->rel,
					   .n_blocks = validation->n_blocks,
					   .first_segment = first,
					   .valid = validation->version->valid};

	for (uint32 segment = first; segment < end; segment++)
	{
		if (stamp_holds(validation, segment, &stamps[segment]))
			continue;
		validation->version->outdated = true;
		if (!reuse_recheck(validation, segment, stamps[segment].generation))
			check.segments |= UINT64CONST(1) << (segment - first);
	}
	if (check.segments != 0 && !check_pages(&check))
		return false;
	for (uint32 segment = first; segment < end; segment++)
		if ((check.segments >> (segment - first) & 1) != 0)
			share_recheck(validation, segment, stamps[segment].generation);
	return true;
}

static const uint32 *
pages_held(const VersionReply *reply)
{
	return (const uint32 *) ((const SegmentStamp *) (reply + 1) + reply->n_segments);
}

static bool
validate(Version *version, Engine *engine, Relation rel, const VersionReply *reply, uint64 born)
{
	const SegmentStamp *reply_stamps = (const SegmentStamp *) (reply + 1);
	const uint32 *visible = version->now.pages;
	Validation validation = {.version = version, .engine = engine, .rel = rel};
	size_t all_words = divide_up(version->now.n_blocks, 32);
	uint32 n_segments;
	size_t n_words;
	SegmentStamp *stamps;
	uint32 *valid;

	/* A version from before this registration may be of a dropped table with the same OID. */
	if (reply->n_segments > 0 && reply_stamps[0].generation > born &&
		reply_stamps[0].generation <= pg_atomic_read_u64(&registry->counter))
		validation.n_blocks = Min(reply->n_blocks, version->now.n_blocks);
	n_segments = divide_up(validation.n_blocks, SEGMENT_PAGES);
	n_words = divide_up(validation.n_blocks, 32);

	valid = version->valid = allocate_pages(version->now.n_blocks);
	intersect_pages(valid, pages_held(reply), visible, n_words);
	memset(valid + n_words, 0, (all_words - n_words) * sizeof(uint32));

	/* A recheck overwrites the reply. */
	stamps = palloc(n_segments * sizeof(SegmentStamp));
	memcpy(stamps, reply_stamps, n_segments * sizeof(SegmentStamp));

	version->outdated = false;
	for (uint32 first = 0; first < n_segments; first += CHECK_MAX_SEGMENTS)
		if (!check_segments(&validation, stamps, first,
							Min(first + CHECK_MAX_SEGMENTS, n_segments)))
			return false;
	version->n_valid = count_pages(valid, n_words);
	return true;
}

static uint64
estimate_rows(Relation rel)
{
	BlockNumber pages;
	double rows;
	double visible_share;

	estimate_rel_size(rel, NULL, &pages, &rows, &visible_share);
	return (uint64) rows;
}

/*
 * Starts a job on the table's version, and finds its valid pages. The caller has locked the table
 * and taken its snapshot. Returns false with engine->error set.
 */
bool
version_open(Version *version, Engine *engine, Relation rel, const CachedTable *table,
			 OpenMode mode, const AttrNumber *attnums, int n_columns)
{
	OpenRequest request = {.table = table_key(rel),
						   .mode = mode,
						   .n_columns = n_columns,
						   .expected_rows = mode == OPEN_LOAD ? estimate_rows(rel) : 0};
	ColumnKey *columns = palloc(n_columns * sizeof(ColumnKey));
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(columns, n_columns * sizeof(ColumnKey))};
	const VersionReply *reply;

	for (int i = 0; i < n_columns; i++)
		columns[i] = column_key(rel, attnums[i]);
	if (mode == OPEN_LOAD)
		partition_describe(rel, &request, columns);
	version->root = request.root;
	room_claim(&request, table);
	reply = engine_call(engine, REQUEST_OPEN, parts, lengthof(parts));
	if (reply != NULL && reply->renewed)
		partition_load_siblings(RelationGetRelid(rel), request.root);
	version->part = 0;
	if (reply == NULL || mode != OPEN_LOAD)
		return reply != NULL && version_validate(version, engine, rel, table, reply);

	InvalidateCatalogSnapshot();
	version->device = reply->device;
	version->threads = reply->threads;
	version->n_offered = count_pages(pages_held(reply), divide_up(reply->n_blocks, 32));
	visibility_read(&version->now, rel);
	pause_at(rel, PAUSE_LOAD_STAMPED);
	return validate(version, engine, rel, reply, table->born);
}

/* The same for version->part of a job that the caller has opened, and whose reply this is. */
bool
version_validate(Version *version, Engine *engine, Relation rel, const CachedTable *table,
				 const VersionReply *reply)
{
	version->device = reply->device;
	version->threads = reply->threads;
	visibility_read(&version->now, rel);
	if (!validate(version, engine, rel, reply, table->born))
		return false;
	version->outdated |= room_is_wanted(table);
	return true;
}
