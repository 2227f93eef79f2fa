/*
 * query_check.h
 *	  Reading a query out of a request, and checking it so that no operator or kernel has to.
 */
#ifndef ENGINE_OPERATORS_QUERY_CHECK_H
#define ENGINE_OPERATORS_QUERY_CHECK_H

#include "engine/expr/query.h"
#include "engine/runtime/reader.h"
#include "engine/storage/source.h"

/* False if the job fails. */
extern bool query_read(Reader *reader, Source *const *sources, uint32_t n_sources, Query *query);

#endif /* ENGINE_OPERATORS_QUERY_CHECK_H */
