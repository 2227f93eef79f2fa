/*
 * watchdog.h
 *	  Telling an engine that has stopped from one that is only busy or slow.
 */
#ifndef CACHE_WORKERS_WATCHDOG_H
#define CACHE_WORKERS_WATCHDOG_H

#include "datatype/timestamp.h"

typedef struct Watchdog
{
	pid_t pid;
	int ping_pipe; /* the engine's standard input */
	bool has_answered;
	int silent_rounds;
	int64 cpu_ns; /* that the engine had used by the last round */
	TimestampTz next_round;
} Watchdog;

extern void watchdog_hear_answer(Watchdog *watchdog);

/* Pings the engine if a round is due. True if it has shown no sign of life for too many rounds. */
extern bool watchdog_finds_hang(Watchdog *watchdog);

#endif /* CACHE_WORKERS_WATCHDOG_H */
