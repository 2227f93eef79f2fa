/*
 * fault_injection.c
 *	  Faults that a test asks for. Allocations count the time, since every stage of a job has some.
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "engine/runtime/fault_injection.h"
#include "engine/runtime/memory.h"

#define STALL_POLL_MS 5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ProvokeKind kind;
static _Atomic uint32_t countdown; /* 0 while no fault is to come */
static _Atomic uint64_t n_requests;

bool
provoke(const ProvokeRequest *request)
{
	pthread_mutex_lock(&lock);

	bool was_pending = countdown > 0;

	if (request->kind != PROVOKE_AS_BEFORE)
	{
		kind = (ProvokeKind) request->kind;
		countdown = request->allocation;
		n_requests++;
	}
	pthread_mutex_unlock(&lock);
	return was_pending;
}

bool
provoked_at_allocation(int socket)
{
	if (countdown == 0)
		return false;
	pthread_mutex_lock(&lock);

	ProvokeKind fault = countdown > 0 && --countdown == 0 ? kind : PROVOKE_AS_BEFORE;
	uint64_t request = n_requests;
	struct pollfd client = {.fd = socket, .events = POLLRDHUP};

	pthread_mutex_unlock(&lock);
	if (fault == PROVOKE_KILL)
		raise(SIGKILL);
	if (fault == PROVOKE_DEVICE_ERROR)
		backend.trap();
	while (fault == PROVOKE_STALL && n_requests == request && poll(&client, 1, STALL_POLL_MS) == 0)
		continue;
	if (fault == PROVOKE_STICK)
		for (;;)
			pause();
	return fault == PROVOKE_NO_MEMORY;
}
