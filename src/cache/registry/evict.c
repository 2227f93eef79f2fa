/*
 * evict.c
 *	  Telling the engine to free a table, at times when no error may be raised.
 */
#include "postgres.h"

#include <sys/socket.h>
#include <unistd.h>

#include "cache/registry/client.h"

#define EVICT_TIMEOUT_SECONDS 2

/* The connection that evictions use, which is none of the pool's. */
static struct
{
	int socket;
	bool in_series;
	bool failed;
} evictions = {.socket = -1};

/* Waits for a greeting, or for a reply with no body. */
static bool
receive_header(int fd)
{
	MessageHeader header;

	for (size_t left = sizeof(header); left > 0;)
	{
		ssize_t received = recv(fd, &header, left, 0);

		if (received > 0)
			left -= received;
		else if (received == 0 || errno != EINTR)
			return false;
	}
	return true;
}

static bool
connect_for_evictions(void)
{
	struct timeval timeout = {.tv_sec = EVICT_TIMEOUT_SECONDS};
	int fd = evictions.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return false;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	return connect(fd, (const struct sockaddr *) &engine_address, sizeof(engine_address)) == 0;
}

/*
 * Frees a table's memory, or with InvalidOid a database's. It is called after a commit, where an
 * error would be a PANIC, so it allocates nothing, waits only so long, and ignores failure.
 */
void
engine_evict(Oid database, Oid relid)
{
	struct
	{
		MessageHeader header;
		TableKey table;
	} request = {{.code = REQUEST_EVICT, .length = sizeof(TableKey)},
				 {.database = database, .relid = relid}};
	bool is_first = evictions.socket < 0;

	evictions.failed =
		evictions.failed || (is_first && !connect_for_evictions()) ||
		send(evictions.socket, &request, sizeof(request), MSG_NOSIGNAL) != sizeof(request) ||
		(is_first && !receive_header(evictions.socket)) || !receive_header(evictions.socket);
	if (!evictions.in_series)
		engine_end_evictions();
}

void
engine_begin_evictions(void)
{
	evictions.in_series = true;
}

void
engine_end_evictions(void)
{
	if (evictions.socket >= 0)
		close(evictions.socket);
	evictions.socket = -1;
	evictions.in_series = evictions.failed = false;
}
