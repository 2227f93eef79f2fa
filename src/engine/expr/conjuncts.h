/*
 * conjuncts.h
 *	  The parts of a condition that must all be true.
 */
#ifndef ENGINE_EXPR_CONJUNCTS_H
#define ENGINE_EXPR_CONJUNCTS_H

#include "engine/expr/rows.h"

/* In the order in which they are tested. The nodes last until the job ends. */
typedef struct Conjuncts
{
	int32_t *nodes;
	uint32_t count;
} Conjuncts;

extern Conjuncts conjuncts_of(const Rows *rows, int32_t condition);

/* Takes out those that strips can test, and that come after none that can fail. */
extern Conjuncts take_quick_conjuncts(const Rows *rows, Conjuncts *all);

/* Takes out those that keep a column between constants. Returns a test for each such column. */
extern RangeTest *take_range_tests(const Rows *rows, Conjuncts *all, uint32_t *n_tests);

#endif /* ENGINE_EXPR_CONJUNCTS_H */
