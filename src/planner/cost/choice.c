/*
 * choice.c
 *	  Whether a Gpu node costs less than its fallback, and the price at which it is offered.
 *
 * The two are compared by their times. The planner's own figure for the fallback may be far below
 * its time, so the node's is lowered in proportion, or another path like the fallback would
 * displace it.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "cache/registry/registry.h"
#include "planner/cost/cost.h"

/* The planner takes costs that are within a percent for equal, and keeps the older path. */
#define JUST_CHEAPER 0.98

/* Both times are estimates, and a needless offload is worse than a small gain that is missed. */
#define OWN_COST_MARGIN 1.2

/* Uncached rows may take this much of the engine's free memory. The operators need some too. */
#define MOST_HEAP_MEMORY 0.8

#define NO_ROOM_HINT "Raise pg_gpu.memory_limit, or cache fewer tables or columns."

/* The cost of this share of a path's rows, less some part of its total. */
static Cost
cost_of_share(const Path *path, Cost less, double share)
{
	Cost total = Max(path->total_cost - less, 0);
	Cost startup = path->startup_cost >= less ? path->startup_cost - less : path->startup_cost;

	return Min(startup + share * (total - startup), total);
}

/*
 * PostgreSQL keeps a generic plan if it looks cheaper than the plans for given values. At its
 * fallback's price, it is kept only where that plan would be without the node.
 */
static void
price_as_fallback(Path *path, const Path *fallback)
{
	path->startup_cost = JUST_CHEAPER * fallback->startup_cost;
	path->total_cost = JUST_CHEAPER * fallback->total_cost;
}

/* The planner will charge every path for the InitPlans, also for those that the node spares. */
void
deduct_spared(const Candidate *candidate, Path *path)
{
	Cost spared = Min(candidate->spared, path->startup_cost);

	path->startup_cost -= spared;
	path->total_cost -= spared;
}

/*
 * Whole plans are compared later, and those without the node are charged for a disk. So a node that
 * only scans or joins is too, or it would displace joins through an index, and parallel plans.
 */
static void
price_in_proportion(Candidate *candidate, Path *path, const Path *fallback, double proportion)
{
	candidate->discount = path->total_cost * (OWN_COST_MARGIN - proportion);
	path->startup_cost *= proportion;
	path->total_cost *= proportion;
	deduct_spared(candidate, path);
	if (candidate->placement == PLACEMENT_TABLE || candidate->placement == PLACEMENT_JOIN)
		path->total_cost += disk_cost(fallback);
}

/* A node that runs out of memory has sent its rows in vain, and then runs its fallback. */
static const ScannedTable *
find_overflowing(const Candidate *candidate)
{
	double share = 0;
	ListCell *cell;

	foreach (cell, candidate->tables)
	{
		share += table_heap_memory_share(lfirst(cell));
		if (share > MOST_HEAP_MEMORY)
			return lfirst(cell);
	}
	return NULL;
}

bool
candidate_pays(Candidate *candidate, Path *path, const Path *fallback, double share)
{
	const ScannedTable *awaiting = table_awaiting_parameters(candidate);
	Cost disk = Max(disk_cost(fallback), candidate->disk_share * fallback->total_cost);
	Cost priced = cost_of_share(fallback, disk, share);
	double work = priced > 0 ? priced / cost_of_share(fallback, disk, 1) : 0;
	Cost unpriced = work * (unpriced_cost(fallback) + spared_calls_cost(candidate, fallback));

	/* The planner expects each parallel worker to have a core. */
	unpriced += (priced + unpriced) *
				Max((count_workers(fallback) + 1.0) / Max(registry->threads, 1) - 1, 0);

	candidate->own_cost =
		OWN_COST_MARGIN * cost_of_share(path, 0, share) + parallel_loss(candidate->root, fallback);
	candidate->fallback_cost = priced + unpriced + candidate->spared;
	if (awaiting != NULL
			? !plan_parameter_test(candidate, awaiting, path, fallback, work > JUST_CHEAPER)
			: candidate->fallback_cost <= candidate->own_cost)
		return false;
	candidate->overflowing = find_overflowing(candidate);
	if (candidate->overflowing != NULL)
		return false;
	if (awaiting != NULL)
	{
		candidate->discount = unpriced;
		price_as_fallback(path, fallback);
	}
	else
		price_in_proportion(candidate, path, fallback, 1 - unpriced / candidate->fallback_cost);
	return true;
}

/* The plan may outlive the pages' state, or run on fewer partitions. */
HeapAllowance
heap_allowance(const Candidate *candidate, const ScannedTable *table)
{
	Cost gain = candidate->tested != NULL ? 0 : candidate->fallback_cost - candidate->own_cost;
	Cost heap = heap_cost(candidate, table);

	/* A request is worth a small table's while if it joins a large one. */
	Cost request = offload_is_chain(&candidate->offload) ? request_cost() : 0;

	if (candidate->own_cost == 0 || heap == 0)
		return ANY_HEAP_PAGES;

	/* The other tables' gain is not known before the test. */
	if (candidate->tested != NULL && candidate->tested != table)
		gain = candidate->own_cost;
	return (HeapAllowance){.share = changed_share(&table->estimate) + (gain + request) / heap,
						   .pages = request / heap * table->estimate.total_pages};
}

Refusal
memory_refusal(const ScannedTable *overflowing)
{
	return (Refusal){
		psprintf("the rows of \"%s\" that are outside the cache would not fit in working memory",
				 get_rel_name(overflowing->scan.relid)),
		overflowing->estimate.lacks_room
			? NO_ROOM_HINT
			: "Cache or refresh the whole table, or raise pg_gpu.memory_limit."};
}

static bool
any_table_lacks_room(const Candidate *candidate)
{
	ListCell *cell;

	foreach (cell, candidate->tables)
		if (((ScannedTable *) lfirst(cell))->estimate.lacks_room)
			return true;
	return false;
}

Refusal
cost_refusal(const Candidate *candidate)
{
	Cost excess = candidate->own_cost - candidate->fallback_cost;
	Refusal refusal = {"the ordinary plan is estimated to cost less", FORCE_HINT};

	if (candidate->overflowing != NULL)
		return memory_refusal(candidate->overflowing);
	if (table_awaiting_parameters(candidate) != NULL)
		return (Refusal){"whether an index costs less depends on a parameter's value",
						 "Give the value. A plan that is made for it may be offloaded."};

	/* The node may have beaten its fallback, and lost as a part of the whole plan. */
	if (excess <= 0)
		return refusal;

	bool blames_heap = excess < OWN_COST_MARGIN * changed_pages_cost(candidate);

	if (blames_heap && any_table_lacks_room(candidate))
		refusal = (Refusal){psprintf("%s, because pages do not fit in the cache", refusal.reason),
							NO_ROOM_HINT};
	else if (blames_heap)
		refusal = (Refusal){
			psprintf("%s, because pages have changed since the table was loaded", refusal.reason),
			"Call gpu.refresh() on the table."};
	else if (excess < OWN_COST_MARGIN * candidate->long_values_cost)
		refusal = (Refusal){
			psprintf("%s, because one thread may have to read a very long value", refusal.reason),
			"Split the longest values, or keep them in another table."};
	return refusal;
}
