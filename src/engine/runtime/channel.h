/*
 * channel.h
 *	  One client's socket and shared buffers.
 */
#ifndef ENGINE_RUNTIME_CHANNEL_H
#define ENGINE_RUNTIME_CHANNEL_H

#include "engine/runtime/reader.h"

typedef struct SharedFile SharedFile;

typedef struct Channel
{
	int socket;
	SharedFile *shared;
	uint32_t buffer; /* of that file, for the next reply */
	uint8_t *request;
	size_t request_capacity;
	uint64_t allowance; /* what the buffer for requests takes of REQUEST_ALLOWANCE */
	bool is_loading;	/* there are few loaders, so their requests need no room in the allowance */
	bool may_spin;		/* while waiting for a request; and so may the client, for a reply */
	void *long_reply;
	size_t reply_length;
} Channel;

/* Greets the client. These return false if it has gone. Close the channel in any case. */
extern bool channel_open(Channel *channel, int socket);
extern void channel_close(Channel *channel);

/*
 * The body stays valid until the next call, or until one of the two below. If the host has no room
 * for it, it is skipped and the job fails.
 */
extern bool channel_receive(Channel *channel, uint32_t *code, Reader *body);

/* These free a large body: in any case, or only if other clients may need the room. */
extern void channel_trim(Channel *channel);
extern void channel_trim_if_crowded(Channel *channel);

/* Frees the shared buffers of clients that have gone, but for a few. */
extern void channel_free_spares(void);

/* Room for the next reply's body, which is empty unless this is called. The last call counts. */
extern void *channel_reply_body(Channel *channel, size_t length);
extern bool channel_reply(Channel *channel, Status status);

#endif /* ENGINE_RUNTIME_CHANNEL_H */
