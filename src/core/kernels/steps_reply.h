/*
 * steps_reply.h
 *	  The steps that evaluate a window of rows, and lay it out as the bodies of RowsReplies.
 *
 * The window's strings are gathered end to end. If all are short, a few threads share each.
 * Otherwise threads take equal spans of the destination, so the work is balanced over bytes
 * whatever the lengths. Both write every byte, padding too, so that nothing stale leaves.
 *
 * A row belongs to reply k if the rows before it weigh from k to k + 1 times REPLY_WEIGHT, so a
 * reply passes that by less than its last row, and some are empty.
 */
#ifndef CORE_KERNELS_STEPS_REPLY_H
#define CORE_KERNELS_STEPS_REPLY_H

#include "core/kernels/steps_select.h"
#include "core/wire/protocol.h"

/* The bytes of the header before each string. Together they fill whole pieces. */
#define STRING_HEADER 4
#define PIECE_BYTES 8

/* Leaves room in the shared buffer for a last row of usual size. */
#define REPLY_WEIGHT (SHARED_BUFFER_BYTES - (128u << 10))

/* A window then weighs 1 GB, which 32 bits can count. */
#define MAX_WINDOW_REPLIES 256

/* A cell and its NULL flag. */
#define CELL_WEIGHT (sizeof(uint64_t) + 1)

/* A gather's search for its first value starts from a mark. There is one to so many bytes. */
#define MARK_BYTES 512

/* The longest string that counts as short. */
#define SHORT_STRING_BYTES 2048

/* Where a reply begins. */
typedef struct Cut
{
	uint64_t row;
	uint64_t string_offset;
} Cut;

typedef struct ReplyStep
{
	EvaluateStep outputs; /* it has values only if there are strings */
	const uint8_t *types; /* ValueType of each output */
	uint64_t *starts;	  /* each value's size among the strings, and then the running sum */
	Cut *cuts;			  /* with starts, NULL if there are no strings; there is then one reply */
	uint64_t *cells;	  /* one reply's after another's */
	uint8_t *is_null;	  /* likewise */
	uint64_t *strings;
	uint32_t *marks;
	uint64_t *has_long;
	uint64_t string_bytes;
	uint32_t n_rows;
	uint32_t span; /* divides MARK_BYTES */
	uint32_t team; /* the threads that share a short string; a power of two */

	bool has_numerics;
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
	if (step->has_numerics && step->types[i % step->outputs.n_programs] == VALUE_NUMERIC)
		return value_string((const uint8_t *) &step->outputs.values[i], sizeof(Value));
	return step->outputs.values[i];
}

CORE_FN void
set_cell(const ReplyStep *step, uint64_t cell, Value value)
{
	step->is_null[cell] = value.is_null != 0;
	step->cells[cell] = value.is_null ? 0 : (uint64_t) value.i;
}

CORE_FN void
keep_and_measure(const ReplyStep *step, uint64_t i, Value value, ValueType type)
{
	bool is_string = travels_as_string(type) && !value.is_null;
	uint32_t length = type == VALUE_NUMERIC ? sizeof(Value) : value.length;

	step->outputs.values[i] = value;
	step->starts[i] = is_string ? round_up(STRING_HEADER + length, PIECE_BYTES) : 0;
	if (is_string && length > SHORT_STRING_BYTES)
		atomic_max(step->has_long, 1, SCOPE_GLOBAL);
}

/* With no strings to place, the cells are written at once. */
CORE_FN void
output_row(const ReplyStep *step, uint64_t i, Row row, bool light)
{
	const EvaluateStep *outputs = &step->outputs;

	for (uint32_t p = 0; p < outputs->n_programs; p++)
	{
		Value value = program_run_as(outputs->programs[p], row, &outputs->input, light);

		if (step->starts == NULL)
			set_cell(step, (uint64_t) p * step->n_rows + i, value);
		else
			keep_and_measure(step, i * outputs->n_programs + p, value, (ValueType) step->types[p]);
	}
}

/* This and the next are for each row. */
CORE_FN void
step_output(const ReplyStep *step, uint64_t i)
{
	PbSharedWalks walks;

	output_row(step, i,
			   row_with_walks(row_to_evaluate(&step->outputs, i), &step->outputs.input, &walks),
			   false);
}

CORE_FN void
step_output_light(const ReplyStep *step, uint64_t i)
{
	output_row(step, i, row_to_evaluate(&step->outputs, i), true);
}

CORE_FN uint64_t
weight_before(const ReplyStep *step, uint64_t row)
{
	return row * step->outputs.n_programs * CELL_WEIGHT +
		   step->starts[row * step->outputs.n_programs];
}

/* For each reply, and one more. */
CORE_FN void
step_cut_reply(const ReplyStep *step, uint64_t reply)
{
	uint64_t low = 0;

	for (uint64_t high = reply == 0 ? 0 : step->n_rows; low < high;)
	{
		/* Trying the end first settles most windows at once. */
		uint64_t middle = high == step->n_rows ? high - 1 : (low + high) / 2;

		if (weight_before(step, middle) < reply * REPLY_WEIGHT)
			low = middle + 1;
		else
			high = middle;
	}
	step->cuts[reply].row = low;
	step->cuts[reply].string_offset = step->starts[low * step->outputs.n_programs];
}

/* For each value. */
CORE_FN void
step_write_cell(const ReplyStep *step, uint64_t i)
{
	uint32_t n_outputs = step->outputs.n_programs;
	uint32_t row = (uint32_t) i / n_outputs;
	uint32_t output = (uint32_t) i % n_outputs;
	const Cut *cut = &step->cuts[(uint32_t) weight_before(step, row) / REPLY_WEIGHT];
	uint64_t n_rows = cut[1].row - cut->row;
	Value value = step->outputs.values[i];

	if (travels_as_string((ValueType) step->types[output]))
		value.i = (int64_t) ((uint64_t) reply_string(step, (uint32_t) i).length << 32 |
							 (reply_strings_offset(n_rows, n_outputs) + step->starts[i] -
							  cut->string_offset + STRING_HEADER));
	set_cell(step, cut->row * n_outputs + output * n_rows + (row - cut->row), value);
}

/* One of the pieces that a string fills, of which the first begins with its varlena header. */
CORE_FN uint64_t
string_piece(Value text, uint32_t piece)
{
	uint32_t room = piece == 0 ? STRING_HEADER : 0;
	uint32_t from = piece * PIECE_BYTES + room - STRING_HEADER;
	uint64_t bytes = text_word(text, from, CORE_MIN(text.length - from, PIECE_BYTES - room));

	return piece == 0 ? bytes << (8 * STRING_HEADER) | (text.length + STRING_HEADER) << 2 : bytes;
}

/*
 * For each value, up to a whole number of teams. A thread writes its own value's cell and asks for
 * its string, so that many loads are under way at once. Then its team copies their strings in turn.
 */
CORE_FN void
step_gather_short(const ReplyStep *step, uint64_t thread)
{
	uint32_t n_values = step->n_rows * step->outputs.n_programs;
	uint32_t member = (uint32_t) thread & (step->team - 1);
	uint32_t first = (uint32_t) thread - member;

	if (thread < n_values)
	{
		if (step->team > 1 && step->starts[thread + 1] != step->starts[thread])
			text_prefetch(reply_string(step, (uint32_t) thread));
		step_write_cell(step, thread);
	}
	for (uint32_t i = first; i < CORE_MIN(first + step->team, n_values); i++)
	{
		uint64_t start = step->starts[i];
		uint32_t n_pieces = (uint32_t) (step->starts[i + 1] - start) / PIECE_BYTES;
		uint64_t *out = step->strings + start / PIECE_BYTES;
		Value text = reply_string(step, i);

		CORE_NO_UNROLL
		for (uint32_t piece = member; piece < n_pieces; piece += step->team)
			out[piece] = string_piece(text, piece);
	}
}

/* The last value in [low, high] that starts no later than the offset. */
CORE_FN uint32_t
value_at(const ReplyStep *step, uint64_t offset, uint32_t low, uint32_t high)
{
	while (low < high)
	{
		uint32_t middle = (low + high + 1) / 2;

		if (step->starts[middle] <= offset)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

/* For each mark, and one more. */
CORE_FN void
step_set_mark(const ReplyStep *step, uint64_t mark)
{
	step->marks[mark] =
		value_at(step, mark * MARK_BYTES, 0, step->n_rows * step->outputs.n_programs - 1);
}

/* For each span of the strings. */
CORE_FN void
step_gather_span(const ReplyStep *step, uint64_t span)
{
	uint64_t at = span * step->span;
	uint64_t end = CORE_MIN(at + step->span, step->string_bytes);
	uint32_t last = step->marks[at / MARK_BYTES + 1];
	uint32_t i = value_at(step, at, step->marks[at / MARK_BYTES], last);
	Value text = reply_string(step, i);
	uint32_t piece = (uint32_t) (at - step->starts[i]) / PIECE_BYTES;

	for (; at < end; at += PIECE_BYTES, piece++)
	{
		if (piece * PIECE_BYTES >= STRING_HEADER + text.length)
		{
			/* The next string is the next value, unless NULLs or numbers lie between. */
			if (step->starts[++i + 1] == at)
				i = value_at(step, at, i, last);
			text = reply_string(step, i);
			piece = 0;
		}
		step->strings[at / PIECE_BYTES] = string_piece(text, piece);
	}
}

#endif /* CORE_KERNELS_STEPS_REPLY_H */
