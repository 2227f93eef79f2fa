/*
 * by_entries.h
 *	  Evaluating a string's expression once for each entry of its dictionary.
 */
#ifndef ENGINE_EXPR_BY_ENTRIES_H
#define ENGINE_EXPR_BY_ENTRIES_H

#include "engine/expr/rows.h"

/* Would evaluate_by_entries() try any, if the rows are as many as they may be? */
extern bool may_evaluate_by_entries(const Rows *rows, const int32_t *nodes, uint32_t count);

/* Does so for the parts of these nodes where it pays, and returns whether there were any. */
extern bool evaluate_by_entries(Rows *rows, const int32_t *nodes, uint32_t count);

#endif /* ENGINE_EXPR_BY_ENTRIES_H */
