/*
 * pg_gpu.c
 *	  The library's entry point.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "cache/commands/init.h"
#include "common/settings.h"
#include "planner/hooks.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();
	if (!process_shared_preload_libraries_in_progress)
		return;

	cache_init();
	planner_init();
}
