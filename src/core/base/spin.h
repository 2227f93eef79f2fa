/*
 * spin.h
 *	  Waiting briefly for a message without going to sleep.
 *
 * A core that has gone idle takes tens of microseconds to wake, more so in a virtual machine, and a
 * short query has several such waits. The caller sleeps as usual afterwards, if need be.
 */
#ifndef CORE_BASE_SPIN_H
#define CORE_BASE_SPIN_H

#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline int64_t
spin_clock_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t) now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Gives way to any thread that wants the core, as that may be the sender. */
static inline bool
spin_until_readable(int socket, int64_t microseconds)
{
	struct pollfd peer = {.fd = socket, .events = POLLIN};

	for (int64_t end = spin_clock_us() + microseconds; poll(&peer, 1, 0) <= 0; sched_yield())
		if (spin_clock_us() >= end)
			return false;
	return true;
}

#endif /* CORE_BASE_SPIN_H */
