/*
 * frames.h
 *	  Filling a column with an aggregate over each row's frame.
 */
#ifndef ENGINE_OPERATORS_WINDOW_FRAMES_H
#define ENGINE_OPERATORS_WINDOW_FRAMES_H

#include "engine/expr/rows.h"

/* The aggregates of one window, which share what they can with the one before. */
typedef struct Framer
{
	Rows *rows; /* one chunk, in order, which is given the columns' memory */
	FrameStep step;
	uint64_t longest_string; /* no string that it has built is longer */
} Framer;

/* For an aggregate that has an argument, of this type. */
extern bool frame_aggregate_is_valid(const QueryTerm *aggregate, ValueType type);

/* The argument, if there is one, is the rows' column at this position. */
extern ColumnView frame_column(Framer *framer, const QueryTerm *term, uint32_t position,
							   Facts *facts);

/* Waits for the columns, and frees all else. */
extern void framer_finish(Framer *framer);

#endif /* ENGINE_OPERATORS_WINDOW_FRAMES_H */
