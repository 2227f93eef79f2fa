/*
 * dictionary_requests.c
 *	  Serving the requests that are about the dictionary of a source's column.
 */
#include <stdlib.h>

#include "engine/dictionary_requests.h"
#include "engine/expr/compile.h"

typedef struct Served
{
	Dictionary *dictionary;
	PinnedOrder *order;
	Reader *body;
	Channel *channel;
} Served;

static void
reply_entries(Channel *channel, EntriesReply *reply, size_t length)
{
	if (reply != NULL)
		memcpy(channel_reply_body(channel, length), reply, length);
	free(reply);
}

static void
serve_entries(Served served, const EntriesRequest *request)
{
	size_t length;
	EntriesReply *reply = dictionary_entries(served.dictionary, request->first, &length);

	reply_entries(served.channel, reply, length);
}

static void
serve_order(Served served, const OrderRequest *request)
{
	order_pin(served.order, served.dictionary, request->collation);
	*(OrderReply *) channel_reply_body(served.channel, sizeof(OrderReply)) =
		(OrderReply){served.order->ordering->n_ranked, dictionary_size(served.dictionary)};
}

static void
serve_ranked_entries(Served served, const ListRequest *request)
{
	const uint32_t *ranks = reader_take(served.body, request->count, sizeof(uint32_t));
	size_t length = 0;
	EntriesReply *reply = ranks == NULL
							  ? NULL
							  : order_entries(served.order, served.dictionary, served.body->work,
											  ranks, request->count, &length);

	reply_entries(served.channel, reply, length);
}

static void
serve_place(Served served, const ListRequest *request)
{
	const EntryPlace *placements = reader_take(served.body, request->count, sizeof(EntryPlace));
	Work *work = served.body->work;

	if (placements != NULL)
		order_place(served.order, served.dictionary, work, placements, request->count);
	if (request->keep && !work_failed(work))
		order_keep(served.order, served.dictionary, work);
}

/* Each request begins with the source and the column. */
void
serve_dictionary_request(Source *const *sources, uint32_t n_sources, RequestCode code, Reader *body,
						 Channel *channel)
{
	bool has_list = code == REQUEST_RANKED_ENTRIES || code == REQUEST_PLACE;
	const void *request =
		reader_take(body, 1, has_list ? sizeof(ListRequest) : sizeof(OrderRequest));
	OrderRequest start;

	static_assert(sizeof(EntriesRequest) == sizeof(OrderRequest), "they are read alike");
	if (request == NULL)
		return;
	memcpy(&start, request, sizeof(start));

	Source *source = start.source < n_sources ? sources[start.source] : NULL;

	if (source == NULL || start.column >= source->n_columns ||
		(has_list && source->orders[start.column].ordering == NULL))
	{
		work_fail(body->work, STATUS_BAD_REQUEST, "a request is unknown or out of order");
		return;
	}

	Served served = {source->dictionaries[start.column], &source->orders[start.column], body,
					 channel};

	if (served.dictionary == NULL)
		work_fail(body->work, STATUS_UNSUPPORTED, NO_DICTIONARY);
	else if (code == REQUEST_ENTRIES)
		serve_entries(served, request);
	else if (code == REQUEST_ORDER)
		serve_order(served, request);
	else
		(code == REQUEST_PLACE ? serve_place : serve_ranked_entries)(served, request);
}
