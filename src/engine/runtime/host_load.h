/*
 * host_load.h
 *	  Whether the host has cores to spare.
 */
#ifndef ENGINE_RUNTIME_HOST_LOAD_H
#define ENGINE_RUNTIME_HOST_LOAD_H

#include <stdbool.h>

/* Are about half of them idle at this moment? False if the kernel does not say. */
extern bool host_is_quiet(void);

#endif /* ENGINE_RUNTIME_HOST_LOAD_H */
