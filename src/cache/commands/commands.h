/*
 * commands.h
 *	  The checks that the cache's commands share. Each raises an error if it fails.
 */
#ifndef CACHE_COMMANDS_COMMANDS_H
#define CACHE_COMMANDS_COMMANDS_H

#include "fmgr.h"

extern void require_argument(FunctionCallInfo fcinfo, int position, const char *name);

/* The name is that of the table or schema to cache. */
extern void require_preload(const char *name);
extern void require_writable(const char *function);

#endif /* CACHE_COMMANDS_COMMANDS_H */
