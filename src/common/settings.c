/*
 * settings.c
 *	  The extension's settings.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "common/settings.h"

int gpu_offload = OFFLOAD_AUTO;
int gpu_memory_limit;
int gpu_max_tables = 4096;
int gpu_refresh_interval = 5000;
bool gpu_debug_pauses;
bool gpu_debug_manual_refresh;

/* The engine is given the name. */
static int device;
static const struct config_enum_entry device_options[] = {
	{"auto", 0, false},
	{"cuda", 1, false},
	{"cpu", 2, false},
	{NULL, 0, false},
};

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
settings_define(void)
{
	DefineCustomEnumVariable("pg_gpu.offload",
							 "Chooses when queries on cached tables are offloaded.", NULL,
							 &gpu_offload, OFFLOAD_AUTO, offload_options, PGC_USERSET, GUC_EXPLAIN,
							 NULL, assign_offload, NULL);

	if (!process_shared_preload_libraries_in_progress)
		return;

	DefineCustomEnumVariable("pg_gpu.device", "Chooses the device that the engine runs on.", NULL,
							 &device, 0, device_options, PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_gpu.memory_limit",
							"Sets the engine's memory for cached tables and queries together.",
							"Zero lets the engine choose.", &gpu_memory_limit, 0, 0, INT_MAX,
							PGC_POSTMASTER, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"pg_gpu.max_tables", "Sets the most tables that can be cached, in all databases together.",
		NULL, &gpu_max_tables, gpu_max_tables, 1, 1000000, PGC_POSTMASTER, 0, NULL, NULL, NULL);
	DefineCustomIntVariable(
		"pg_gpu.refresh_interval",
		"Sets the time between checks of the cached tables that no query reads.",
		"Zero turns automatic refresh off.", &gpu_refresh_interval, gpu_refresh_interval, 0,
		INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"pg_gpu.debug_pauses", "Lets advisory locks hold loads and queries, for tests.", NULL,
		&gpu_debug_pauses, false, PGC_SUSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomBoolVariable("pg_gpu.debug_manual_refresh",
							 "Turns automatic refresh off in a database, for tests.", NULL,
							 &gpu_debug_manual_refresh, false, PGC_SUSET,
							 GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);

	MarkGUCPrefixReserved("pg_gpu");
}
