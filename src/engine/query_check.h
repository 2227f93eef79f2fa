/*
 * query_check.h
 *	  Reading a query out of a request, and checking it so that no operator or kernel has to.
 */
#ifndef ENGINE_QUERY_CHECK_H
#define ENGINE_QUERY_CHECK_H

#include "engine/query.h"
#include "engine/reader.h"
#include "engine/source.h"

/* False if the job fails. */
extern bool query_read(Reader *reader, Source *const *sources, uint32_t n_sources, Query *query);

#endif /* ENGINE_QUERY_CHECK_H */
