/*
 * steps_reply.h
 *	  The steps that lay a window of evaluated rows out as the bodies of RowsReplies.
 *
 * The window's strings are gathered end to end. If all are short, a few threads share each.
 *Otherwise threads take equal spans of the destination, so the work is balanced over bytes whatever
 *the lengths. Both write every byte, padding too, so that nothing stale leaves.
 *
 * A row belongs to reply k if the rows before it weigh
 *from k to k + 1 times REPLY_WEIGHT, so a reply passes that by less than its last row, and some are
 *empty.
 */
#ifndef CORE_STEPS_REPLY_H
#define CORE_STEPS_REPLY_H

#include "core/atomic.h"
#include "core/protocol.h"
#include "core/text.h"

/* The bytes of the header before each string, and the strings' alignment. */
#define STRING_HEADER 4

/* Leaves room in the shared buffer for a last row of usual size. */
#define REPLY_WEIGHT (SHARED_BUFFER_BYTES - (128u << 10))

/* A cell and its NULL flag. */
#define CELL_WEIGHT (sizeof(uint64_t) + 1)

/* A gather's search for its first value starts from a mark, of which there is one to so many bytes.
 */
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
	const Value *values;  /* [n_rows][n_outputs] */
	const uint8_t *types; /* ValueType of each output */
	uint64_t *starts;	  /* each value's size among the strings, and then the running sum */
	Cut *cuts;			  /* with starts, NULL if there are no strings; there is then one reply */
	uint64_t *cells;	  /* one reply's after another's */
	uint8_t *is_null;	  /* likewise */
	uint32_t *strings;
	uint32_t *marks;
	uint32_t *has_long;
	uint64_t string_bytes;
	uint32_t n_rows;
	uint32_t n_outputs;
	uint32_t span;	  /* divides MARK_BYTES */
	uint32_t sharing; /* the logarithm of the threads that share a short string */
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
	if (step->has_numerics && step->types[i % step->n_outputs] == VALUE_NUMERIC)
		return value_string((const uint8_t *) &step->values[i], sizeof(Value));
	return step->values[i];
}

/* For each value. */
CORE_FN void
step_measure_value(const ReplyStep *step, uint64_t i)
{
	ValueType type = (ValueType) step->types[(uint32_t) i % step->n_outputs];

	bool is_string = travels_as_string(type) && !step->values[i].is_null;
	uint32_t length = is_string ? reply_string(step, (uint32_t) i).length : 0;

	step->starts[i] = is_string ? STRING_HEADER + round_up(length, STRING_HEADER) : 0;
	if (length > SHORT_STRING_BYTES && load_shared32(step->has_long) == 0)
		atomic_or32(step->has_long, 1);
}

CORE_FN uint64_t
weight_before(const ReplyStep *step, uint64_t row)
{
	return row * step->n_outputs * CELL_WEIGHT + step->starts[row * step->n_outputs];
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
	step->cuts[reply].string_offset = step->starts[low * step->n_outputs];
}

/* For each row. */
CORE_FN void
step_write_cells(const ReplyStep *step, uint64_t row)
{
	Cut first = {0, 0};
	uint64_t n_rows = step->n_rows;

	if (step->cuts != NULL)
	{
		const Cut *cut = &step->cuts[weight_before(step, row) / REPLY_WEIGHT];

		first = cut[0];
		n_rows = cut[1].row - first.row;
	}

	uint64_t shift =
		reply_strings_offset(n_rows, step->n_outputs) + STRING_HEADER - first.string_offset;

	for (uint32_t output = 0; output < step->n_outputs; output++)
	{
		uint32_t i = (uint32_t) row * step->n_outputs + output;
		uint64_t cell = first.row * step->n_outputs + output * n_rows + (row - first.row);
		Value value = step->values[i];

		step->is_null[cell] = value.is_null != 0;
		if (value.is_null)
			step->cells[cell] = 0;
		else if (step->cuts == NULL || !travels_as_string((ValueType) step->types[output]))
			step->cells[cell] = (uint64_t) value.i;
		else
			step->cells[cell] =
				(uint64_t) reply_string(step, i).length << 32 | (step->starts[i] + shift);
	}
}

CORE_FN uint32_t
string_header(Value text)
{
	return (text.length + STRING_HEADER) << 2;
}

/* The word at a position in a string, which is -STRING_HEADER for its header. */
CORE_FN uint32_t
gathered_word(Value text, int32_t position)
{
	return position < 0 ? string_header(text)
						: (uint32_t) text_word(text, position, CORE_MIN(text.length - position, 4));
}

/* For each thread that shares each value. */
CORE_FN void
step_gather_short(const ReplyStep *step, uint64_t thread)
{
	uint32_t i = (uint32_t) (thread >> step->sharing);
	uint32_t threads = 1u << step->sharing;
	uint64_t start = step->starts[i];
	uint32_t n_words = (uint32_t) (step->starts[i + 1] - start) / 4;
	uint32_t *out = step->strings + start / 4;
	Value text = reply_string(step, i);
	uint32_t member = (uint32_t) thread & (threads - 1);

	if (member == 0 && n_words > 0)
		out[0] = string_header(text);
	for (uint32_t w = 1 + 2 * member; w < n_words; w += 2 * threads)
	{
		uint32_t position = w * 4 - STRING_HEADER;
		uint64_t pair = text_word(text, position, CORE_MIN(text.length - position, 8));

		out[w] = (uint32_t) pair;
		if (w + 1 < n_words)
			out[w + 1] = (uint32_t) (pair >> 32);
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
	step->marks[mark] = value_at(step, mark * MARK_BYTES, 0, step->n_rows * step->n_outputs - 1);
}

/* For each span of the strings. */
CORE_FN void
step_gather_span(const ReplyStep *step, uint64_t span)
{
	uint64_t at = span * step->span;
	uint64_t end = CORE_MIN(at + step->span, step->string_bytes);
	uint32_t last = step->marks[at / MARK_BYTES + 1];
	uint32_t i = value_at(step, at, step->marks[at / MARK_BYTES], last);
	uint32_t *out = step->strings + at / 4;
	uint32_t n_words = (uint32_t) (end - at) / 4;
	Value text = reply_string(step, i);
	int32_t position = (int32_t) (at - step->starts[i]) - STRING_HEADER;

	for (uint32_t w = 0; w < n_words; w++, position += 4)
	{
		if (position >= (int32_t) text.length)
		{
			/* The next string is the next value, unless NULLs or numbers lie between. */
			uint64_t start = step->starts[++i];

			if (step->starts[i + 1] == start)
				i = value_at(step, start, i, last);
			text = reply_string(step, i);
			position = -STRING_HEADER;
		}
		out[w] = gathered_word(text, position);
	}
}

#endif /* CORE_STEPS_REPLY_H */
