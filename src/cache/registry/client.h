/*
 * client.h
 *	  A connection to the engine.
 */
#ifndef CACHE_REGISTRY_CLIENT_H
#define CACHE_REGISTRY_CLIENT_H

#include <sys/uio.h>
#include <sys/un.h>

#include "common/compat.h"
#include "core/wire/protocol.h"

/*
 * Relative to the data directory, so that it fits a socket address wherever that lies. Backups
 * leave out what is under pg_stat_tmp.
 */
#define ENGINE_DIRECTORY "pg_stat_tmp/pg_gpu"
#define ENGINE_SOCKET "pg_stat_tmp/pg_gpu/engine"

extern const struct sockaddr_un engine_address;

/* One job's use of a connection. It is closed when the memory context that it is in goes. */
typedef struct Engine
{
	struct Connection *connection;
	bool untried;	/* from the pool, so perhaps to an engine that has since died */
	bool in_job;	/* the engine needs a CLOSE */
	bool fetching;	/* a FETCH has been sent ahead, and its reply has not been received */
	uint16 buffer;	/* the shared buffer that the latest request named */
	void *overflow; /* holds a reply too long for the shared buffer */
	MemoryContext context;
	MemoryContextCallback callback;

	/* Once error is set, every call fails. An engine that is away is STATUS_DEVICE_ERROR. */
	Status status;
	const char *error;
} Engine;

/* Has the engine's thread ready for the next engine_acquire(), if that comes soon. Never waits. */
extern void engine_wake(void);

extern Engine *engine_acquire(void);
extern void engine_release(Engine *engine);

/* Each part is padded to 8 bytes. A reply lasts until the next request. */
extern bool engine_send(Engine *engine, RequestCode code, const struct iovec *parts, int n_parts);
extern void *engine_call(Engine *engine, RequestCode code, const struct iovec *parts, int n_parts);

/*
 * Calls FETCH. Unless the rows are the last, it also asks for the next, which the engine prepares
 * while these are read. Any other call discards those.
 */
extern RowsReply *engine_fetch(Engine *engine);

/* Opens a source that has no cached table, for batches of rows with columns of these types. */
extern void engine_open_rows(Engine *engine, const ValueType *types, int n_columns);

pg_noreturn extern void engine_raise(const Engine *engine);

/* evict.c */
extern void engine_evict(Oid database, Oid relid);

/* The evictions between these, as of many partitions, share one connection and one time limit. */
extern void engine_begin_evictions(void);
extern void engine_end_evictions(void);

static inline struct iovec
message_part(const void *data, size_t length)
{
	return (struct iovec){.iov_base = (void *) data, .iov_len = length};
}

static inline size_t
bitmap_bytes(uint64 n_bits)
{
	return divide_up(n_bits, 64) * sizeof(uint64);
}

#endif /* CACHE_REGISTRY_CLIENT_H */
