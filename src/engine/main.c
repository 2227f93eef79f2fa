/*
 * main.c
 *	  pg_gpu_engine: chooses the device, then accepts clients until its supervisor goes.
 */
#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "engine/connection.h"
#include "engine/cpu/cpu.h"
#include "engine/runtime/channel.h"
#include "engine/runtime/kernel_cache.h"
#include "engine/runtime/rates.h"
#include "engine/runtime/stuck_jobs.h"
#include "engine/runtime/threads.h"
#include "engine/runtime/work.h"

/* After a failure to accept, such as running out of files. */
#define ACCEPT_PAUSE_US 100000

#define TIDY_SECONDS 2

/* malloc_trim() cannot reach the free end of a thread's arena, so these bound what stays there. */
#define MALLOC_ARENAS 8
#define MALLOC_FREE_END_BYTES (16 << 20)
#define MALLOC_MMAP_BYTES (32 << 20)

/* A thread of its own, so that nothing the engine may be stuck in can delay its echo or its end. */
static void *
watch_supervisor(void *unused)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1 && write(STDOUT_FILENO, &byte, 1) == 1)
		continue;
#ifdef __SANITIZE_ADDRESS__
	__lsan_do_leak_check();
#endif
	_exit(EXIT_SUCCESS);
}

/* Gives the host back what a burst of clients has left free. */
static void *
tidy(void *unused)
{
	for (;;)
	{
		sleep(TIDY_SECONDS);
		channel_free_spares();
		malloc_trim(0);
	}
	return NULL;
}

static void
start_device(const char *wanted)
{
	const char *problem = "";

	if (strcmp(wanted, "cpu") != 0)
	{
		problem = cuda_backend_start(&backend);
		if (problem == NULL)
			return;
		if (strcmp(wanted, "cuda") == 0)
			errx(ENGINE_EXIT_NO_DEVICE, "no CUDA device: %s", problem);
		warnx("using the CPU back end: %s", problem);
	}
	cpu_backend_start(&backend);
	if (getenv("PG_GPU_DEFER") != NULL)
		cpu_backend_defer(&backend);
	if (getenv("PG_GPU_COMPILE") != NULL)
		cpu_backend_add_compiler(&backend);
	snprintf(backend.note, sizeof(backend.note), "%s", problem);
}

static int
listen_on(const char *path)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (strlen(path) >= sizeof(address.sun_path))
		errx(EXIT_FAILURE, "socket path \"%s\" is too long", path);
	memcpy(address.sun_path, path, strlen(path));
	umask(S_IRWXG | S_IRWXO);
	unlink(path);
	if (listener < 0 || bind(listener, (struct sockaddr *) &address, sizeof(address)) != 0 ||
		listen(listener, SOMAXCONN) != 0)
		err(EXIT_FAILURE, "could not listen on \"%s\"", path);
	return listener;
}

/* Each client takes a socket and the file of its shared buffers. */
static void
allow_all_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
	{
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

int
main(int argc, char **argv)
{
	if (argc != 4)
		errx(EXIT_FAILURE, "PostgreSQL starts this program, as SOCKET auto|cuda|cpu MEMORY_LIMIT");
	mallopt(M_ARENA_MAX, MALLOC_ARENAS);
	mallopt(M_TRIM_THRESHOLD, MALLOC_FREE_END_BYTES);
	mallopt(M_MMAP_THRESHOLD, MALLOC_MMAP_BYTES);
	if (thread_spawn(watch_supervisor, NULL) != 0 || thread_spawn(tidy, NULL) != 0 ||
		thread_spawn(stuck_jobs_look, NULL) != 0)
		errx(EXIT_FAILURE, "could not start a thread");
	if (getenv("PG_GPU_NO_SLABS") != NULL)
		work_forgo_slabs();

	backend.memory_limit = strtoull(argv[3], NULL, 10);
	allow_all_files();
	threads_start();
	start_device(argv[2]);

	const char *compiling = getenv("PG_GPU_COMPILE");

	kernel_cache_start(compiling != NULL && strcmp(compiling, "eagerly") == 0);
	rates_measure();
	warnx("device \"%s\" measures %.1f times the speed of one thread, with a delay of %.0f us",
		  backend.name, rates_measured().speedup, rates_measured().wait / 1e3);

	int listener = listen_on(argv[1]);

	if (write(STDOUT_FILENO, &(char){ENGINE_LISTENS}, 1) != 1)
		err(EXIT_FAILURE, "could not tell the supervisor");
	for (;;)
	{
		int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0)
			connection_start(client);
		else
		{
			warn("could not accept a client");
			usleep(ACCEPT_PAUSE_US);
		}
	}
}
