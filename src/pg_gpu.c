/*
 * pg_gpu.c
 *	  The library's entry point.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "pg_gpu.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

int gpu_offload = OFFLOAD_AUTO;

static const struct config_enum_entry offload_options[] = {
	{"auto", OFFLOAD_AUTO, false},
	{"off", OFFLOAD_OFF, false},
	{"force", OFFLOAD_FORCE, false},
	{"require", OFFLOAD_REQUIRE, false},
	{NULL, 0, false},
};

/* Prepared statements were planned under the old value. */
static void
assign_offload(int value, void *extra)
{
	if (value != gpu_offload)
		ResetPlanCache();
}

void
_PG_init(void)
{
	DefineCustomEnumVariable("pg_gpu.offload",
							 "Chooses when queries on cached tables are offloaded.", NULL,
							 &gpu_offload, OFFLOAD_AUTO, offload_options, PGC_USERSET, GUC_EXPLAIN,
							 NULL, assign_offload, NULL);

	if (!process_shared_preload_libraries_in_progress)
		return;

	cache_init();
	planner_init();
	MarkGUCPrefixReserved("pg_gpu");
}
