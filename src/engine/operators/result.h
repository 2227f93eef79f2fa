/*
 * result.h
 *	  A query's rows, sent a reply at a time.
 *
 * Outputs are evaluated as they are fetched, a window of replies at a time. The first window is
 * small, so that a cursor or a LIMIT above pays little; later ones are large enough to fill a
 * device.
 */
#ifndef ENGINE_OPERATORS_RESULT_H
#define ENGINE_OPERATORS_RESULT_H

#include "engine/expr/rows.h"
#include "engine/runtime/channel.h"

typedef struct Result
{
	Work *work;
	Projection projection;
	uint32_t n_rows;
	uint32_t n_strings;		 /* of the outputs */
	uint32_t longest_string; /* of the columns that they come from */

	ReplyStep window; /* the "first" of its outputs is the row after it */
	Cut cuts[MAX_WINDOW_REPLIES + 1];
	uint32_t n_replies;
	uint32_t next_reply;

	bool timed;
	QueryTimes times;
	const OperatorReport *reports;
	uint32_t n_reports;
} Result;

/* The rows are those of a project, or of a sort or a limit above one. */
extern void result_start(Result *result, Rows *rows);
extern void result_fetch(Result *result, Channel *channel);

#endif /* ENGINE_OPERATORS_RESULT_H */
