/*
 * connection.c
 *	  Serving one client: which requests may come when, and their replies.
 */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/connection.h"
#include "engine/dictionary_requests.h"
#include "engine/operators/execute.h"
#include "engine/runtime/fault_injection.h"
#include "engine/runtime/host_load.h"
#include "engine/runtime/memory_queue.h"
#include "engine/runtime/rates.h"
#include "engine/runtime/stuck_jobs.h"
#include "engine/runtime/threads.h"
#include "engine/storage/load.h"

typedef struct Connection
{
	Channel channel;
	Work work;
	Load *load; /* this or the sources, while there is a job */
	Source *sources[QUERY_MAX_SOURCES];
	uint32_t n_sources;
	bool running;
	Result result;
} Connection;

/* The one that BATCH and LATER_PAGES are about; NULL if there is none. */
static Source *
latest_source(const Connection *connection)
{
	return connection->n_sources > 0 ? connection->sources[connection->n_sources - 1] : NULL;
}

static void
end_job(Connection *connection)
{
	if (connection->load != NULL || connection->n_sources > 0)
		backend.wait();
	if (connection->load != NULL)
		load_close(connection->load);
	while (connection->n_sources > 0)
		source_close(connection->sources[--connection->n_sources]);
	connection->load = NULL;
	connection->running = false;
	connection->channel.may_spin = false;
	work_reset(&connection->work);
	channel_trim(&connection->channel);
}

static bool
expect(Connection *connection, bool in_order)
{
	if (!in_order)
		work_fail(&connection->work, STATUS_BAD_REQUEST, "a request is unknown or out of order");
	return !work_failed(&connection->work);
}

static VersionReply
describe_version(const Version *version, uint32_t n_held)
{
	return (VersionReply){.n_blocks = version->n_blocks,
						  .n_held = n_held,
						  .n_stamp_words = version->n_stamp_words,
						  .device = backend.kind,
						  .threads = threads_count(),
						  .rates = rates_measured()};
}

/* Returns the end of what it wrote. */
static uint8_t *
write_version(uint8_t *to, const VersionReply *reply, const Version *version,
			  const uint64_t *blocks)
{
	size_t stamp_bytes = reply->n_stamp_words * sizeof(uint64_t);

	memcpy(to, reply, sizeof(*reply));
	if (stamp_bytes > 0)
		memcpy(to + sizeof(*reply), version->stamp, stamp_bytes);
	if (reply->n_held != reply->n_blocks)
		memcpy(to + sizeof(*reply) + stamp_bytes, blocks, bitmap_bytes(reply->n_blocks));
	return to + version_reply_bytes(reply);
}

static void
reply_load(Connection *connection, const Load *load)
{
	VersionReply reply = describe_version(load->base, 0);

	for (size_t w = 0; w < bitmap_words(reply.n_blocks); w++)
		reply.n_held += count_bits(load->offered[w]);
	reply.renewed = load->renewed;
	reply.untidy = load->untidy;
	write_version(channel_reply_body(&connection->channel, version_reply_bytes(&reply)), &reply,
				  load->base, load->offered);
}

static void
reply_parts(Connection *connection, const Source *source)
{
	const Part *end = source->parts + source->n_parts;
	size_t length = 0;

	for (const Part *part = source->parts; part < end; part++)
	{
		VersionReply reply = describe_version(part->version, part->version->pages);

		length += version_reply_bytes(&reply);
	}

	uint8_t *next = channel_reply_body(&connection->channel, length);

	for (const Part *part = source->parts; part < end; part++)
	{
		VersionReply reply = describe_version(part->version, part->version->pages);

		reply.missing = part->missing;
		next = write_version(next, &reply, part->version, part->version->held);
	}
}

static void
reply_table(Connection *connection, const Version *version)
{
	size_t length = sizeof(TableReply) + version->n_columns * sizeof(ColumnReply);

	version_describe(version, channel_reply_body(&connection->channel, length));
}

static void
serve_open(Connection *connection, Reader *body)
{
	const OpenRequest *request = reader_take(body, 1, sizeof(OpenRequest));
	const ColumnKey *columns =
		request == NULL ? NULL : reader_take(body, request->n_columns, sizeof(ColumnKey));

	if (columns == NULL ||
		!expect(connection,
				!connection->load && !connection->running &&
					connection->n_sources < (request->mode == OPEN_LOAD ? 1 : QUERY_MAX_SOURCES)))
		return;

	bool valid = request->mode <= OPEN_LOAD && request->n_columns <= TABLE_MAX_COLUMNS;

	for (uint32_t c = 0; c < request->n_columns; c++)
		valid &= columns[c].value_type < VALUE_TYPE_COUNT;
	if (!valid)
		work_fail(body->work, STATUS_BAD_REQUEST, "a table's description is malformed");
	else if (request->mode == OPEN_LOAD)
	{
		connection->load = load_open(body->work, request, columns);
		reply_load(connection, connection->load);
	}
	else if ((connection->sources[connection->n_sources] = source_open(body, request, columns)) !=
			 NULL)
	{
		if (connection->n_sources == 0)
			connection->channel.may_spin = host_is_quiet();
		reply_parts(connection, connection->sources[connection->n_sources++]);
	}
}

static void
serve_page_lsns(Connection *connection, Reader *body)
{
	const PageRange *range = reader_take(body, 1, sizeof(PageRange));
	const Load *load = connection->load;

	if (range == NULL ||
		!expect(connection, load != NULL && load->number == 0 && range->count <= MAX_PAGE_RANGE) ||
		load == NULL)
		return;

	uint64_t *lsns = channel_reply_body(&connection->channel, range->count * sizeof(uint64_t));

	for (uint32_t i = 0; i < range->count; i++)
		lsns[i] = version_page_lsn(load->base, (uint64_t) range->first + i);
}

static void
serve_later_pages(Connection *connection, Reader *body)
{
	const LaterPagesRequest *request = reader_take(body, 1, sizeof(LaterPagesRequest));
	const Source *source = latest_source(connection);

	if (request == NULL || !expect(connection, source != NULL && request->part < source->n_parts) ||
		source == NULL)
		return;

	const Version *version = source->parts[request->part].version;
	size_t bytes = bitmap_bytes(version->n_blocks);

	version_later_pages(version, request->sequence, request->xid,
						memset(channel_reply_body(&connection->channel, bytes), 0, bytes));
}

static void
serve_batch(Connection *connection, Reader *body)
{
	if (connection->load != NULL)
		load_batch(connection->load, body);
	else if (expect(connection, connection->n_sources > 0 && !connection->running))
		source_add_batch(latest_source(connection), body);
	channel_trim_if_crowded(&connection->channel);
}

static void
serve_dictionary(Connection *connection, Reader *body, RequestCode code)
{
	if (expect(connection, !connection->running))
		serve_dictionary_request(connection->sources, connection->n_sources, code, body,
								 &connection->channel);
}

static void
serve_fetch(Connection *connection, Reader *body)
{
	if (expect(connection, connection->running))
		result_fetch(&connection->result, &connection->channel);
}

static void
serve_report(Connection *connection, Reader *body)
{
	const Result *result = &connection->result;
	size_t bytes = result->n_reports * sizeof(OperatorReport);

	if (expect(connection, connection->running))
		memcpy(channel_reply_body(&connection->channel, bytes), result->reports, bytes);
}

static void
run_query(Connection *connection, Reader body)
{
	execute_query(connection->sources, connection->n_sources, &body, &connection->result);
	connection->running = true;
	serve_fetch(connection, &body);
}

static void
serve_run(Connection *connection, Reader *body)
{
	Work *work = &connection->work;
	const Allocation *mark = work_mark(work);

	if (!expect(connection, connection->n_sources > 0 && !connection->running))
		return;
	work->can_restart = true;
	run_query(connection, *body);
	work->can_restart = false;
	if (work->crowded_out)
	{
		work_roll_back(work, mark);
		turn_wait(work);
		if (!work_failed(work))
			run_query(connection, *body);
		turn_end(work);
	}
	channel_trim(&connection->channel);
}

static void
serve_close(Connection *connection, Reader *body)
{
	end_job(connection);
}

static void
serve_wake(Connection *connection, Reader *body)
{
	connection->channel.may_spin = host_is_quiet();
}

static void
serve_publish(Connection *connection, Reader *body)
{
	if (!expect(connection, connection->load != NULL))
		return;
	load_publish(connection->load, body);
	if (work_failed(body->work))
		return;
	reply_table(connection, connection->load->next);
	end_job(connection);
}

static void
serve_is_full(Connection *connection, Reader *body)
{
	if (expect(connection, connection->load != NULL) && connection->load != NULL)
		*(uint64_t *) channel_reply_body(&connection->channel, sizeof(uint64_t)) =
			connection->load->full;
}

/* No batch may be larger than the memory limit, even if most of it would be dropped. */
static void
serve_room(Connection *connection, Reader *body)
{
	Load *load = connection->load;
	const Source *source = latest_source(connection);
	uint32_t n_columns = load != NULL	  ? load->next->n_columns
						 : source != NULL ? source->n_columns
										  : 0;
	const uint64_t *bytes = reader_take(body, n_columns, sizeof(uint64_t));
	int64_t room = (int64_t) memory_limit();

	if (bytes == NULL || !expect(connection, load != NULL || source != NULL))
		return;
	for (uint32_t c = 0; c < n_columns && room >= 0; c++)
		room = bytes[c] > (uint64_t) room ? -1 : room - (int64_t) bytes[c];
	if (load != NULL && room >= 0)
		room = load_room_after(load, body->work, bytes);
	*(int64_t *) channel_reply_body(&connection->channel, sizeof(int64_t)) = room;
}

static void
serve_share(Connection *connection, Reader *body)
{
	const uint64_t *number = reader_take(body, 1, sizeof(uint64_t));
	Load *load = connection->load;

	if (number != NULL && expect(connection, load != NULL && load->number == 0 && *number != 0))
		load_share(load, *number);
}

static void
serve_attach_load(Connection *connection, Reader *body)
{
	const uint64_t *number = reader_take(body, 1, sizeof(uint64_t));

	if (number != NULL && expect(connection, !connection->load && connection->n_sources == 0) &&
		(connection->load = load_attach(*number)) == NULL)
		work_fail(body->work, STATUS_NOT_CACHED, "the load has ended");
}

static void
serve_evict(Connection *connection, Reader *body)
{
	const TableKey *key = reader_take(body, 1, sizeof(TableKey));

	if (key != NULL)
		versions_evict(*key);
}

static void
serve_describe(Connection *connection, Reader *body)
{
	const TableKey *key = reader_take(body, 1, sizeof(TableKey));
	Version *version = key == NULL ? NULL : versions_find(*key);

	if (version == NULL)
		work_fail(body->work, STATUS_NOT_CACHED, "the table is not loaded");
	else
		reply_table(connection, version);
	version_release(version);
}

static void
serve_device(Connection *connection, Reader *body)
{
	DeviceReply *reply = channel_reply_body(&connection->channel, sizeof(DeviceReply));

	*reply = (DeviceReply){backend.kind, getpid(), memory_limit(), memory_used(), {0}, {0}};
	memcpy(reply->note, backend.note, sizeof(reply->note));
	memcpy(reply->name, backend.name, sizeof(reply->name));
}

static void
serve_provoke(Connection *connection, Reader *body)
{
	const ProvokeRequest *request = reader_take(body, 1, sizeof(ProvokeRequest));

	if (request != NULL && request->kind == PROVOKE_FRAGMENTATION)
		cache_refuse_blocks_over(request->allocation);
	else if (request != NULL && provoke(request))
		work_fail(body->work, STATUS_CANCELLED, "the last fault has not happened");
}

static void (*const servers[])(Connection *, Reader *) = {
	[REQUEST_OPEN] = serve_open,
	[REQUEST_PAGE_LSNS] = serve_page_lsns,
	[REQUEST_BATCH] = serve_batch,
	[REQUEST_RUN] = serve_run,
	[REQUEST_FETCH] = serve_fetch,
	[REQUEST_CLOSE] = serve_close,
	[REQUEST_PUBLISH] = serve_publish,
	[REQUEST_EVICT] = serve_evict,
	[REQUEST_DESCRIBE] = serve_describe,
	[REQUEST_DEVICE] = serve_device,
	[REQUEST_IS_FULL] = serve_is_full,
	[REQUEST_SHARE] = serve_share,
	[REQUEST_ATTACH_LOAD] = serve_attach_load,
	[REQUEST_ROOM] = serve_room,
	[REQUEST_REPORT] = serve_report,
	[REQUEST_LATER_PAGES] = serve_later_pages,
	[REQUEST_WAKE] = serve_wake,
	[REQUEST_PROVOKE] = serve_provoke,
};

/* False if the client has gone. */
static bool
serve_request(Connection *connection)
{
	Work *work = &connection->work;
	Reader body = {.work = work};
	uint32_t code;

	connection->channel.is_loading = connection->load != NULL;
	if (!channel_receive(&connection->channel, &code, &body))
		return false;
	if (is_dictionary_request(code))
		serve_dictionary(connection, &body, (RequestCode) code);
	else if (code < sizeof(servers) / sizeof(servers[0]) && servers[code] != NULL)
		servers[code](connection, &body);
	else
		expect(connection, false);
	if (code == REQUEST_BATCH || code == REQUEST_CLOSE || code == REQUEST_WAKE)
		return true;

	Status status = work->status;

	if (status == STATUS_BAD_REQUEST)
		warnx("%s", work->message);
	if (status != STATUS_OK)
	{
		size_t length = strlen(work->message);

		end_job(connection);
		/* NOLINTNEXTLINE(bugprone-not-null-terminated-result) */
		memcpy(channel_reply_body(&connection->channel, length), work->message, length);
	}
	return channel_reply(&connection->channel, status);
}

static void *
serve_connection(void *argument)
{
	Connection *connection = argument;
	bool open = channel_open(&connection->channel, connection->work.socket);
	WatchedClient watched;

	stuck_jobs_watch(&watched, &connection->work);
	while (open)
		open = serve_request(connection);
	end_job(connection);
	stuck_jobs_forget(&watched);
	channel_close(&connection->channel);
	free(connection);
	return NULL;
}

void
connection_start(int socket)
{
	Connection *connection = host_zeroed(1, sizeof(Connection));

	connection->work.socket = socket;
	if (thread_spawn(serve_connection, connection) != 0)
	{
		warnx("could not start a thread for a client");
		close(socket);
		free(connection);
	}
}
