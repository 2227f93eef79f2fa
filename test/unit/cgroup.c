/*
 * cgroup.c
 *	  The limits of control groups, read from trees of files like those of hosts and containers.
 */
#include <ftw.h>
#include <sys/stat.h>

#include "engine/runtime/cgroup.c" /* NOLINT(bugprone-suspicious-include) */
#include "unit.h"

#define GROUPS "proc/self/cgroup"
#define MOUNTS "proc/self/mountinfo"
#define OTHER_MOUNT "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define V2_MOUNT OTHER_MOUNT "30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNTS(top)                                                           \
	OTHER_MOUNT "31 22 0:27 " top " /cg/set rw - cgroup cgroup rw,cpuset\n"      \
				"32 22 0:28 " top " /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n" \
				"33 22 0:29 " top " /cg/mem rw shared:9 - cgroup cgroup rw,memory\n"
#define V1_GROUPS(group) "5:cpuset:" group "\n4:cpu,cpuacct:" group "\n3:memory:" group "\n0::/\n"
#define V1_UNLIMITED "9223372036854771712\n"

typedef struct Case
{
	const char *name;
	uint64_t memory;
	uint64_t cores;
	const char *files[8][2]; /* a path and its contents */
} Case;

static const Case cases[] = {
	{"no control groups", UNLIMITED, UNLIMITED, {{MOUNTS, OTHER_MOUNT}}},
	{"version 2 without limits",
	 UNLIMITED,
	 UNLIMITED,
	 {{GROUPS, "0::/a\n"},
	  {MOUNTS, V2_MOUNT},
	  {"cg/a/memory.max", "max\n"},
	  {"cg/a/cpu.max", "max 100000\n"}}},
	{"version 2 in a container",
	 8589934592,
	 2,
	 {{GROUPS, "0::/\n"},
	  {MOUNTS, V2_MOUNT},
	  {"cg/memory.max", "8589934592\n"},
	  {"cg/cpu.max", "150000 100000\n"}}},
	{"version 2 with tighter ancestors, and a tighter sibling",
	 3000,
	 1,
	 {{GROUPS, "0::/a/b:c/d\n"},
	  {MOUNTS, V2_MOUNT},
	  {"cg/a/b:c/d/memory.max", "5000\n"},
	  {"cg/a/memory.max", "3000\n"},
	  {"cg/a/e/memory.max", "1000\n"},
	  {"cg/a/b:c/d/cpu.max", "400000 100000\n"},
	  {"cg/a/b:c/cpu.max", "1000 50000\n"}}},
	{"version 2 with a tighter memory.high",
	 2000,
	 UNLIMITED,
	 {{GROUPS, "0::/a\n"},
	  {MOUNTS, V2_MOUNT},
	  {"cg/a/memory.max", "5000\n"},
	  {"cg/a/memory.high", "2000\n"}}},
	{"version 1 without limits",
	 UNLIMITED,
	 UNLIMITED,
	 {{GROUPS, V1_GROUPS("/a")},
	  {MOUNTS, V1_MOUNTS("/")},
	  {"cg/mem/a/memory.limit_in_bytes", V1_UNLIMITED},
	  {"cg/cpu/a/cpu.cfs_quota_us", "-1\n"},
	  {"cg/cpu/a/cpu.cfs_period_us", "100000\n"}}},
	{"version 1 with tighter ancestors",
	 3000,
	 3,
	 {{GROUPS, V1_GROUPS("/a/b")},
	  {MOUNTS, V1_MOUNTS("/")},
	  {"cg/mem/a/b/memory.limit_in_bytes", V1_UNLIMITED},
	  {"cg/mem/a/memory.limit_in_bytes", "3000\n"},
	  {"cg/cpu/a/cpu.cfs_quota_us", "300000\n"},
	  {"cg/cpu/a/cpu.cfs_period_us", "100000\n"}}},
	{"version 1 mounted at a container's group, whose name is escaped",
	 4000,
	 UNLIMITED,
	 {{GROUPS, V1_GROUPS("/x\\x2d y/b")},
	  {MOUNTS, V1_MOUNTS("/x\\134x2d\\040y")},
	  {"cg/mem/memory.limit_in_bytes", "5000\n"},
	  {"cg/mem/b/memory.limit_in_bytes", "4000\n"}}},
	{"version 1 with a tighter ancestor that is not mounted",
	 2000,
	 UNLIMITED,
	 {{GROUPS, V1_GROUPS("/pod/a")},
	  {MOUNTS, V1_MOUNTS("/pod/a")},
	  {"cg/mem/memory.limit_in_bytes", V1_UNLIMITED},
	  {"cg/mem/memory.stat", "cache 7\nhierarchical_memory_limit 2000\ntotal_rss 9\n"}}},
	{"a mount of another group",
	 UNLIMITED,
	 UNLIMITED,
	 {{GROUPS, V1_GROUPS("/ab")},
	  {MOUNTS, V1_MOUNTS("/a")},
	  {"cg/mem/memory.limit_in_bytes", "1000\n"}}},
	{"lines that are cut short",
	 UNLIMITED,
	 UNLIMITED,
	 {{GROUPS, "\n3\n3:memory\n0::/\n"}, {MOUNTS, "\n - cgroup2 \n30 22 0:26 /\\0 - cgroup2 x"}}},
};

static void
write_file(const char *root, const char *name, const char *contents)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/')
	{
		*slash = '\0';
		mkdir(path, S_IRWXU);
	}

	FILE *file = fopen(path, "w");

	if (file == NULL || fputs(contents, file) < 0 || fclose(file) != 0)
		abort();
}

static int
remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

int
main(void)
{
	for (const Case *test = cases; test < cases + LENGTH_OF(cases); test++)
	{
		char root[] = P_tmpdir "/pg_gpu_cgroup.XXXXXX";

		if (mkdtemp(root) == NULL)
			abort();
		for (int i = 0; test->files[i][0] != NULL; i++)
			write_file(root, test->files[i][0], test->files[i][1]);
		ok(cgroup_memory_bytes(root) == test->memory && cgroup_cores(root) == test->cores,
		   test->name);
		nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	}
	return done_testing();
}
