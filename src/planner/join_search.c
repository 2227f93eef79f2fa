/*
 * join_search.c
 *	  Offering a node for all of a query's joins, or else for their largest parts.
 *
 * The planner has finished with a part by the time that the whole is refused, and frees paths that
 * a new one beats. So a part's node goes into a second search, which is done only if it will pay.
 */
#include "postgres.h"

#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "common/compat.h"
#include "planner/offers.h"
#include "planner/tree/join_pairs.h"

/* Each try takes about as long as planning the part did. */
#define MOST_TRIES 12

typedef struct Part
{
	Relids relids;
	Candidate *candidate;
} Part;

static bool
holds_any(Relids relids, List *culprits)
{
	ListCell *cell;

	foreach (cell, culprits)
	{
		if (lfirst(cell) != NULL && bms_is_subset(lfirst(cell), relids))
			return true;
	}
	return false;
}

static bool
is_worth_a_try(const Planning *planning, PlannerInfo *root, RelOptInfo *rel)
{
	return is_worth_a_tree(planning, root, rel,
						   bms_num_members(bms_intersect(rel->relids, root->all_baserels)));
}

/* The search lists its joins from the smallest to the largest. */
static List *
choose_parts(Planning *planning, PlannerInfo *root, const RelOptInfo *whole, int first_join,
			 List *culprits)
{
	Relids taken = NULL;
	List *parts = NIL;
	int n_tries = 0;

	for (int i = list_length(root->join_rel_list) - 1; i >= first_join && n_tries < MOST_TRIES; i--)
	{
		RelOptInfo *rel = list_nth(root->join_rel_list, i);

		if (rel == whole || bms_overlap(rel->relids, taken) || holds_any(rel->relids, culprits) ||
			find_join_pair(&planning->relations, root, rel->relids) == NULL || IS_DUMMY_REL(rel) ||
			!may_have_tree(root, rel) || !is_worth_a_try(planning, root, rel))
			continue;

		Part part = {rel->relids, join_candidate(&planning->relations, root, rel, false)};

		n_tries++;
		if (part.candidate == NULL)
			continue;
		culprits = lappend(culprits, part.candidate->culprit);
		if (!candidate_suits_join(part.candidate, rel))
			continue;
		parts = lappend(parts, memcpy(palloc(sizeof(Part)), &part, sizeof(Part)));
		taken = bms_union(taken, rel->relids);
		add_candidate(planning, part.candidate, true);
	}
	return parts;
}

static void
finish_join(const Planning *planning, PlannerInfo *root, RelOptInfo *rel, List *parts)
{
	ListCell *cell;

	generate_partitionwise_join_paths(root, rel);
	if (!bms_equal(rel->relids, all_relids_of(root)))
		generate_useful_gather_paths(root, rel, false);
	set_cheapest(rel);
	foreach (cell, parts)
	{
		const Part *part = lfirst(cell);

		if (bms_equal(part->relids, rel->relids))
			offer_path(planning, part->candidate, PLACEMENT_JOIN, rel);
	}
}

static RelOptInfo *
search_again(const Planning *planning, PlannerInfo *root, List *rels, int first_join, List *parts)
{
	int n_levels = list_length(rels);
	List **levels = palloc0((n_levels + 1) * sizeof(List *));
	ListCell *cell;

	root->join_rel_list = list_truncate(root->join_rel_list, first_join);
	root->join_rel_hash = NULL;
	root->join_rel_level = levels;
	levels[1] = rels;
	for (int level = 2; level <= n_levels; level++)
	{
		join_search_one_level(root, level);
		foreach (cell, levels[level])
			finish_join(planning, root, lfirst(cell), parts);
	}
	root->join_rel_level = NULL;
	return linitial(levels[n_levels]);
}

RelOptInfo *
offer_joins(Planning *planning, PlannerInfo *root, List *rels, RelOptInfo *joined, int first_join,
			bool may_search_again)
{
	if (IS_DUMMY_REL(joined) || !may_have_tree(root, joined))
		return joined;

	bool is_weighed = is_worth_a_try(planning, root, joined);

	if (!is_weighed && !planning->explaining)
		return joined;

	Candidate *whole = join_candidate(&planning->relations, root, joined, true);

	add_candidate(planning, whole, is_weighed);
	if (!is_weighed)
		return joined;
	if (whole != NULL && candidate_suits_join(whole, joined))
	{
		offer_path(planning, whole, PLACEMENT_JOIN, joined);
		return joined;
	}
	if (whole == NULL || !may_search_again ||
		(whole->placement != PLACEMENT_NONE &&
		 (whole->placement != PLACEMENT_JOIN || whole->residual == NIL)))
		return joined;

	List *parts = choose_parts(planning, root, joined, first_join, list_make1(whole->culprit));

	return parts != NIL ? search_again(planning, root, rels, first_join, parts) : joined;
}
