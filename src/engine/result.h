/*
 * result.h
 *	  A query's rows, sent a reply at a time.
 *
 * Outputs are evaluated as they are fetched, a window of replies at a time. The first window is
 * small, so that a cursor or a LIMIT above pays little; later ones are large enough to fill a
 * device.
 */
#ifndef ENGINE_RESULT_H
#define ENGINE_RESULT_H

#include "engine/channel.h"
#include "engine/stage.h"

typedef struct Result
{
	Work *work;
	uint64_t arena_kept; /* the bytes of the arena that the outputs may read */
	uint32_t n_rows;
	uint32_t n_strings;		 /* of the outputs */
	uint32_t longest_string; /* of the columns that they come from */

	ReplyStep window; /* the "first" of its outputs is the row after it */
	Cut cuts[MAX_WINDOW_REPLIES + 1];
	uint32_t n_replies;
	uint32_t next_reply;

	bool timed;
	QueryTimes times;
} Result;

/* Fails the job if an output of any of these rows would raise an error. */
extern void result_prepare(Result *result, const Stage *stage, RowList rows);

/* The rows to send, from among those. */
extern void result_set_rows(Result *result, RowList rows);
extern void result_fetch(Result *result, Channel *channel);

#endif /* ENGINE_RESULT_H */
