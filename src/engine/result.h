/*
 * result.h
 *	  A query's rows, sent a reply at a time. Outputs are evaluated only as they are fetched.
 */
#ifndef ENGINE_RESULT_H
#define ENGINE_RESULT_H

#include "engine/channel.h"
#include "engine/stage.h"

typedef struct Result
{
	Work *work;
	EvaluateStep outputs; /* its "first" is the next row to send */
	const uint8_t *types; /* on the device */
	uint32_t n_rows;
	uint32_t rows_to_try; /* for the next reply */
	bool has_strings;
	bool timed;
	double kernel_ms;
} Result;

/* Fails the job if an output of any of these rows would raise an error. */
extern void result_prepare(Result *result, const Stage *stage, RowList rows);

/* The rows to send, from among those. */
extern void result_set_rows(Result *result, RowList rows);
extern void result_fetch(Result *result, Channel *channel);

#endif /* ENGINE_RESULT_H */
