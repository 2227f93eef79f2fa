/*
 * dictionary_requests.h
 *	  Serving the requests that are about the dictionary of a source's column.
 */
#ifndef ENGINE_DICTIONARY_REQUESTS_H
#define ENGINE_DICTIONARY_REQUESTS_H

#include "engine/runtime/channel.h"
#include "engine/storage/source.h"

static inline bool
is_dictionary_request(uint32_t code)
{
	return code == REQUEST_ENTRIES || code == REQUEST_ORDER || code == REQUEST_RANKED_ENTRIES ||
		   code == REQUEST_PLACE;
}

extern void serve_dictionary_request(Source *const *sources, uint32_t n_sources, RequestCode code,
									 Reader *body, Channel *channel);

#endif /* ENGINE_DICTIONARY_REQUESTS_H */
