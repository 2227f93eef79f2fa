/*
 * execute.h
 *	  Running a query.
 */
#ifndef ENGINE_OPERATORS_EXECUTE_H
#define ENGINE_OPERATORS_EXECUTE_H

#include "engine/operators/result.h"
#include "engine/storage/source.h"

/* Reads a RunRequest and does all the work that can raise an error. */
extern void execute_query(Source *const *sources, uint32_t n_sources, Reader *reader,
						  Result *result);

#endif /* ENGINE_OPERATORS_EXECUTE_H */
