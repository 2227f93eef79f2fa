/*
 * sort.h
 *	  Putting rows in the query's order.
 */
#ifndef ENGINE_SORT_H
#define ENGINE_SORT_H

#include "engine/stage.h"

/* Stable. Rows past the query's limit may be left out. */
extern RowList sort_rows(const Stage *stage, RowList rows);

#endif /* ENGINE_SORT_H */
