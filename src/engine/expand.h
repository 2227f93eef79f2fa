/*
 * expand.h
 *	  A query's expansions: a row for each element of an array.
 */
#ifndef ENGINE_EXPAND_H
#define ENGINE_EXPAND_H

#include "engine/stage.h"

/* The rows that are left after all of them, with the facts of the query's nodes. */
extern Stage expand_rows(Stage table);

#endif /* ENGINE_EXPAND_H */
