/*
 * channel.c
 *	  One client's socket and shared buffers.
 *
 * The engine only writes a shared buffer, so nothing that a client does to it can mislead a kernel.
 * Pinning one is slow and commits all its memory. So that waits for its first long reply, and
 * their files pass from one client to the next.
 */
#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/spin.h"
#include "engine/runtime/channel.h"
#include "engine/runtime/memory_queue.h"

/* An idle connection keeps no larger buffer for requests. */
#define IDLE_REQUEST_BYTES (1u << 20)

/* For the larger buffers of all queries together. A lone request may pass it. */
#define REQUEST_ALLOWANCE ((uint64_t) 512 << 20)

#define PINNED_REPLY_BYTES (64u << 10)
#define KEPT_SPARES 4

/* Enough for a client to plan a query, or to send a few changed pages. */
#define SPIN_MICROSECONDS 1000

/*
 * After a longer wait, the time to wake up is a small part of the whole. The CPU back end has more
 * use for the client's core.
 */
#define CLIENT_SPIN_MS (backend.kind == DEVICE_CUDA ? 5 : 1)

struct SharedFile
{
	SharedFile *next;
	int descriptor;
	uint8_t *memory;
	bool pinned[SHARED_BUFFERS];
};

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static SharedFile *spare_files;
static _Atomic uint64_t large_request_bytes;

static void *
buffer_at(const SharedFile *shared, size_t buffer)
{
	return shared->memory + buffer * SHARED_BUFFER_BYTES;
}

static SharedFile *
create_file(void)
{
	int file = memfd_create("pg_gpu", MFD_CLOEXEC);
	void *memory = MAP_FAILED;

	if (file >= 0 && ftruncate(file, SHARED_FILE_BYTES) == 0)
		memory = mmap(NULL, SHARED_FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (memory == MAP_FAILED)
	{
		warn("could not create a shared buffer");
		if (file >= 0)
			close(file);
		return NULL;
	}

	SharedFile *shared = host_zeroed(1, sizeof(SharedFile));

	*shared = (SharedFile){.descriptor = file, .memory = memory};
	return shared;
}

static SharedFile *
take_file(void)
{
	pthread_mutex_lock(&spare_lock);

	SharedFile *shared = spare_files;

	if (shared != NULL)
		spare_files = shared->next;
	pthread_mutex_unlock(&spare_lock);
	return shared != NULL ? shared : create_file();
}

void
channel_free_spares(void)
{
	SharedFile **link = &spare_files;

	pthread_mutex_lock(&spare_lock);
	for (int i = 0; i < KEPT_SPARES && *link != NULL; i++)
		link = &(*link)->next;

	SharedFile *rest = *link;

	*link = NULL;
	pthread_mutex_unlock(&spare_lock);
	while (rest != NULL)
	{
		SharedFile *shared = rest;

		rest = shared->next;
		for (int b = 0; b < SHARED_BUFFERS; b++)
			if (shared->pinned[b])
				backend.unpin(buffer_at(shared, b));
		munmap(shared->memory, SHARED_FILE_BYTES);
		close(shared->descriptor);
		free(shared);
	}
}

static void
free_request(Channel *channel)
{
	if (channel->allowance > 0)
		large_request_bytes -= channel->allowance;
	channel->allowance = 0;
	free(channel->request);
	channel->request = NULL;
	channel->request_capacity = 0;
}

bool
channel_open(Channel *channel, int socket)
{
	*channel = (Channel){.socket = socket, .shared = take_file()};
	if (channel->shared == NULL)
		return false;

	MessageHeader hello = {.code = PROTOCOL_VERSION};
	struct iovec part = {&hello, sizeof(hello)};
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
	struct msghdr message = {.msg_iov = &part,
							 .msg_iovlen = 1,
							 .msg_control = control,
							 .msg_controllen = sizeof(control)};
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(int));
	memcpy(CMSG_DATA(rights), &channel->shared->descriptor, sizeof(int));
	return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof(hello);
}

void
channel_close(Channel *channel)
{
	close(channel->socket);
	free_request(channel);
	free(channel->long_reply);
	if (channel->shared == NULL)
		return;
	pthread_mutex_lock(&spare_lock);
	channel->shared->next = spare_files;
	spare_files = channel->shared;
	pthread_mutex_unlock(&spare_lock);
}

static bool
transfer(int socket, void *bytes, size_t length, bool sending)
{
	for (uint8_t *next = bytes; length > 0;)
	{
		ssize_t n = sending ? send(socket, next, length, MSG_NOSIGNAL)
							: recv(socket, next, length, MSG_WAITALL);

		if (n <= 0)
			return false;
		next += n;
		length -= n;
	}
	return true;
}

static bool
take_allowance(Channel *channel, uint64_t bytes)
{
	uint64_t taken = large_request_bytes;

	do
	{
		if (taken > 0 && taken + bytes > REQUEST_ALLOWANCE)
			return false;
	} while (!atomic_compare_exchange_weak(&large_request_bytes, &taken, taken + bytes));
	channel->allowance = bytes;
	return true;
}

static bool
grow_request(Channel *channel, uint64_t length, Work *work)
{
	uint64_t capacity = length + length / 8 + 1;
	uint64_t since_ms = clock_ms();

	free_request(channel);
	while (capacity > IDLE_REQUEST_BYTES && !channel->is_loading &&
		   !take_allowance(channel, capacity))
		if (!turn_pause(work, since_ms))
			return work_fail(work, STATUS_NO_MEMORY, MEMORY_IS_BUSY);
	channel->request_capacity = capacity;
	if ((channel->request = host_try_large(capacity)) != NULL)
		return true;
	free_request(channel);
	return work_fail(work, STATUS_NO_MEMORY, "the engine's host is out of memory");
}

static bool
skip(int socket, uint64_t length)
{
	uint8_t piece[1 << 16];

	for (; length > sizeof(piece); length -= sizeof(piece))
		if (!transfer(socket, piece, sizeof(piece), false))
			return false;
	return transfer(socket, piece, length, false);
}

bool
channel_receive(Channel *channel, uint32_t *code, Reader *body)
{
	MessageHeader header;

	if (channel->may_spin)
		spin_until_readable(channel->socket, SPIN_MICROSECONDS);
	if (!transfer(channel->socket, &header, sizeof(header), false) ||
		header.length > MESSAGE_MAX_BYTES)
		return false;
	*code = header.code;
	channel->buffer = header.buffer % SHARED_BUFFERS;
	if (header.length >= channel->request_capacity &&
		!grow_request(channel, header.length, body->work))
		return skip(channel->socket, header.length);
	body->next = channel->request;
	body->left = header.length;
	return transfer(channel->socket, channel->request, header.length, false);
}

void
channel_trim(Channel *channel)
{
	if (channel->request_capacity > IDLE_REQUEST_BYTES)
		free_request(channel);
}

void
channel_trim_if_crowded(Channel *channel)
{
	if (channel->allowance > 0 && large_request_bytes > REQUEST_ALLOWANCE / 2)
		channel_trim(channel);
}

void *
channel_reply_body(Channel *channel, size_t length)
{
	void *buffer = buffer_at(channel->shared, channel->buffer);

	free(channel->long_reply);
	channel->long_reply = length > SHARED_BUFFER_BYTES ? host_resize(NULL, length, 1) : NULL;
	channel->reply_length = length;
	if (length > PINNED_REPLY_BYTES && !channel->shared->pinned[channel->buffer])
	{
		backend.pin(buffer, SHARED_BUFFER_BYTES);
		channel->shared->pinned[channel->buffer] = true;
	}
	return channel->long_reply != NULL ? channel->long_reply : buffer;
}

bool
channel_reply(Channel *channel, Status status)
{
	MessageHeader header = {.code = status,
							.spin_ms = channel->may_spin ? CLIENT_SPIN_MS : 0,
							.length = channel->reply_length};
	bool sent = transfer(channel->socket, &header, sizeof(header), true) &&
				(channel->long_reply == NULL ||
				 transfer(channel->socket, channel->long_reply, header.length, true));

	channel_reply_body(channel, 0);
	return sent;
}
