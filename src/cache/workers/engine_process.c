/*
 * engine_process.c
 *	  The supervisor's care of the engine: starting it, logging what it says, killing it if it
 *	  hangs, and reaping it.
 *
 * The engine is in a process group of its own, so the postmaster's signals pass it by. It exits
 * when its standard input closes, which the kernel sees to however the supervisor dies.
 */
#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "cache/registry/client.h"
#include "cache/workers/watchdog.h"
#include "cache/workers/workers.h"
#include "common/settings.h"

#define MIN_BACKOFF_MS 100
#define MAX_BACKOFF_MS 60000
#define HEALTHY_RUN_MS 10000 /* an engine that lasted this long starts the back-off again */
#define EXIT_GRACE_MS 5000
#define EXIT_POLL_MS 2

static volatile pid_t pid; /* 0 while there is no engine */
static int pipes[3];	   /* our ends of its standard input, output and error */
static bool listening;
static Watchdog watchdog;
static TimestampTz started;
static TimestampTz next_start;
static int backoff_ms = MIN_BACKOFF_MS;

static char line[1024]; /* of its standard error, so far */
static size_t line_length;
static char last_line[REASON_BYTES];

/* The tables are not in any new engine, so each is loaded again once there is one. */
static void
announce(EngineState state, const char *failure)
{
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	registry->engine_state = state;
	strlcpy(registry->engine_failure, failure, REASON_BYTES);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
	{
		if (table->loaded)
			invalidate_plans(table->id.database, table->id.relid);
		if (state == ENGINE_READY && table->requested != 0)
			registry_request_load(table, false);
		table->loaded = false;
		table->error_code = 0;
		table->error[0] = '\0';
	}
	LWLockRelease(registry->lock);
	ConditionVariableBroadcast(&registry->changed);
}

/* Returns the delay. */
static int
back_off(void)
{
	TimestampTz now = GetCurrentTimestamp();

	if (listening && TimestampDifferenceExceeds(started, now, HEALTHY_RUN_MS))
		backoff_ms = MIN_BACKOFF_MS;

	int delay_ms = backoff_ms;

	next_start = TimestampTzPlusMilliseconds(now, delay_ms);
	backoff_ms = Min(2 * delay_ms, MAX_BACKOFF_MS);
	return delay_ms;
}

/* Returns an errno, or 0. */
static int
spawn(char *path, int ends[3][2])
{
	char limit[32];
	char *arguments[] = {path, ENGINE_SOCKET,
						 (char *) GetConfigOption("pg_gpu.device", false, false), limit, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;
	pid_t child;
	int error;

	snprintf(limit, sizeof(limit), UINT64_FORMAT, (uint64) gpu_memory_limit * 1024);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&actions, ends[fd][fd != STDIN_FILENO], fd);
	posix_spawnattr_init(&attributes);
	sigfillset(&all);
	posix_spawnattr_setsigdefault(&attributes, &all);
	sigemptyset(&all);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
											  POSIX_SPAWN_SETSIGMASK);

	error = posix_spawn(&child, path, &actions, &attributes, arguments, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (error == 0)
		pid = child;
	return error;
}

static void
fail_to_start(const char *action, const char *path, int error)
{
	snprintf(last_line, sizeof(last_line), "could not %s \"%s\": %s", action, path,
			 strerror(error));
	ereport(LOG, errmsg("%s", last_line));
	announce(ENGINE_FAILED, last_line);
	back_off();
}

static void
start(void)
{
	char path[MAXPGPATH];
	int ends[3][2];
	int error;

	listening = false;
	if ((mkdir(ENGINE_DIRECTORY, S_IRWXU) != 0 && errno != EEXIST) ||
		chmod(ENGINE_DIRECTORY, S_IRWXU) != 0)
	{
		fail_to_start("create directory", ENGINE_DIRECTORY, errno);
		return;
	}
	unlink(ENGINE_SOCKET);
	for (int fd = 0; fd < 3; fd++)
		if (pipe2(ends[fd], O_CLOEXEC) != 0)
			ereport(ERROR, errcode_for_file_access(), errmsg("could not create pipe: %m"));

	snprintf(path, sizeof(path), "%s/pg_gpu_engine", pkglib_path);
	error = spawn(path, ends);
	last_line[0] = '\0';
	started = GetCurrentTimestamp();
	watchdog = (Watchdog){.pid = pid, .ping_pipe = ends[STDIN_FILENO][1]};
	for (int fd = 0; fd < 3; fd++)
	{
		close(ends[fd][fd != STDIN_FILENO]);
		pipes[fd] = ends[fd][fd == STDIN_FILENO];
		if (error != 0)
			close(pipes[fd]);
		else
			pg_set_noblock(pipes[fd]);
	}

	if (error != 0)
		fail_to_start("run", path, error);
}

static void
log_line(void)
{
	static const char prefix[] = "pg_gpu_engine: ";
	const char *text = line;

	if (line_length == 0)
		return;
	line[line_length] = '\0';
	line_length = 0;
	if (strncmp(text, prefix, strlen(prefix)) == 0)
		text += strlen(prefix);
	strlcpy(last_line, text, sizeof(last_line));
	ereport(LOG, errmsg("pg_gpu engine: %s", text));
}

/* Returns false once the engine has closed its standard error. */
static bool
relay_log(void)
{
	char buffer[4096];
	ssize_t length;

	while ((length = read(pipes[STDERR_FILENO], buffer, sizeof(buffer))) > 0)
	{
		for (ssize_t i = 0; i < length; i++)
		{
			if (buffer[i] != '\n')
				line[line_length++] = buffer[i];
			if (buffer[i] == '\n' || line_length == sizeof(line) - 1)
				log_line();
		}
	}
	if (length < 0)
		return true;
	log_line();
	return false;
}

/* Asks the engine to exit, if it has not, and returns its wait status. */
static int
reap(void)
{
	int status = 0;

	close(pipes[STDIN_FILENO]);
	kill(-pid, SIGCONT); /* a stopped engine would not see that */
	for (int waited = 0; waitpid(pid, &status, WNOHANG) == 0; waited += EXIT_POLL_MS)
	{
		if (waited == EXIT_GRACE_MS)
			kill(-pid, SIGKILL);
		relay_log();
		pg_usleep(EXIT_POLL_MS * 1000L);
	}
	pid = 0;
	relay_log();
	close(pipes[STDOUT_FILENO]);
	close(pipes[STDERR_FILENO]);
	unlink(ENGINE_SOCKET);
	return status;
}

/*
 * Clients learn that the engine is away before its sockets close. They then run their ordinary
 * plans, and do not wait for the next engine.
 */
static void
replace_engine(bool hung)
{
	int status;
	int delay_ms;
	char *how;

	if (listening)
		announce(ENGINE_STARTING, "");
	if (hung)
		kill(-pid, SIGKILL);
	status = reap();
	delay_ms = back_off();
	how = hung ? pstrdup("it no longer answered, and was killed") : wait_result_to_str(status);
	ereport(LOG, errmsg("pg_gpu engine stopped: %s; starting another in %d ms", how, delay_ms));
	if (!listening)
		announce(ENGINE_FAILED, WIFEXITED(status) && last_line[0] != '\0' ? last_line : how);
	pfree(how);
}

static void
read_output(void)
{
	for (char byte; read(pipes[STDOUT_FILENO], &byte, 1) == 1;)
	{
		if (byte == ENGINE_PING)
			watchdog_hear_answer(&watchdog);
		if (byte == ENGINE_LISTENS && !listening)
		{
			listening = true;
			announce(ENGINE_READY, "");
		}
	}
}

TimestampTz
engine_process_tend(void)
{
	if (pid != 0)
	{
		read_output();
		if (!relay_log())
			replace_engine(false);
		else if (watchdog_finds_hang(&watchdog))
			replace_engine(true);
	}
	if (pid == 0 && next_start <= GetCurrentTimestamp())
		start();
	return pid != 0 ? watchdog.next_round : next_start;
}

/* At most two. Answers to pings can wait for the next round. */
void
engine_process_add_events(WaitEventSet *events)
{
	if (pid != 0)
		AddWaitEventToSet(events, WL_SOCKET_READABLE, pipes[STDERR_FILENO], NULL, NULL);
	if (pid != 0 && !listening)
		AddWaitEventToSet(events, WL_SOCKET_READABLE, pipes[STDOUT_FILENO], NULL, NULL);
}

static void
stop_at_exit(int code, Datum argument)
{
	registry->engine_state = ENGINE_STARTING;
	if (pid != 0)
		reap();
}

/* The next engine must not find this one still holding the device's memory. */
static void
stop_at_crash(SIGNAL_ARGS)
{
	if (pid != 0 && kill(-pid, SIGKILL) == 0)
		waitpid(pid, NULL, 0);
	_exit(2);
}

void
engine_process_init(void)
{
	before_shmem_exit(stop_at_exit, 0);
	pqsignal(SIGQUIT, stop_at_crash);
}
