/*
 * cgroup.h
 *	  The limits that this process's control groups set.
 */
#ifndef ENGINE_RUNTIME_CGROUP_H
#define ENGINE_RUNTIME_CGROUP_H

#include <stdint.h>

/*
 * Each gives the tightest limit of the process's group and its ancestors, or UINT64_MAX if there is
 * none. "root" goes before every path that they read, and is empty except in tests.
 */
extern uint64_t cgroup_memory_bytes(const char *root);
extern uint64_t cgroup_cores(const char *root); /* the CPU quota, rounded up */

#endif /* ENGINE_RUNTIME_CGROUP_H */
