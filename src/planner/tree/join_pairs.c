/*
 * join_pairs.c
 *	  Noting the pairs of relations that the planner joins.
 *
 * Any pair gives the same rows, so the choice affects only speed. The engine orders inner joins
 * itself, but only those that feed one another. So every other kind goes on top where it can.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "optimizer/paths.h"

#include "planner/tree/join_pairs.h"
#include "planner/tree/tree.h"

typedef enum Rank
{
	RANK_CROSS_JOIN,
	RANK_LATERAL, /* below the joins, whose keys may be its columns */
	RANK_INNER_JOIN,
	RANK_OTHER_JOIN
} Rank;

static uint32
hash_relids(const void *key, Size size)
{
	const JoinedRelids *joined = key;

	return hash_combine(bms_hash_value(joined->relids), (uint32) (uintptr_t) joined->root);
}

static int
relids_differ(const void *first, const void *second, Size size)
{
	const JoinedRelids *a = first;
	const JoinedRelids *b = second;

	return a->root != b->root || !bms_equal(a->relids, b->relids);
}

const JoinPair *
find_join_pair(const Relations *relations, const PlannerInfo *root, Relids relids)
{
	if (relations->join_pairs == NULL)
		return NULL;
	return hash_search(relations->join_pairs, &(JoinedRelids){root, relids}, HASH_FIND, NULL);
}

static bool
can_be_side(const Relations *relations, const PlannerInfo *root, const RelOptInfo *rel)
{
	return bms_is_empty(rel->lateral_relids) &&
		   (rel->reloptkind == RELOPT_BASEREL || find_join_pair(relations, root, rel->relids));
}

static bool
is_lateral_subquery(const PlannerInfo *root, const RelOptInfo *rel)
{
	return rel->reloptkind == RELOPT_BASEREL && rel->subplan_params != NIL &&
		   !root->simple_rte_array[rel->relid]->inh;
}

/* The side's relations, less those that a semijoin within it only tests. */
static Relids
relids_with_rows(const PlannerInfo *root, Relids side)
{
	Relids left = side;
	ListCell *cell;

	foreach (cell, root->join_info_list)
	{
		const SpecialJoinInfo *join = lfirst(cell);

		if (join->jointype == JOIN_SEMI && bms_is_subset(join->min_lefthand, side) &&
			bms_is_subset(join->syn_righthand, side))
			left = bms_difference(left, join->syn_righthand);
	}
	return left;
}

/*
 * Among columns that are known to be equal, the planner may pick one from the right side of an
 * earlier semijoin. The engine keeps no such rows, so this asks for an equality that needs none.
 */
static List *
readable_conditions(PlannerInfo *root, const JoinPair *pair)
{
	Relids left = relids_with_rows(root, pair->left);
	RelOptInfo right = {.type = T_RelOptInfo,
						.reloptkind = RELOPT_JOINREL,
						.relids = relids_with_rows(root, pair->right)};
	List *conditions = NIL;
	ListCell *cell;

	if (left == pair->left && right.relids == pair->right)
		return list_copy(pair->conditions);

	Relids both = bms_union(left, right.relids);

	foreach (cell, pair->conditions)
	{
		RestrictInfo *info = lfirst(cell);
		List *others = info->parent_ec != NULL && !bms_is_subset(info->clause_relids, both)
						   ? generate_join_implied_equalities_for_ecs(
								 root, list_make1(info->parent_ec), both, left, &right)
						   : NIL;

		conditions = list_concat(conditions, others != NIL ? others : list_make1(info));
	}
	return conditions;
}

/* The genetic search throws its joins' memory away. */
static void
keep_pair(Relations *relations, PlannerInfo *root, JoinPair pair)
{
	MemoryContext caller = MemoryContextSwitchTo(root->planner_cxt);
	HASHCTL control = {.keysize = sizeof(JoinedRelids),
					   .entrysize = sizeof(JoinPair),
					   .hash = hash_relids,
					   .match = relids_differ,
					   .hcxt = root->planner_cxt};

	if (relations->join_pairs == NULL)
		relations->join_pairs = hash_create(
			"pg_gpu joins", 16, &control, HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
	pair.key.relids = bms_copy(pair.key.relids);
	pair.left = bms_copy(pair.left);
	pair.right = bms_copy(pair.right);
	pair.conditions = readable_conditions(root, &pair);
	*(JoinPair *) hash_search(relations->join_pairs, &pair.key, HASH_ENTER, NULL) = pair;
	MemoryContextSwitchTo(caller);
}

void
note_join(Relations *relations, PlannerInfo *root, const RelOptInfo *joined, RelOptInfo *left,
		  RelOptInfo *right, JoinType type, List *conditions)
{
	if (joined->reloptkind != RELOPT_JOINREL || !bms_is_empty(joined->lateral_relids) ||
		(type != JOIN_INNER && type != JOIN_LEFT && type != JOIN_FULL && type != JOIN_SEMI &&
		 type != JOIN_ANTI))
		return;

	JoinPair pair = {.key = {root, joined->relids},
					 .type = type,
					 .left = left->relids,
					 .right = right->relids,
					 .right_is_empty =
						 (type == JOIN_LEFT || type == JOIN_ANTI) && IS_DUMMY_REL(right),
					 .conditions = conditions,
					 .rows = joined->rows,
					 .rank = type != JOIN_INNER	 ? RANK_OTHER_JOIN
							 : conditions != NIL ? RANK_INNER_JOIN
												 : RANK_CROSS_JOIN,
					 .score = -(left->rows + right->rows)};
	const JoinPair *kept = find_join_pair(relations, root, joined->relids);

	bool reads_right = (type == JOIN_INNER || type == JOIN_LEFT) && !pair.right_is_empty;

	/* From PostgreSQL 17, a correlated IN becomes a semijoin with a lateral subquery. */
	pair.right_is_unnest = reads_right && is_unnest_item(root, right);
	pair.right_is_lateral = (reads_right || type == JOIN_SEMI) && !pair.right_is_unnest &&
							is_lateral_subquery(root, right);

	/* Unnests keep the order in which they were written. */
	if (pair.right_is_unnest || pair.right_is_lateral)
	{
		pair.rank = RANK_LATERAL;
		pair.score = right->relid;
	}
	if (kept != NULL &&
		(kept->rank != pair.rank ? kept->rank > pair.rank : kept->score >= pair.score))
		return;
	if (can_be_side(relations, root, left) &&
		(pair.right_is_empty || pair.rank == RANK_LATERAL || can_be_side(relations, root, right)))
		keep_pair(relations, root, pair);
}
