/*
 * causes.c
 *	  Telling each cause once, though it keeps several operations in PostgreSQL.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "planner/why/why.h"

/* A reason may begin with the place that it was met in, as "in the join of ..., ". */
static bool
have_same_cause(const Finding *a, const Finding *b)
{
	const Refusal *first = &a->refusal;
	const Refusal *second = &b->refusal;

	if (!is_refused(a) || !is_refused(b) || a->kind == CAUSE_REPEATED ||
		(strstr(first->reason, second->reason) == NULL &&
		 strstr(second->reason, first->reason) == NULL))
		return false;

	/* Two tables that are not cached are two causes. */
	return a->relid == b->relid || strstr(first->reason, "not cached") == NULL || !is_scan(b);
}

const Finding *
find_cause(List *findings, int end, const Finding *finding)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < end; i++)
		if (have_same_cause(list_nth(findings, i), finding))
			return list_nth(findings, i);
	return NULL;
}

int
count_refused(List *findings)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, findings)
		count += is_refused(lfirst(cell));
	return count;
}

void
mark_repeats(List *findings)
{
	ListCell *cell;

	foreach (cell, findings)
	{
		Finding *finding = lfirst(cell);
		const Finding *first = find_cause(findings, foreach_current_index(cell), finding);

		if (first == NULL)
			continue;
		finding->kind = CAUSE_REPEATED;
		finding->refusal = (Refusal){psprintf("same cause as the %s", first->operation), NULL};
		if (OidIsValid(first->relid) &&
			(first->relid != finding->relid || strcmp(first->operation, finding->operation) == 0))
			finding->refusal.reason =
				psprintf("%s of \"%s\"", finding->refusal.reason, get_rel_name(first->relid));
	}
}
