/*
 * steps_window.h
 *	  The steps that find partitions and peers among sorted rows, and aggregate over frames.
 *
 * The rows are one chunk, in order, so a frame is a range of their ids. An aggregate that must
 * combine values reads them from a binary tree, which takes a frame of any length in logarithmic
 * time and never subtracts. Node i covers nodes 2i and 2i + 1, and those from n_rows on are the
 * rows themselves.
 */
#ifndef CORE_KERNELS_STEPS_WINDOW_H
#define CORE_KERNELS_STEPS_WINDOW_H

#include "core/kernels/steps_columns.h"
#include "core/kernels/steps_sort.h"

#define NEW_PARTITION ((uint64_t) 1 << 32)

typedef struct Peers
{
	/*
	 * For each row, NEW_PARTITION and 1 if it begins a partition and peers; then their running sum.
	 */
	uint64_t *counts;
	uint32_t *partition_starts; /* each has one more, which is n_rows */
	uint32_t *peer_starts;
	uint32_t n_rows;
} Peers;

typedef struct PeersStep
{
	Peers peers;
	SortKeys by;
	const uint32_t *places;
	uint32_t n_partition_keys;
} PeersStep;

/* This and the next are for each row. */
CORE_FN void
step_flag_change(const PeersStep *step, uint64_t i)
{
	uint64_t point = i == 0 ? 0
							: first_difference(&step->by, list_item(step->places, i - 1),
											   list_item(step->places, i), 0, NO_DIFFERENCE);
	bool begins_partition = i == 0 || point >> 32 < step->n_partition_keys;

	step->peers.counts[i] = (begins_partition ? NEW_PARTITION : 0) | (point != NO_DIFFERENCE);
}

CORE_FN void
step_note_start(const PeersStep *step, uint64_t i)
{
	const Peers *peers = &step->peers;
	uint64_t before = peers->counts[i];
	uint64_t after = peers->counts[i + 1];

	if (after >> 32 != before >> 32)
		peers->partition_starts[before >> 32] = (uint32_t) i;
	if (after != before)
		peers->peer_starts[(uint32_t) before] = (uint32_t) i;
	if (i + 1 == peers->n_rows)
		peers->partition_starts[after >> 32] = peers->peer_starts[(uint32_t) after] = peers->n_rows;
}

/* The rows from "first" to before "end". */
typedef struct Span
{
	int64_t first;
	int64_t end;
} Span;

CORE_FN int64_t
edge_row(const Peers *peers, int32_t edge, uint32_t i, Span partition)
{
	uint32_t next_peers = (uint32_t) peers->counts[i + 1];

	if (edge == EDGE_PARTITION_FIRST || edge == EDGE_PARTITION_LAST)
		return edge == EDGE_PARTITION_FIRST ? partition.first : partition.end - 1;
	if (edge == EDGE_FIRST_PEER)
		return peers->peer_starts[next_peers - 1];
	return edge == EDGE_LAST_PEER ? (int64_t) peers->peer_starts[next_peers] - 1
								  : (int64_t) i + edge;
}

/* An empty one is at the row itself. */
CORE_FN Span
frame_span(const Peers *peers, Frame frame, uint32_t i)
{
	uint64_t next = peers->counts[i + 1] >> 32;
	Span partition = {peers->partition_starts[next - 1], peers->partition_starts[next]};
	Span span = {edge_row(peers, frame.first, i, partition),
				 edge_row(peers, frame.last, i, partition) + 1};
	Span none = {i, i};

	span.first = CORE_MAX(span.first, partition.first);
	span.end = CORE_MIN(span.end, partition.end);
	return span.first < span.end ? span : none;
}

/* An aggregate of some rows. The rest means nothing if the count of values is 0. */
typedef struct __attribute__((aligned(16))) Partial
{
	Value value;
	double sum; /* for deviations */
	uint64_t count;
} Partial;

typedef struct FrameStep
{
	Peers peers;
	QueryTerm term;
	ColumnView argument;
	ColumnView column; /* to fill */
	ValueType type;	   /* of the argument */
	bool is_narrow;	   /* a sum is of integers or mantissas that one word holds */
	uint32_t *faults;

	Partial *tree;
	AggregateKind tree_kind; /* a count can use any */
	uint32_t first_node;	 /* of those to merge */

	uint64_t *ends; /* to concatenate: each row's length, then their running sum */
	uint8_t *bytes;
} FrameStep;

CORE_FN Partial
tree_node(const FrameStep *step, uint64_t node)
{
	if (node < step->peers.n_rows)
		return step->tree[node];

	Value value = column_value(&step->argument, (uint32_t) (node - step->peers.n_rows));
	Partial leaf = {value, value.f, !value.is_null};
	bool adds = step->tree_kind == AGGREGATE_SUM || step->tree_kind == AGGREGATE_DEVIATIONS;

	if (adds && step->type == VALUE_FLOAT && fabs(value.f) > step->term.float_limit &&
		!isinf(value.f))
		raise_fault(step->faults, FAULT_ROW);
	if (step->tree_kind == AGGREGATE_DEVIATIONS)
		leaf.value.f = value.f - value.f; /* NaN unless it is finite */
	else if (adds && step->type == VALUE_INT && !step->is_narrow)
		leaf.value = value_decimal(value.i, 0);
	return leaf;
}

/* Of equal values PostgreSQL keeps the later, unless they differ in their padding. */
CORE_FN bool
later_is_extreme(const FrameStep *step, Value a, Value b)
{
	bool padded = (step->term.flags & TERM_PADDED) != 0;
	int order =
		padded ? text_compare(text_trimmed(b), text_trimmed(a)) : value_compare(b, a, step->type);

	return order == 0 ? !padded : (order < 0) == (step->tree_kind == AGGREGATE_MIN);
}

/* The rows of a come just before those of b. */
CORE_FN Partial
merge_partials(const FrameStep *step, Partial a, Partial b)
{
	if (a.count == 0 || b.count == 0)
		return a.count == 0 ? b : a;
	if (step->tree_kind == AGGREGATE_DEVIATIONS)
	{
		double apart = a.sum / (double) a.count - b.sum / (double) b.count;
		double weight = (double) a.count * (double) b.count / (double) (a.count + b.count);

		a.value.f += b.value.f + apart * apart * weight;
		a.sum += b.sum;
	}
	else if (step->tree_kind == AGGREGATE_MIN || step->tree_kind == AGGREGATE_MAX)
		a.value = later_is_extreme(step, a.value, b.value) ? b.value : a.value;
	else if (step->tree_kind == AGGREGATE_BIT_AND || step->tree_kind == AGGREGATE_BIT_OR)
		a.value.i =
			step->tree_kind == AGGREGATE_BIT_OR ? a.value.i | b.value.i : a.value.i & b.value.i;
	else if (step->tree_kind == AGGREGATE_SUM && step->type == VALUE_FLOAT)
		a.value.f += b.value.f;
	else if (step->tree_kind == AGGREGATE_SUM && step->is_narrow)
		a.value.i += b.value.i;
	else if (step->tree_kind == AGGREGATE_SUM &&
			 !decimal_arithmetic(EXPR_ADD, a.value, b.value, &a.value))
		raise_fault(step->faults, FAULT_ROW);
	a.count += b.count;
	return a;
}

/* For each node of a level of the tree. */
CORE_FN void
step_merge_partials(const FrameStep *step, uint64_t i)
{
	uint64_t node = step->first_node + i;

	step->tree[node] =
		merge_partials(step, tree_node(step, 2 * node), tree_node(step, 2 * node + 1));
}

CORE_FN Partial
span_partial(const FrameStep *step, Span span)
{
	Partial left = {value_null(), 0, 0};
	Partial right = left;

	for (uint64_t low = span.first + step->peers.n_rows, high = span.end + step->peers.n_rows;
		 low < high; low /= 2, high /= 2)
	{
		if (low % 2 != 0)
			left = merge_partials(step, left, tree_node(step, low++));
		if (high % 2 != 0)
			right = merge_partials(step, tree_node(step, --high), right);
	}
	return merge_partials(step, left, right);
}

/* This and the next are for each row. A NULL has no length. */
CORE_FN void
step_measure_piece(const FrameStep *step, uint64_t i)
{
	Value piece = column_value(&step->argument, (uint32_t) i);

	step->ends[i] = piece.is_null ? 0 : piece.length;
}

CORE_FN void
step_copy_piece(const FrameStep *step, uint64_t i)
{
	Value piece = column_value(&step->argument, (uint32_t) i);

	for (uint32_t at = 0; !piece.is_null && at < piece.length; at++)
		step->bytes[step->ends[i] + at] = text_byte(piece, at);
}

CORE_FN Value
frame_value(const FrameStep *step, Span span)
{
	AggregateKind kind = (AggregateKind) step->term.aggregate;

	if (kind == AGGREGATE_CONCAT)
	{
		uint64_t length = step->ends[span.end] - step->ends[span.first];

		if (length > MAX_STRING_BYTES)
			raise_fault(step->faults, FAULT_ROW);
		return value_string(step->bytes + step->ends[span.first], (uint32_t) length);
	}
	if (span.first == span.end)
		return aggregate_counts(kind) ? value_int(0) : value_null();
	if (kind == AGGREGATE_COUNT_ROWS)
		return value_int(span.end - span.first);
	if (kind == AGGREGATE_COUNT_PEERS)
		return value_int((uint32_t) step->peers.counts[span.end] -
						 (uint32_t) step->peers.counts[span.first + 1] + 1);
	if (kind == AGGREGATE_FIRST || kind == AGGREGATE_LAST)
		return column_copy(&step->argument,
						   (uint32_t) (kind == AGGREGATE_FIRST ? span.first : span.end - 1),
						   (Layout) step->column.layout);

	Partial all = span_partial(step, span);

	if (kind == AGGREGATE_COUNT)
		return value_int((int64_t) all.count);
	return all.count > 0 ? all.value : value_null();
}

/* For each strip of ids. Neighbours often have the same frame. */
CORE_FN void
step_frame_strip(const FrameStep *step, uint64_t strip)
{
	Strip values = {{0}, 0};
	Span latest = {-1, -1};
	Value value = value_null();

	CORE_NO_UNROLL
	for (int r = 0; r < STRIP_ROWS; r++)
	{
		uint64_t i = strip * STRIP_ROWS + r;

		if (i < step->peers.n_rows)
		{
			Span span = frame_span(&step->peers, step->term.frame, (uint32_t) i);

			if (span.first != latest.first || span.end != latest.end)
				value = frame_value(step, span);
			latest = span;
		}
		put_value(&step->column, strip, r, i < step->peers.n_rows ? value : value_null(), &values);
	}
	finish_strip(&step->column, strip, &values);
}

#endif /* CORE_KERNELS_STEPS_WINDOW_H */
