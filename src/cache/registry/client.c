/*
 * client.c
 *	  Connections to the engine, and this process's pool of idle ones.
 *
 * A connection returns to the pool only through engine_release. On every other way out it is
 * closed, which cancels its job, so a pooled connection is never in the middle of a message.
 * Trouble with the engine is returned and not raised, since most callers have another way to go.
 */
#include "postgres.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "cache/registry/client.h"
#include "cache/registry/registry.h"
#include "common/compat.h"
#include "core/base/spin.h"

/* Each idle connection holds shared buffers, and few queries need more at once. */
#define POOL_SIZE 2

/*
 * PostgreSQL lends a third of a process's files to all that it does not manage itself, and fails
 * past that. A connection takes two, so this leaves half of them to others.
 */
#define MAX_CONNECTIONS (max_safe_fds / 12)

#define SOCKET_EVENT 0 /* its position in the wait set */

typedef struct Connection
{
	int socket;
	char *shared;
	WaitEventSet *events;
	uint16 spin_ms; /* as the last reply said */
	bool is_woken;	/* since that reply */
} Connection;

const struct sockaddr_un engine_address = {.sun_family = AF_UNIX, .sun_path = ENGINE_SOCKET};

static Connection *pool[POOL_SIZE];
static int n_pooled;
static int n_connections; /* pooled or in use */

static void
disconnect(void *argument)
{
	Engine *engine = argument;
	Connection *connection = engine->connection;

	if (connection == NULL)
		return;
	engine->connection = NULL;

	if (connection->events != NULL)
		FreeWaitEventSet(connection->events);
	if (connection->shared != NULL)
		munmap(connection->shared, SHARED_FILE_BYTES);
	if (connection->socket >= 0)
	{
		close(connection->socket);
		ReleaseExternalFD();
	}
	pfree(connection);
	n_connections--;
}

static bool
fail(Engine *engine, const char *error)
{
	engine->status = STATUS_DEVICE_ERROR;
	engine->error = error;
	disconnect(engine);
	return false;
}

static bool
fail_lost(Engine *engine)
{
	return fail(engine, "the connection to the engine was lost");
}

static bool
fail_to_connect(Engine *engine)
{
	char *error = psprintf("could not connect to the engine: %m");

	return fail(engine, MemoryContextStrdup(engine->context, error));
}

/* A cancelled query's memory may linger, as a failed cursor's does, but its job must stop now. */
static void
check_for_interrupts(Engine *engine)
{
	if (!INTERRUPTS_PENDING_CONDITION())
		return;

	PG_TRY();
	{
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		fail_lost(engine);
		PG_RE_THROW();
	}
	PG_END_TRY();
}

static void
wait_for_socket(Engine *engine, uint32 readiness)
{
	static uint32 waiting;
	WaitEventSet *events = engine->connection->events;
	WaitEvent event;

	ModifyWaitEvent(events, SOCKET_EVENT, readiness, NULL);
	for (;;)
	{
		check_for_interrupts(engine);
		WaitEventSetWait(events, -1, &event, 1, named_wait_event(&waiting, "GpuEngine"));
		if (event.pos == SOCKET_EVENT)
			return;
		ResetLatch(MyLatch);
	}
}

static bool
receive_greeting(Engine *engine)
{
	Connection *connection = engine->connection;
	MessageHeader header;
	struct iovec part = message_part(&header, sizeof(header));
	union
	{
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control;
	struct msghdr message = {.msg_iov = &part,
							 .msg_iovlen = 1,
							 .msg_control = &control,
							 .msg_controllen = sizeof(control)};
	void *shared;
	int file;

	wait_for_socket(engine, WL_SOCKET_READABLE);
	if (recvmsg(connection->socket, &message, MSG_CMSG_CLOEXEC) != sizeof(header) ||
		CMSG_FIRSTHDR(&message) == NULL)
		return fail_lost(engine);

	memcpy(&file, CMSG_DATA(&control.header), sizeof(file));
	shared = mmap(NULL, SHARED_FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	close(file);
	if (shared == MAP_FAILED)
		return fail_to_connect(engine);
	connection->shared = shared;

	if (header.code != PROTOCOL_VERSION)
		return fail(engine, "the engine is of another version than the library");
	return true;
}

static bool
connect_afresh(Engine *engine)
{
	int send_buffer = 4 << 20; /* the kernel grants what it can */
	Connection *connection;

	if (registry == NULL || registry->engine_state != ENGINE_READY)
		return fail(engine, "the engine is not running");
	if (n_connections >= MAX_CONNECTIONS)
		return fail(engine, "the session has too many offloaded scans open");

	connection = engine->connection = MemoryContextAllocZero(TopMemoryContext, sizeof(Connection));
	n_connections++;
	connection->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connection->socket < 0)
		return fail_to_connect(engine);
	ReserveExternalFD();
	setsockopt(connection->socket, SOL_SOCKET, SO_SNDBUF, &send_buffer, sizeof(send_buffer));
	if (connect(connection->socket, (const struct sockaddr *) &engine_address,
				sizeof(engine_address)) != 0)
		return fail_to_connect(engine);

	connection->events = create_lasting_wait_set(3);
	AddWaitEventToSet(connection->events, WL_SOCKET_READABLE, connection->socket, NULL, NULL);
	AddWaitEventToSet(connection->events, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	AddWaitEventToSet(connection->events, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
	return receive_greeting(engine);
}

/* Never NULL: a failure to connect is that of the first call. */
Engine *
engine_acquire(void)
{
	Engine *engine = palloc0(sizeof(Engine));

	engine->context = CurrentMemoryContext;
	engine->callback.func = disconnect;
	engine->callback.arg = engine;
	MemoryContextRegisterResetCallback(engine->context, &engine->callback);

	engine->untried = n_pooled > 0;
	if (engine->untried)
		engine->connection = pool[--n_pooled];
	else
		connect_afresh(engine);
	return engine;
}

/*
 * A connection is woken once for each use, so statements that leave it idle pay for no call. The
 * socket takes the whole header or nothing, and a failure is left for the next call to meet.
 */
void
engine_wake(void)
{
	Connection *next = n_pooled > 0 ? pool[n_pooled - 1] : NULL;
	MessageHeader header = {.code = REQUEST_WAKE};

	if (next == NULL || next->spin_ms == 0 || next->is_woken)
		return;
	next->is_woken = true;
	(void) send(next->socket, &header, sizeof(header), MSG_NOSIGNAL);
}

static bool
spin_for_reply(const Connection *connection)
{
	return connection->spin_ms > 0 &&
		   spin_until_readable(connection->socket, connection->spin_ms * INT64CONST(1000));
}

/* Drops the reply to a FETCH that was sent ahead. False unless all of it is ready by now. */
static bool
drop_ready_reply(const Connection *connection)
{
	MessageHeader header;

	spin_for_reply(connection);
	return recv(connection->socket, &header, sizeof(header), 0) == sizeof(header) &&
		   header.length <= SHARED_BUFFER_BYTES;
}

/* Ends the job. The struct itself stays until its memory context goes. */
void
engine_release(Engine *engine)
{
	/* Cancel the work on rows that nobody will read, rather than wait for it. */
	if (engine->fetching && engine->connection != NULL && !drop_ready_reply(engine->connection))
		fail_lost(engine);
	engine->fetching = false;

	if (engine->in_job && n_pooled < POOL_SIZE)
		engine_send(engine, REQUEST_CLOSE, NULL, 0);

	if (engine->connection != NULL && n_pooled < POOL_SIZE)
	{
		pool[n_pooled++] = engine->connection;
		engine->connection = NULL;
	}
	disconnect(engine);
}

/* Consumes the vector. */
static bool
send_vector(Engine *engine, struct iovec *vector, int count)
{
	while (count > 0)
	{
		struct msghdr message = {.msg_iov = vector, .msg_iovlen = Min(count, IOV_MAX)};
		ssize_t sent = sendmsg(engine->connection->socket, &message, MSG_NOSIGNAL);

		if (sent < 0)
		{
			if (errno != EAGAIN && errno != EINTR)
				return fail_lost(engine);
			wait_for_socket(engine, WL_SOCKET_WRITEABLE);
			continue;
		}
		for (; count > 0 && (size_t) sent >= vector->iov_len; vector++, count--)
			sent -= (ssize_t) vector->iov_len;
		if (count > 0)
			*vector = message_part((char *) vector->iov_base + sent, vector->iov_len - sent);
	}
	return true;
}

bool
engine_send(Engine *engine, RequestCode code, const struct iovec *parts, int n_parts)
{
	static const char padding[8];
	MessageHeader header = {.code = code};
	struct iovec *vector;
	int count = 0;
	bool sent;

	if (engine->error != NULL)
		return false;

	vector = palloc((1 + 2 * (size_t) n_parts) * sizeof(struct iovec));
	vector[count++] = message_part(&header, sizeof(header));
	for (int i = 0; i < n_parts; i++)
	{
		size_t padded = round_up(parts[i].iov_len, 8);

		if (padded > 0)
			vector[count++] = parts[i];
		if (padded > parts[i].iov_len)
			vector[count++] = message_part(padding, padded - parts[i].iov_len);
		header.length += padded;
	}

	engine->in_job |= code == REQUEST_OPEN;
	sent = send_vector(engine, vector, count);
	pfree(vector);
	return sent;
}

static bool
receive(Engine *engine, void *buffer, size_t length)
{
	for (size_t done = 0; done < length;)
	{
		ssize_t received;

		check_for_interrupts(engine);
		if (!spin_for_reply(engine->connection))
			wait_for_socket(engine, WL_SOCKET_READABLE);
		received = recv(engine->connection->socket, (char *) buffer + done, length - done, 0);
		if (received > 0)
			done += received;
		else if (received == 0 || (errno != EAGAIN && errno != EINTR))
			return fail_lost(engine);
	}
	return true;
}

static void *
receive_reply(Engine *engine)
{
	MessageHeader header;
	void *body;

	if (engine->overflow != NULL)
		pfree(engine->overflow);
	engine->overflow = NULL;
	engine->fetching = false;
	if (engine->error != NULL || !receive(engine, &header, sizeof(header)))
		return NULL;

	engine->connection->spin_ms = header.spin_ms;
	engine->connection->is_woken = false;
	body = engine->connection->shared + (size_t) engine->buffer * SHARED_BUFFER_BYTES;
	if (header.length > SHARED_BUFFER_BYTES)
	{
		body = engine->overflow = MemoryContextAllocHuge(engine->context, header.length);
		if (!receive(engine, body, header.length))
			return NULL;
	}
	if (header.code == STATUS_OK)
		return body;

	engine->in_job = false;
	engine->status = header.code;
	engine->error = MemoryContextStrdup(engine->context, pnstrdup(body, header.length));
	return NULL;
}

/* Returns the reply's body, or NULL with engine->error set. */
void *
engine_call(Engine *engine, RequestCode code, const struct iovec *parts, int n_parts)
{
	bool may_retry = engine->untried;
	void *reply;

	if (engine->fetching)
		receive_reply(engine);
	engine->buffer = 0;
	engine_send(engine, code, parts, n_parts);
	engine->untried = false;

	reply = receive_reply(engine);
	if (reply == NULL && may_retry && engine->connection == NULL)
	{
		engine->status = STATUS_OK;
		engine->error = NULL;
		if (connect_afresh(engine) && engine_send(engine, code, parts, n_parts))
			reply = receive_reply(engine);
	}
	return reply;
}

/*
 * A failure is left for the next call to meet, since disconnecting would unmap the rows that are
 * about to be read. The socket is empty, so it takes the whole header or nothing.
 */
static void
fetch_ahead(Engine *engine)
{
	MessageHeader header = {.code = REQUEST_FETCH, .buffer = !engine->buffer};

	engine->buffer = header.buffer;
	engine->fetching = send(engine->connection->socket, &header, sizeof(header), MSG_NOSIGNAL) > 0;
}

/* Nothing is fetched ahead of RUN's reply, so a query that stops within it does no more work. */
RowsReply *
engine_fetch(Engine *engine)
{
	RowsReply *rows =
		engine->fetching ? receive_reply(engine) : engine_call(engine, REQUEST_FETCH, NULL, 0);

	if (rows != NULL && !rows->done)
		fetch_ahead(engine);
	return rows;
}

void
engine_open_rows(Engine *engine, const ValueType *types, int n_columns)
{
	OpenRequest request = {.mode = OPEN_SOURCE, .n_columns = n_columns};
	ColumnKey *columns = palloc(n_columns * sizeof(ColumnKey));
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(columns, n_columns * sizeof(ColumnKey))};

	for (int c = 0; c < n_columns; c++)
		columns[c] = (ColumnKey){.attnum = c + 1, .value_type = types[c]};
	engine_call(engine, REQUEST_OPEN, parts, lengthof(parts));
	pfree(columns);
}

void
engine_raise(const Engine *engine)
{
	ereport(ERROR,
			errcode(engine->status == STATUS_NO_MEMORY	   ? ERRCODE_OUT_OF_MEMORY
					: engine->status == STATUS_UNSUPPORTED ? ERRCODE_PROGRAM_LIMIT_EXCEEDED
														   : ERRCODE_SYSTEM_ERROR),
			errmsg("pg_gpu engine: %s", engine->error));
}
