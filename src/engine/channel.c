/*
 * channel.c
 *	  One client's socket and shared buffer.
 *
 * The engine only writes a shared buffer, so nothing that a client does to it can mislead a kernel.
 * Buffers are pinned, which is slow, so they pass from one client to the next and are never freed.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/channel.h"

/* An idle connection keeps no larger buffer for requests. */
#define IDLE_REQUEST_BYTES (1u << 20)

struct SharedBuffer
{
	SharedBuffer *next;
	int file;
	void *memory;
};

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static SharedBuffer *spare_buffers;

static SharedBuffer *
create_buffer(void)
{
	int file = memfd_create("pg_gpu", MFD_CLOEXEC);
	void *memory = MAP_FAILED;

	if (file >= 0 && ftruncate(file, SHARED_BUFFER_BYTES) == 0)
		memory = mmap(NULL, SHARED_BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (memory == MAP_FAILED)
	{
		warn("could not create a shared buffer");
		if (file >= 0)
			close(file);
		return NULL;
	}
	backend.pin(memory, SHARED_BUFFER_BYTES);

	SharedBuffer *buffer = host_zeroed(1, sizeof(SharedBuffer));

	*buffer = (SharedBuffer){NULL, file, memory};
	return buffer;
}

static SharedBuffer *
take_buffer(void)
{
	pthread_mutex_lock(&spare_lock);

	SharedBuffer *buffer = spare_buffers;

	if (buffer != NULL)
		spare_buffers = buffer->next;
	pthread_mutex_unlock(&spare_lock);
	return buffer != NULL ? buffer : create_buffer();
}

bool
channel_open(Channel *channel, int socket)
{
	*channel = (Channel){.socket = socket, .shared = take_buffer()};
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
	memcpy(CMSG_DATA(rights), &channel->shared->file, sizeof(int));
	return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof(hello);
}

void
channel_close(Channel *channel)
{
	close(channel->socket);
	free(channel->request);
	free(channel->long_reply);
	if (channel->shared == NULL)
		return;
	pthread_mutex_lock(&spare_lock);
	channel->shared->next = spare_buffers;
	spare_buffers = channel->shared;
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

bool
channel_receive(Channel *channel, uint32_t *code, Reader *body)
{
	MessageHeader header;

	if (!transfer(channel->socket, &header, sizeof(header), false) ||
		header.length > MESSAGE_MAX_BYTES)
		return false;
	if (header.length >= channel->request_capacity)
	{
		free(channel->request);
		channel->request_capacity = header.length + header.length / 8 + 1;
		if ((channel->request = malloc(channel->request_capacity)) == NULL)
			return false;
	}
	*code = header.code;
	body->next = channel->request;
	body->left = header.length;
	return transfer(channel->socket, channel->request, header.length, false);
}

void
channel_trim(Channel *channel)
{
	if (channel->request_capacity <= IDLE_REQUEST_BYTES)
		return;
	free(channel->request);
	channel->request = NULL;
	channel->request_capacity = 0;
}

void *
channel_reply_body(Channel *channel, size_t length)
{
	free(channel->long_reply);
	channel->long_reply = length > SHARED_BUFFER_BYTES ? host_resize(NULL, length, 1) : NULL;
	channel->reply_length = length;
	return channel->long_reply != NULL ? channel->long_reply : channel->shared->memory;
}

bool
channel_reply(Channel *channel, Status status)
{
	MessageHeader header = {.code = status, .length = channel->reply_length};
	bool sent = transfer(channel->socket, &header, sizeof(header), true) &&
				(channel->long_reply == NULL ||
				 transfer(channel->socket, channel->long_reply, header.length, true));

	channel_reply_body(channel, 0);
	return sent;
}
