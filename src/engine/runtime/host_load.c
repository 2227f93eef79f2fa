/*
 * host_load.c
 *	  Whether the host has cores to spare.
 *
 * On a busy host a thread that polls for a message gets it later than one that sleeps, since the
 * scheduler favours a thread that wakes. The work of all other processes counts too.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/runtime/host_load.h"
#include "engine/runtime/threads.h"

static int load_file;

static void
open_load_file(void)
{
	load_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
}

bool
host_is_quiet(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char line[128] = {0}; /* "0.20 0.18 0.12 1/80 11206" has one runnable thread */

	pthread_once(&once, open_load_file);

	char *slash = pread(load_file, line, sizeof(line) - 1, 0) > 0 ? strchr(line, '/') : NULL;
	const char *runnable = slash == NULL ? NULL : memrchr(line, ' ', slash - line);

	return runnable != NULL && strtoul(runnable, NULL, 10) <= threads_count() / 2 + 1;
}
