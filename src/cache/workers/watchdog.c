/*
 * watchdog.c
 *	  Telling an engine that has stopped from one that is only busy or slow.
 *
 * The supervisor pings the engine once a second. The engine is hung if for several rounds in a row
 * it neither answers nor uses any CPU time. None of these is taken for a hang:
 *
 * - A long job, or a slow start of the device. The thread that answers does nothing else.
 * - A loaded host, or a sanitizer that runs one thread at a time. The engine still uses CPU time.
 * - A pause of the whole machine, or a step of its clock. Rounds are counted, not seconds.
 * - A slow start of the program itself. Its first answer may take many more rounds.
 */
#include "postgres.h"

#include <time.h>
#include <unistd.h>

#include "utils/timestamp.h"

#include "cache/workers/watchdog.h"
#include "core/wire/protocol.h"

#define ROUND_MS 1000
#define SILENT_ROUNDS 4
#define SILENT_ROUNDS_AT_START 60

/* Of all its threads, or 0 if it has gone. */
static int64
cpu_time_ns(pid_t pid)
{
	clockid_t clock;
	struct timespec time;

	if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
		return 0;
	return time.tv_sec * INT64CONST(1000000000) + time.tv_nsec;
}

void
watchdog_hear_answer(Watchdog *watchdog)
{
	watchdog->has_answered = true;
	watchdog->silent_rounds = 0;
}

bool
watchdog_finds_hang(Watchdog *watchdog)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz next_round = TimestampTzPlusMilliseconds(now, ROUND_MS);
	bool clock_went_back = watchdog->next_round > next_round;

	if (now < watchdog->next_round && !clock_went_back)
		return false;
	watchdog->next_round = next_round;

	int64 cpu_ns = cpu_time_ns(watchdog->pid);

	if (cpu_ns != watchdog->cpu_ns)
		watchdog->silent_rounds = 0;
	watchdog->cpu_ns = cpu_ns;
	if (watchdog->silent_rounds >=
		(watchdog->has_answered ? SILENT_ROUNDS : SILENT_ROUNDS_AT_START))
		return true;

	/* The write fails only if the engine has exited, which the supervisor sees for itself. */
	if (write(watchdog->ping_pipe, &(char){ENGINE_PING}, 1) == 1)
		watchdog->silent_rounds++;
	return false;
}
