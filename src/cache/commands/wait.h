/*
 * wait.h
 *	  A backend's waits for the engine and for loads. Queries never use them.
 */
#ifndef CACHE_COMMANDS_WAIT_H
#define CACHE_COMMANDS_WAIT_H

#include "cache/registry/registry.h"

/* Returns NULL if the engine is running or, without "wait", starting; or else the reason. */
extern char *wait_for_engine(bool wait);

/*
 * Requests loads of a table, or of its partitions, and reports how they went as one. The caller
 * holds no lock on them.
 */
extern LoadResult wait_for_loads(const List *relids, const char *name);

/* Tells the user of the pages that those loads did not cache. */
extern void report_left_out(const char *name, const LoadResult *load);

extern void require_engine(const char *name, bool wait);

#endif /* CACHE_COMMANDS_WAIT_H */
