/*
 * request.h
 *	  An Offload as the message that the engine takes.
 */
#ifndef EXECUTOR_REQUEST_H
#define EXECUTOR_REQUEST_H

#include "executor/rows.h"
#include "planner/translate.h"

typedef struct Request
{
	/* Set by the caller. */
	const Offload *offload;
	Translator translator;
	uint64 limit;
	bool timed;

	StringInfoData message; /* a QueryHeader and its arrays */
	AttrNumber *attnums;
	int n_attnums;
	int n_cells;
	CellForm *forms; /* for each of the Offload's outputs */
} Request;

/* False if the translator refused something. */
extern bool request_build(Request *request);

#endif /* EXECUTOR_REQUEST_H */
