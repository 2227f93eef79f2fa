/*
 * settings.h
 *	  The cache's settings.
 */
#ifndef CACHE_SETTINGS_H
#define CACHE_SETTINGS_H

extern int gpu_memory_limit;	 /* kB, or 0 to let the engine choose */
extern int gpu_max_tables;		 /* in all databases together */
extern int gpu_refresh_interval; /* ms, or 0 for no automatic refresh */
extern bool gpu_debug_pauses;
extern bool gpu_debug_manual_refresh;

#endif /* CACHE_SETTINGS_H */
