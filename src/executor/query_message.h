/*
 * query_message.h
 *	  An Offload as the message that the engine takes.
 */
#ifndef EXECUTOR_QUERY_MESSAGE_H
#define EXECUTOR_QUERY_MESSAGE_H

#include "executor/rows.h"
#include "translate/translate.h"

typedef struct Request
{
	/* Set by the caller. */
	Translator translator;
	uint64 limit;

	int n_cells;
	CellForm *forms; /* for each of the Offload's outputs */
} Request;

/* Fills in the translator's query. False if it refused something. */
extern bool request_build(Request *request);

#endif /* EXECUTOR_QUERY_MESSAGE_H */
