/*
 * pg_gpu.h
 *	  The extension's settings, and the parts that start when the library loads.
 */
#ifndef PG_GPU_H
#define PG_GPU_H

typedef enum OffloadMode
{
	OFFLOAD_OFF,
	OFFLOAD_AUTO,
	OFFLOAD_FORCE,
	OFFLOAD_REQUIRE
} OffloadMode;

extern int gpu_offload; /* OffloadMode */

/* Called only under shared_preload_libraries. Each defines its own settings. */
extern void cache_init(void);
extern void planner_init(void);

#endif /* PG_GPU_H */
