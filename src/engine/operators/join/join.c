/*
 * join.c
 *	  Joining two sets of rows, for every kind of join.
 *
 * The side with fewer rows goes in the table. Where each row of the other has one match at most and
 * most of them stay, they stay where they are and only gain columns. Otherwise the result is
 * gathered, a chunk for each piece of the pairs.
 */
#include "engine/operators/columns.h"
#include "engine/operators/join/join.h"
#include "engine/operators/select.h"

/* Rows stay where they are if at least one in so many ids is left. */
#define SPARSE_IDS 8

/* Pairs are few if there are no more than so many for each row of the two sides. */
#define FEW_PAIRS_PER_ROW 8

/* How many more of its partners a row without a match is tried with in each round. */
#define ROUND_GROWTH 4

typedef struct Matcher
{
	Join *join;
	Work *work;
	Rows sides[2]; /* the rows that can match: those that pass the conditions on their side alone */
	int build;
	BuiltTable built;

	/* The conditions that read both sides, and a chunk in which each piece is tested. */
	int32_t *tests;
	uint32_t n_tests;
	Gathering gathering;
	const ColumnView *chunk;
	Rows trial;
	uint32_t trial_size;
	RowList passed[2];
} Matcher;

static Matcher
matcher_create(Join *join)
{
	Work *work = join->job->work;
	Matcher matcher = {.join = join,
					   .work = work,
					   .sides = {join->sides[LEFT], join->sides[RIGHT]},
					   .tests = work_host(work, join->n_conditions * sizeof(int32_t))};

	for (uint32_t c = 0; c < join->n_conditions; c++)
	{
		int32_t condition = join->conditions[c];
		int side = matcher.sides[RIGHT].nodes[condition].present ? RIGHT : LEFT;

		if (matcher.sides[side].nodes[condition].present)
			rows_add_filter(&matcher.sides[side], condition);
		else
			matcher.tests[matcher.n_tests++] = condition;
	}
	for (int side = 0; side < 2; side++)
	{
		matcher.sides[side].owned = NULL;
		rows_settle(&matcher.sides[side]);
	}
	matcher.build = join->op->number == JOIN_KIND_SINGLE ||
					matcher.sides[RIGHT].n_rows <= matcher.sides[LEFT].n_rows;
	return matcher;
}

static void
matcher_release(Matcher *matcher)
{
	table_release(&matcher->built);
	rows_release(&matcher->trial);
	for (int side = 0; side < 2; side++)
	{
		rows_release(&matcher->sides[side]);
		work_release(matcher->work, (void *) matcher->passed[side].ids);
	}
}

static void
prepare_trial(Matcher *matcher, uint32_t n_rows)
{
	const Query *query = matcher->join->job->query;
	bool *wanted = work_host(matcher->work, query->n_nodes);

	rows_release(&matcher->trial);
	for (uint32_t t = 0; t < matcher->n_tests; t++)
		wanted[matcher->tests[t]] = true;
	matcher->gathering =
		gathering_create(query, &matcher->sides[LEFT], &matcher->sides[RIGHT], wanted, 0);
	matcher->chunk = gathering_add_chunk(&matcher->gathering, n_rows);
	matcher->trial = gathering_finish(&matcher->gathering);
	matcher->trial_size = n_rows;
	for (uint32_t t = 0; t < matcher->n_tests; t++)
		rows_add_filter(&matcher->trial, matcher->tests[t]);
}

/* Leaves the pairs that pass the tests. */
static void
test_pairs(Matcher *matcher, RowList pairs[2])
{
	Work *work = matcher->work;
	ChunkView chunk = {.n_rows = pairs[LEFT].count};

	if (chunk.n_rows > matcher->trial_size)
		prepare_trial(matcher, chunk.n_rows);

	Rows trial = matcher->trial;

	trial.input.source.n_tiles = divide_up(chunk.n_rows, TILE_ROWS);
	work_write(work, (void *) trial.input.source.chunks, &chunk, sizeof(chunk));
	for (int side = 0; side < 2; side++)
		gathering_fill(&matcher->gathering, matcher->chunk, chunk.n_rows, side, pairs[side]);

	RowList places = list_rows(&trial);

	for (int side = 0; side < 2; side++)
	{
		work_release(work, (void *) matcher->passed[side].ids);
		pairs[side] = matcher->passed[side] = pick_rows(work, pairs[side], places);
	}
	work_release(work, (void *) places.ids);
}

/* The next piece of the pairs that match, as the left's ids and the right's. */
static bool
next_matches(Matcher *matcher, PairLister *lister, RowList pairs[2])
{
	RowList piece[2];

	if (!pairs_next(lister, piece))
		return false;
	pairs[matcher->build] = piece[SIDE_BUILD];
	pairs[!matcher->build] = piece[SIDE_PROBE];
	if (matcher->n_tests > 0)
		test_pairs(matcher, pairs);
	return !work_failed(matcher->work);
}

/* Starts on all the pairs, once the table has been probed. */
static PairLister
find_pairs(Matcher *matcher)
{
	PairLister lister = pairs_create(&matcher->built);

	pairs_start(&lister, (const uint64_t *) matcher->built.table.hits, 0, UINT64_MAX);
	return lister;
}

static void
build_and_find(Matcher *matcher)
{
	matcher->built = table_build(matcher->join, matcher->sides, matcher->build);
	table_find(&matcher->built);
}

static uint64_t *
empty_bitmap(Matcher *matcher, int side)
{
	size_t bytes = bitmap_bytes(count_ids(&matcher->sides[side]));
	uint64_t *bitmap = rows_allocate(matcher->work, &matcher->sides[side].owned, bytes);

	work_zero(matcher->work, bitmap, bytes);
	return bitmap;
}

static void
mark_rows(Work *work, uint64_t *bitmap, RowList list)
{
	work_step(work, STEP_mark_row, &(MarkStep){list.ids, bitmap}, list.count);
}

static void
mark_left_of_pairs(Matcher *matcher, PairLister *lister, uint64_t *matched)
{
	RowList pairs[2];

	while (next_matches(matcher, lister, pairs))
		mark_rows(matcher->work, matched, pairs[LEFT]);
}

/*
 * One match is enough, and a row may have millions of partners. So the rows that still have none
 * are tried with a few more of theirs in each round.
 */
static void
mark_in_rounds(Matcher *matcher, PairLister *lister, uint64_t *matched)
{
	Rows open = matcher->sides[LEFT];

	open.owned = NULL;
	rows_keep(&open, (const uint64_t *) matcher->built.table.hits, true);
	for (uint64_t skipped = 0, taken = 1; !work_failed(matcher->work); taken *= ROUND_GROWTH)
	{
		pairs_start(lister, open.shown, skipped, taken);
		if (lister->n_pairs == 0)
			break;
		mark_left_of_pairs(matcher, lister, matched);
		rows_keep(&open, matched, false);
		skipped += taken;
	}
	rows_release(&open);
}

static void
mark_by_tests(Matcher *matcher, uint64_t *matched)
{
	uint64_t few = FEW_PAIRS_PER_ROW * (matcher->sides[LEFT].n_rows + matcher->sides[RIGHT].n_rows);

	build_and_find(matcher);

	PairLister lister = find_pairs(matcher);

	if (lister.n_pairs > few && matcher->build == LEFT)
	{
		pairs_release(&lister);
		table_release(&matcher->built);
		matcher->build = RIGHT;
		build_and_find(matcher);
		lister = find_pairs(matcher);
	}
	if (lister.n_pairs > few)
		mark_in_rounds(matcher, &lister, matched);
	else
		mark_left_of_pairs(matcher, &lister, matched);
	pairs_release(&lister);
}

/* A bitmap of the left rows that have a match. */
static const uint64_t *
find_matched(Matcher *matcher)
{
	if (matcher->n_tests == 0)
		matcher->built = table_build(matcher->join, matcher->sides, matcher->build);
	if (matcher->n_tests == 0 && matcher->build == RIGHT)
	{
		table_test(&matcher->built);
		return (const uint64_t *) matcher->built.table.hits;
	}

	uint64_t *matched = empty_bitmap(matcher, LEFT);

	if (matcher->n_tests == 0)
		table_mark_matches(&matcher->built, matched);
	else
		mark_by_tests(matcher, matched);
	return matched;
}

static Rows
join_for_left_rows(Matcher *matcher)
{
	Join *join = matcher->join;
	const uint64_t *matched = find_matched(matcher);
	Rows rows = join->sides[LEFT];

	if (join->op->number == JOIN_KIND_MARK)
		rows_add_flag(&rows, join->op, matched);
	else
		rows_keep(&rows, matched, join->op->number == JOIN_KIND_SEMI);
	rows_release(&join->sides[RIGHT]);
	return rows;
}

/* Do the side's rows stay without a match? */
static bool
is_preserved(const Join *join, int side)
{
	return join->op->number == JOIN_KIND_FULL ||
		   (side == LEFT && join->op->number != JOIN_KIND_INNER);
}

static bool
try_to_attach(Matcher *matcher, Rows *result)
{
	Join *join = matcher->join;
	const JoinTable *table = &matcher->built.table;
	int probe = !matcher->build;
	Rows rows = join->sides[probe];

	if (!matcher->built.is_unique || matcher->n_tests > 0 || is_preserved(join, matcher->build) ||
		rows.n_rows * SPARSE_IDS < count_ids(&rows))
		return false;
	if (!is_preserved(join, probe))
		rows_keep(&rows, (const uint64_t *) table->hits, true);
	join->sides[probe].owned = rows.owned;
	if (rows.n_rows * SPARSE_IDS < count_ids(&rows))
		return false;
	rows_attach(join->job->query, &rows, &join->sides[matcher->build], join->wanted,
				is_preserved(join, probe), table->found, (const uint64_t *) table->hits);
	rows_release(&join->sides[matcher->build]);
	*result = rows;
	return true;
}

static void
gather_pairs(Gathering *gathering, const RowList pairs[2])
{
	uint32_t n_rows = CORE_MAX(pairs[LEFT].count, pairs[RIGHT].count);
	const ColumnView *chunk = gathering_add_chunk(gathering, n_rows);

	for (int side = 0; side < 2; side++)
		gathering_fill(gathering, chunk, n_rows, side, pairs[side]);
}

static void
gather_unmatched(Gathering *gathering, int side, const uint64_t *matched)
{
	Rows rows = *gathering->sides[side];
	RowList pairs[2] = {0};

	rows.owned = NULL;
	rows_keep(&rows, matched, false);
	pairs[side] = list_rows(&rows);
	gather_pairs(gathering, pairs);
	work_release(rows.work, (void *) pairs[side].ids);
	rows_release(&rows);
}

/* Spares the work on a result that is sure not to fit. */
static void
check_room(const Gathering *gathering, uint64_t n_rows)
{
	Work *work = gathering->rows.work;
	uint64_t row_bytes = 0;

	for (uint32_t c = 0; c < gathering->rows.host.n_columns; c++)
		row_bytes += gathering->models[c].width;
	if (n_rows / TILE_ROWS > MAX_TILES)
		work_fail(work, STATUS_UNSUPPORTED, TOO_MANY_PAIRS);
	else if (n_rows * row_bytes > memory_limit() - CORE_MIN(memory_cached(), memory_limit()))
		work_fail(work, STATUS_NO_MEMORY, "there is no room for the rows of a join");
}

static Rows
gather_result(Matcher *matcher, PairLister *lister)
{
	Join *join = matcher->join;
	uint32_t padded = (uint32_t) is_preserved(join, LEFT) << RIGHT | is_preserved(join, RIGHT);
	Gathering gathering = gathering_create(join->job->query, &join->sides[LEFT],
										   &join->sides[RIGHT], join->wanted, padded);
	uint64_t *matched[2] = {NULL, NULL};
	RowList pairs[2];

	if (matcher->n_tests == 0)
		check_room(&gathering, lister->n_pairs);
	for (int side = 0; side < 2; side++)
		if (is_preserved(join, side))
			matched[side] = empty_bitmap(matcher, side);
	while (next_matches(matcher, lister, pairs))
	{
		gather_pairs(&gathering, pairs);
		for (int side = 0; side < 2; side++)
			if (matched[side] != NULL)
				mark_rows(matcher->work, matched[side], pairs[side]);
	}
	for (int side = 0; side < 2; side++)
		if (matched[side] != NULL)
			gather_unmatched(&gathering, side, matched[side]);
	for (int side = 0; side < 2; side++)
		rows_release(&join->sides[side]);
	return gathering_finish(&gathering);
}

static bool
join_for_pairs(Matcher *matcher, Rows *result)
{
	Join *join = matcher->join;

	build_and_find(matcher);
	if (join->op->number == JOIN_KIND_SINGLE && !matcher->built.is_unique &&
		join->sides[LEFT].n_rows > 0)
		work_fail(matcher->work, STATUS_ROW_ERROR, "a subquery may give more than one row");
	if (try_to_attach(matcher, result))
		return true;

	PairLister lister = find_pairs(matcher);

	join->n_pairs = lister.n_pairs;
	if (join->n_pairs <= join->most_pairs)
		*result = gather_result(matcher, &lister);
	pairs_release(&lister);
	return join->n_pairs <= join->most_pairs;
}

bool
join_rows(Join *join, Rows *result)
{
	Matcher matcher = matcher_create(join);
	bool done = true;

	if (join_gives_pairs(join->op->number))
		done = join_for_pairs(&matcher, result);
	else
		*result = join_for_left_rows(&matcher);
	matcher_release(&matcher);
	return done;
}
