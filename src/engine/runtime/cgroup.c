/*
 * cgroup.c
 *	  The limits that this process's control groups set.
 *
 * /proc/self/cgroup gives the process's group in each hierarchy: one of version 2, and one of
 * version 1 for each set of controllers. /proc/self/mountinfo says where each is mounted, and which
 * of its groups is at the mount point, since a container often sees only its own subtree.
 */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/portable.h"
#include "engine/runtime/cgroup.h"

#define UNLIMITED UINT64_MAX

/* Version 1 shows no limit as a number just under 2^63. */
#define LEAST_UNLIMITED ((uint64_t) 1 << 62)

/* The limit that one group's directory sets, in the files of either version. */
typedef uint64_t (*LimitReader)(const char *directory);

static FILE *
open_under(const char *directory, const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", directory, name) >= (int) sizeof(path))
		return NULL;
	return fopen(path, "re");
}

/* Reads the file's first line that begins with the label. "max" and -1 are UNLIMITED too. */
static uint64_t
read_number(const char *directory, const char *name, const char *label, int n_skipped)
{
	FILE *file = open_under(directory, name);
	uint64_t number = 0;
	char line[128];

	if (file == NULL)
		return UNLIMITED;
	while (fgets(line, sizeof(line), file) != NULL)
	{
		if (strncmp(line, label, strlen(label)) != 0)
			continue;

		char *next = line + strlen(label);

		for (int i = 0; i <= n_skipped; i++)
			number = strtoull(next, &next, 10);
		break;
	}
	fclose(file);
	return number == 0 || number >= LEAST_UNLIMITED ? UNLIMITED : number;
}

/* Past memory.high a group is slowed to a crawl. memory.stat counts ancestors that are hidden. */
static uint64_t
read_memory(const char *directory)
{
	uint64_t limits[] = {read_number(directory, "memory.max", "", 0),
						 read_number(directory, "memory.high", "", 0),
						 read_number(directory, "memory.limit_in_bytes", "", 0),
						 read_number(directory, "memory.stat", "hierarchical_memory_limit ", 0)};

	return CORE_MIN(CORE_MIN(limits[0], limits[1]), CORE_MIN(limits[2], limits[3]));
}

static uint64_t
read_cores(const char *directory)
{
	uint64_t quota = CORE_MIN(read_number(directory, "cpu.max", "", 0),
							  read_number(directory, "cpu.cfs_quota_us", "", 0));
	uint64_t period = CORE_MIN(read_number(directory, "cpu.max", "", 1),
							   read_number(directory, "cpu.cfs_period_us", "", 0));

	return quota == UNLIMITED || period == UNLIMITED ? UNLIMITED : divide_up(quota, period);
}

/* Consumes the list, whose items have commas between them. */
static bool
list_has(char *list, const char *item)
{
	while (list != NULL)
		if (strcmp(strsep(&list, ",\n"), item) == 0)
			return true;
	return false;
}

/* Takes the next field of a line of mountinfo, in which a space or a backslash is in octal. */
static char *
take_field(char **line)
{
	char *field = strsep(line, " ");

	for (char *at = field; at != NULL && (at = strchr(at, '\\')) != NULL && strlen(at) >= 4; at++)
	{
		*at = (char) strtol((char[]){at[1], at[2], at[3], '\0'}, NULL, 8);
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	}
	return field;
}

/*
 * Of a group and those of its ancestors that this mount shows. The controller is NULL for
 * version 2. The line is like "40 36 0:36 /top /sys/fs/cgroup/memory rw shared:9 - cgroup cgroup
 * rw,memory".
 */
static uint64_t
limit_in_mount(const char *root, char *line, const char *controller, const char *group,
			   LimitReader reader)
{
	char *kind = strstr(line, controller != NULL ? " - cgroup " : " - cgroup2 ");

	if (kind == NULL || (controller != NULL && !list_has(strrchr(kind, ' ') + 1, controller)))
		return UNLIMITED;
	for (int i = 0; i < 3; i++)
		take_field(&line);

	const char *top = take_field(&line);
	const char *mount_point = take_field(&line);

	if (top == NULL || mount_point == NULL)
		return UNLIMITED;

	size_t n_hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
	char directory[PATH_MAX];

	if (strncmp(group, top, n_hidden) != 0 || (group[n_hidden] != '/' && group[n_hidden] != '\0') ||
		snprintf(directory, sizeof(directory), "%s%s%s", root, mount_point, group + n_hidden) >=
			(int) sizeof(directory))
		return UNLIMITED;

	char *below = directory + strlen(root) + strlen(mount_point);
	uint64_t least = reader(directory);

	for (char *slash; (slash = strrchr(below, '/')) != NULL;)
	{
		*slash = '\0';

		uint64_t limit = reader(directory);

		least = CORE_MIN(least, limit);
	}
	return least;
}

static uint64_t
limit_of_group(const char *root, const char *controller, const char *group, LimitReader reader)
{
	FILE *mounts = open_under(root, "proc/self/mountinfo");
	uint64_t least = UNLIMITED;
	char *line = NULL;

	if (mounts == NULL)
		return UNLIMITED;
	for (size_t size = 0; getline(&line, &size, mounts) > 0;)
	{
		uint64_t limit = limit_in_mount(root, line, controller, group, reader);

		least = CORE_MIN(least, limit);
	}
	free(line);
	fclose(mounts);
	return least;
}

/* A line is like "4:cpu,cpuacct:/group", or in version 2 "0::/group". */
static uint64_t
tightest_limit(const char *root, const char *controller, LimitReader reader)
{
	FILE *groups = open_under(root, "proc/self/cgroup");
	uint64_t least = UNLIMITED;
	char *line = NULL;

	if (groups == NULL)
		return UNLIMITED;
	for (size_t size = 0; getline(&line, &size, groups) > 0;)
	{
		char *rest = line;

		strsep(&rest, ":");

		char *controllers = strsep(&rest, ":");
		const char *group = strsep(&rest, "\n");

		if (controllers == NULL || group == NULL)
			continue;

		bool is_version_1 = controllers[0] != '\0';

		if (is_version_1 && !list_has(controllers, controller))
			continue;

		uint64_t limit = limit_of_group(root, is_version_1 ? controller : NULL, group, reader);

		least = CORE_MIN(least, limit);
	}
	free(line);
	fclose(groups);
	return least;
}

uint64_t
cgroup_memory_bytes(const char *root)
{
	return tightest_limit(root, "memory", read_memory);
}

uint64_t
cgroup_cores(const char *root)
{
	return tightest_limit(root, "cpu", read_cores);
}
