/*
 * aggregate.h
 *	  Grouping a table's rows.
 */
#ifndef ENGINE_AGGREGATE_H
#define ENGINE_AGGREGATE_H

#include "engine/stage.h"

/* Returns the stage that reads the groups of the rows that pass the filter. */
extern Stage aggregate_rows(const Stage *rows);

#endif /* ENGINE_AGGREGATE_H */
