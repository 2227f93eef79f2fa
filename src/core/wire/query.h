/*
 * query.h
 *	  A query as the extension describes it to the engine: a tree of operators.
 *
 * Each operator turns its inputs' rows into rows, and those of the last are the result. Some make
 * columns. An expression names a column by the operator that made it, so it means the same wherever
 * it is used, and it may be used wherever its columns are present.
 *
 * A row error ends the query with STATUS_ROW_ERROR before any row is returned.
 */
#ifndef CORE_WIRE_QUERY_H
#define CORE_WIRE_QUERY_H

#include "core/wire/expressions.h"

#define QUERY_MAX_OPERATORS 128 /* so that a set of them is an integer */
#define QUERY_MAX_SOURCES 64
#define QUERY_MAX_NODES 16384
#define QUERY_MAX_KEYS 16	 /* of a grouping, a sort or a join */
#define QUERY_MAX_TERMS 8320 /* of an operator: five for each column of the longest select list */
#define QUERY_MAX_TRAPS 24
#define UNNEST_MAX_LISTS 8
#define QUERY_MAX_CONSTANT_BYTES (512u << 20)

/* Operands waiting at once. Nesting in a first operand, AND, OR, IF or COALESCE adds none. */
#define QUERY_MAX_STACK 12

/* The instructions of one expression. A shared node is compiled once for each use. */
#define QUERY_MAX_STEPS 16384

#define NO_OPERATOR (-1)
#define NO_LIMIT UINT64_MAX

/* A bit for each operator, by its position. PostgreSQL's memory is aligned to only 8 bytes. */
typedef unsigned __int128 OperatorSet __attribute__((aligned(8)));

typedef enum OperatorKind
{
	/* The rows and columns of the job's source "number". It has no input and no term. */
	OPERATOR_SCAN,

	/* The rows for which its one term is true. */
	OPERATOR_FILTER,

	/*
	 * The same rows, once its terms are known to raise no error on any of them. It stores nothing:
	 * later operators repeat its terms. Those of the last project are the result's columns, and
	 * only a sort and a limit may follow that.
	 */
	OPERATOR_PROJECT,

	/*
	 * As a lateral unnest() WITH ORDINALITY, of terms that give elements. Each row becomes
	 * as many as its longest list has elements. It adds a column for each list, NULL past its end,
	 * and then an integer that counts from 1. If "number" is 1 it is a LEFT JOIN: a row with no
	 * elements stays, with NULL in the new columns.
	 */
	OPERATOR_UNNEST,

	/*
	 * A row for each group, with a column for each term and no other. The first n_keys terms are
	 * keys, and the rest aggregates. With no keys there is one group, even of no rows. "number" is
	 * the planner's guess at the groups, or 0, and affects speed alone.
	 */
	OPERATOR_AGGREGATE,

	/* The rows in the order of its terms. */
	OPERATOR_SORT,

	/* The first "number" rows, less the first "offset". */
	OPERATOR_LIMIT,

	/*
	 * Rows of its two inputs, which have no column in common, match if all its terms are true.
	 * "number" is a JoinKind. The engine finds the keys among the terms, and tests the terms in any
	 * order. Inner joins that feed only one another are done in an order of its own choosing.
	 */
	OPERATOR_JOIN,

	/* The same rows, with one more column for each term. An outer join can make those NULL. */
	OPERATOR_COMPUTE,

	/*
	 * The rows of its first input, and then of its second if it has one. Each input has an equal
	 * share of the terms. Those become its columns, and it has no other.
	 */
	OPERATOR_APPEND,

	/*
	 * The rows in the order of its first n_keys terms, of which the first "number" make partitions
	 * and may be in any order. Each further term is an aggregate over a frame around the row, and
	 * is the column of that number. If "offset" is not 0, it may drop rows whose rank is greater.
	 */
	OPERATOR_WINDOW,

	OPERATOR_KIND_COUNT
} OperatorKind;

/* The first input is the left. */
typedef enum JoinKind
{
	JOIN_KIND_INNER,
	JOIN_KIND_LEFT,
	JOIN_KIND_FULL,
	JOIN_KIND_SINGLE, /* as a left join, but right rows with equal keys are a row error */

	/* These give left rows, without the right's columns. */
	JOIN_KIND_SEMI,
	JOIN_KIND_ANTI,
	JOIN_KIND_MARK, /* all of them, and one column: whether the row has a match */
	JOIN_KIND_COUNT
} JoinKind;

CORE_FN bool
join_gives_pairs(JoinKind kind)
{
	return kind < JOIN_KIND_SEMI;
}

/* Its inputs come earlier in the array, and may feed others too. */
typedef struct QueryOperator
{
	uint32_t kind;	   /* OperatorKind */
	int32_t inputs[2]; /* NO_OPERATOR past the last */
	uint32_t first_term;
	uint32_t n_terms;
	uint32_t n_keys;
	uint64_t number;
	uint64_t offset;
} QueryOperator;

/* All but the counts are NULL for a group with no value. FILTER is an EXPR_IF in the argument. */
typedef enum AggregateKind
{
	AGGREGATE_COUNT_ROWS, /* its node is NO_NODE */
	AGGREGATE_COUNT,

	/*
	 * Of integers, a numeric. Of floats, a double that starts at -0. Of numerics, one with the
	 * largest scale in its group, which is a row error to read if it does not fit.
	 */
	AGGREGATE_SUM,
	AGGREGATE_MIN, /* of any type */
	AGGREGATE_MAX,

	/* Of floats: the sum of squared distances from the mean; NaN unless all are finite. */
	AGGREGATE_DEVIATIONS,
	AGGREGATE_BIT_AND,
	AGGREGATE_BIT_OR,

	/* Only of a grouping: the sum of products of two such distances. See "partner". */
	AGGREGATE_CO_DEVIATIONS,

	/*
	 * Only of a grouping: the value at "fraction" of the way in the order of "partner", as
	 * percentile_disc finds it, or for floats percentile_cont. It may be TERM_DESCENDING.
	 */
	AGGREGATE_DISCRETE,
	AGGREGATE_CONTINUOUS,

	/* Only of a window: */
	AGGREGATE_COUNT_PEERS, /* the groups of rows with equal keys; its node is NO_NODE */
	AGGREGATE_FIRST,	   /* the value of the frame's first row, even if it is NULL */
	AGGREGATE_LAST,
	AGGREGATE_CONCAT, /* the strings end to end; never NULL */
	AGGREGATE_KIND_COUNT
} AggregateKind;

typedef enum AggregatePart
{
	PART_VALUE,
	PART_SUM_HIGH,	/* an integer sum is high * 2^64 + (uint64_t) low... */
	PART_SUM_LOW,	/* ...so this is all of it, if the terms have 32 bits */
	PART_SUM_CARRY, /* an integer or numeric sum of any length is a mantissa of carry * 10^28... */
	PART_SUM_REST,	/* ...plus this numeric, whose scale it has; the carry is 0 if the sum fits */
	N_AGGREGATE_PARTS
} AggregatePart;

/* Bits of a term's flags. */
#define TERM_DISTINCT 1 /* of a count or a sum: equal values count once */
#define TERM_PADDED 2	/* of a minimum or maximum of strings: trailing spaces do not count */
#define TERM_DESCENDING 4
#define TERM_NULLS_FIRST 8

/* An edge of a frame is so many rows after the current one, or one of these. */
#define EDGE_PARTITION_FIRST INT32_MIN
#define EDGE_FIRST_PEER (INT32_MIN + 1)
#define EDGE_LAST_PEER (INT32_MAX - 1)
#define EDGE_PARTITION_LAST INT32_MAX

/* It is the rows of the partition from the one edge to the other, and may be empty. */
typedef struct Frame
{
	int32_t first;
	int32_t last;
} Frame;

/* One of an operator's expressions, and what is done with it. */
typedef struct QueryTerm
{
	int32_t node;
	uint8_t aggregate; /* AggregateKind */
	uint8_t part;	   /* AggregatePart */
	uint16_t flags;

	/*
	 * For a sum or deviations of floats: a finite input of greater magnitude is a row error. Choose
	 * it so that PostgreSQL could not overflow on 2^32 smaller ones, in any order.
	 */
	double float_limit;
	double fraction; /* of a percentile */
	union
	{
		Frame frame; /* of a window's aggregate */
		int32_t
			partner; /* of co-deviations or a percentile: a node that is NULL in the same rows */
	};
} QueryTerm;

CORE_FN bool
aggregate_counts(AggregateKind kind)
{
	return kind == AGGREGATE_COUNT_ROWS || kind == AGGREGATE_COUNT || kind == AGGREGATE_COUNT_PEERS;
}

CORE_FN bool
aggregate_is_percentile(AggregateKind kind)
{
	return kind == AGGREGATE_DISCRETE || kind == AGGREGATE_CONTINUOUS;
}

CORE_FN bool
aggregate_has_partner(AggregateKind kind)
{
	return kind == AGGREGATE_CO_DEVIATIONS || aggregate_is_percentile(kind);
}

CORE_FN int32_t
term_partner(const QueryTerm *term)
{
	return aggregate_has_partner((AggregateKind) term->aggregate) ? term->partner : NO_NODE;
}

/* The type of an aggregate's column, given that of its argument. */
CORE_FN ValueType
aggregate_type(const QueryTerm *term, ValueType argument)
{
	if (aggregate_counts((AggregateKind) term->aggregate) ||
		(term->part != PART_VALUE && term->part != PART_SUM_REST))
		return VALUE_INT;
	return term->aggregate == AGGREGATE_SUM && argument == VALUE_INT ? VALUE_NUMERIC : argument;
}

/*
 * Followed by these arrays, each padded to a multiple of 8 bytes:
 *
 *	QueryOperator operators[n_operators]
 *	QueryTerm terms[n_terms]
 *	ExprNode nodes[n_nodes]
 *	uint8_t constants[constant_bytes]
 */
typedef struct QueryHeader
{
	uint32_t n_operators;
	uint32_t n_terms;
	uint32_t n_nodes;
	uint32_t constant_bytes;
	uint32_t timed;	   /* measure RowsReply.times */
	uint32_t reported; /* count each operator's rows, for REQUEST_REPORT */
} QueryHeader;

/* The arrays of a well-formed query, wherever they lie. */
typedef struct QueryView
{
	const QueryOperator *operators;
	const QueryTerm *terms;
	const ExprNode *nodes;
	uint32_t n_operators;
	uint32_t n_nodes;
} QueryView;

/* Is the node a column, or its code, of a scan of this source? */
CORE_FN bool
reads_source(const QueryView *query, const ExprNode *node, uint32_t source)
{
	return (node->op == EXPR_COLUMN || node->op == EXPR_CODE) &&
		   query->operators[node->detail].kind == OPERATOR_SCAN &&
		   query->operators[node->detail].number == source;
}

#endif /* CORE_WIRE_QUERY_H */
