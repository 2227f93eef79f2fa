/*
 * execute.h
 *	  Running a query.
 */
#ifndef ENGINE_EXECUTE_H
#define ENGINE_EXECUTE_H

#include "engine/result.h"
#include "engine/source.h"

/* Reads a RunRequest and does all the work that can raise an error. */
extern void execute_query(Source *const *sources, uint32_t n_sources, Reader *reader,
						  Result *result);

#endif /* ENGINE_EXECUTE_H */
