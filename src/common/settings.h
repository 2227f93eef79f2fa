/*
 * settings.h
 *	  The extension's settings.
 */
#ifndef COMMON_SETTINGS_H
#define COMMON_SETTINGS_H

typedef enum OffloadMode
{
	OFFLOAD_OFF,
	OFFLOAD_AUTO,
	OFFLOAD_FORCE,
	OFFLOAD_REQUIRE
} OffloadMode;

extern int gpu_offload;			 /* OffloadMode */
extern int gpu_memory_limit;	 /* kB, or 0 to let the engine choose */
extern int gpu_max_tables;		 /* in all databases together */
extern int gpu_refresh_interval; /* ms, or 0 for no automatic refresh */
extern bool gpu_debug_pauses;
extern bool gpu_debug_manual_refresh;

static inline bool
refresh_is_automatic(void)
{
	return gpu_refresh_interval > 0 && !gpu_debug_manual_refresh;
}

/* Those that matter only under shared_preload_libraries are defined only there. */
extern void settings_define(void);

#endif /* COMMON_SETTINGS_H */
