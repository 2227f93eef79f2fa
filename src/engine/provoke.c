/*
 * provoke.c
 *	  Faults that a test asks for. Allocations count the time, since every stage of a job has some.
 */
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "engine/memory.h"
#include "engine/provoke.h"

#define STALL_POLL_MS 5

static _Atomic ProvokeKind kind;
static _Atomic int64_t countdown; /* 0 or less while no fault is to come */

bool
provoke(const ProvokeRequest *request)
{
	if (request->kind == PROVOKE_AS_BEFORE)
		return countdown > 0;
	kind = (ProvokeKind) request->kind;
	return atomic_exchange(&countdown, request->allocation) > 0;
}

bool
provoked_at_allocation(int socket)
{
	struct pollfd client = {.fd = socket, .events = POLLRDHUP};

	if (countdown <= 0 || --countdown != 0)
		return false;

	ProvokeKind fault = kind;

	if (fault == PROVOKE_KILL)
		raise(SIGKILL);
	if (fault == PROVOKE_DEVICE_ERROR)
		backend.trap();
	while (kind == PROVOKE_STALL && poll(&client, 1, STALL_POLL_MS) == 0)
		continue;
	return fault == PROVOKE_NO_MEMORY;
}
