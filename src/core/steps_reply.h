/*
 * steps_reply.h
 *	  The steps that lay evaluated rows out as the body of a RowsReply.
 *
 * Strings are gathered by spans of the destination, so the work is balanced over bytes whatever
 * their lengths.
 */
#ifndef CORE_STEPS_REPLY_H
#define CORE_STEPS_REPLY_H

#include "core/protocol.h"
#include "core/text.h"

/* The room before each string for the client's header, and the strings' alignment. */
#define STRING_HEADER 4

typedef struct ReplyFit
{
	uint64_t n_rows;
	uint64_t string_bytes;
} ReplyFit;

typedef struct ReplyStep
{
	const Value *values;  /* [n_rows][n_outputs] */
	const uint8_t *types; /* ValueType of each output */
	uint64_t *starts;	  /* each value's size among the strings, and then the running sum */
	ReplyFit *fit;
	uint8_t *reply; /* from the start of the RowsReply */
	uint64_t string_bytes;
	uint32_t n_rows;
	uint32_t n_outputs;
	uint32_t span;
} ReplyStep;

CORE_FN uint64_t
reply_strings_offset(uint64_t n_rows, uint32_t n_outputs)
{
	return sizeof(RowsReply) + n_rows * n_outputs * sizeof(uint64_t) +
		   round_up(n_rows * n_outputs, 8);
}

CORE_FN bool
travels_as_string(ValueType type)
{
	return type == VALUE_STRING || type == VALUE_NUMERIC;
}

/* The string that stands for a value which travels as one. */
CORE_FN Value
reply_string(const ReplyStep *step, uint32_t i)
{
	if (step->types[i % step->n_outputs] == VALUE_NUMERIC)
		return value_string((const uint8_t *) &step->values[i], sizeof(Value));
	return step->values[i];
}

/* For each value. */
CORE_FN void
step_measure_value(const ReplyStep *step, uint64_t i)
{
	ValueType type = (ValueType) step->types[(uint32_t) i % step->n_outputs];

	step->starts[i] =
		!travels_as_string(type) || step->values[i].is_null
			? 0
			: STRING_HEADER + round_up(reply_string(step, (uint32_t) i).length, STRING_HEADER);
}

/* Once: finds how many rows fit in the shared buffer. The first always counts. */
CORE_FN void
step_fit_rows(const ReplyStep *step, uint64_t unused)
{
	uint64_t low = 1;
	uint64_t high = step->n_rows;

	for (uint64_t n = high; low < high; n = (low + high + 1) / 2)
	{
		if (reply_strings_offset(n, step->n_outputs) + step->starts[n * step->n_outputs] <=
			SHARED_BUFFER_BYTES)
			low = n;
		else
			high = n - 1;
	}
	step->fit->n_rows = low;
	step->fit->string_bytes = step->starts[low * step->n_outputs];
}

/* For each cell, and then for each byte of padding after the NULL flags. */
CORE_FN void
step_write_cell(const ReplyStep *step, uint64_t cell)
{
	uint64_t n_cells = (uint64_t) step->n_rows * step->n_outputs;
	uint64_t *cells = (uint64_t *) (step->reply + sizeof(RowsReply));
	uint8_t *is_null = (uint8_t *) (cells + n_cells);

	if (cell >= n_cells)
	{
		is_null[cell] = 0;
		return;
	}

	uint32_t output = (uint32_t) cell / step->n_rows;
	uint32_t i = (uint32_t) cell % step->n_rows * step->n_outputs + output;
	Value value = step->values[i];

	is_null[cell] = value.is_null != 0;
	if (value.is_null)
		cells[cell] = 0;
	else if (!travels_as_string((ValueType) step->types[output]))
		cells[cell] = (uint64_t) value.i;
	else
		cells[cell] =
			(uint64_t) reply_string(step, i).length << 32 |
			(reply_strings_offset(step->n_rows, step->n_outputs) + step->starts[i] + STRING_HEADER);
}

/* For each span of the strings. It writes every byte, padding too, so that nothing stale leaves. */
CORE_FN void
step_gather_span(const ReplyStep *step, uint64_t span)
{
	uint8_t *strings = step->reply + reply_strings_offset(step->n_rows, step->n_outputs);
	uint64_t at = span * step->span;
	uint64_t end = CORE_MIN(at + step->span, step->string_bytes);
	uint32_t i = 0;

	for (uint32_t high = step->n_rows * step->n_outputs; high - i > 1;)
	{
		uint32_t middle = (i + high) / 2;

		if (step->starts[middle] <= at)
			i = middle;
		else
			high = middle;
	}
	for (; at < end; i++)
	{
		uint64_t first = step->starts[i] + STRING_HEADER;
		uint64_t stop = CORE_MIN(step->starts[i + 1], end);

		for (; at < CORE_MIN(first, stop); at++)
			strings[at] = 0;
		if (at < stop && at < first + reply_string(step, i).length)
		{
			Value text = reply_string(step, i);
			uint32_t count = (uint32_t) (CORE_MIN(first + text.length, stop) - at);

			text_copy_part(text, (uint32_t) (at - first), count, strings + at);
			at += count;
		}
		for (; at < stop; at++)
			strings[at] = 0;
	}
}

#endif /* CORE_STEPS_REPLY_H */
