/*
 * query.h
 *	  A query as the extension describes it to the engine.
 *
 * Rows go through any expansions, in order, and pass the filter. If the query is grouped they then
 * become groups, which pass "having".
 * What is left is sorted, cut to the limit, and returned as the outputs. The filter, keys and
 * aggregate arguments read columns. In a grouped query "having", the sort keys and the outputs
 * read keys and aggregates instead.
 *
 * Expressions mean what they mean in PostgreSQL: operators are strict, NaN equals itself and is
 * the largest float, and operands are evaluated in order and only as far as needed. Where
 * PostgreSQL would raise an error the query ends with STATUS_ROW_ERROR before any row is returned;
 * it may also do so where it cannot be sure. Outputs are checked on every row that passed the
 * filters, within the limit or not. Strings compare by their bytes.
 */
#ifndef CORE_QUERY_H
#define CORE_QUERY_H

#include "core/value.h"

#define QUERY_MAX_NODES 4096
#define QUERY_MAX_KEYS 16 /* of grouping, and of sorting */
#define QUERY_MAX_AGGREGATES 64
#define QUERY_MAX_OUTPUTS 1664
#define QUERY_MAX_TRAPS 24
#define QUERY_MAX_EXPANSIONS 4
#define EXPANSION_MAX_LISTS 8
#define QUERY_MAX_CONSTANT_BYTES (512u << 20)

/* Operands waiting at once. Nesting in a first operand, AND, OR, IF or COALESCE adds none. */
#define QUERY_MAX_STACK 12

/* The instructions of one expression. A shared node is compiled once for each use. */
#define QUERY_MAX_STEPS 16384

#define NO_NODE (-1)
#define NO_LIMIT UINT64_MAX

/* Operands of one operator have one type. Booleans are VALUE_INT. */
typedef enum ExprOp
{
	EXPR_NULL,
	EXPR_CONST,		/* number is the value, a double's bits, or a string's place in the constants */
	EXPR_COLUMN,	/* number is the position in the OpenRequest */
	EXPR_KEY,		/* number is the position among the grouping keys */
	EXPR_CODE,		/* as EXPR_COLUMN, but the VALUE_INT that numbers the string in the column's
					   dictionary */
	EXPR_FAIL,		/* a row error whenever it is evaluated */
	EXPR_TRAP,		/* likewise, but the status is STATUS_TRAPPED unless there is another row error;
					   number tells the traps apart */
	EXPR_AGGREGATE, /* number is the position among the aggregates; detail is an AggregatePart */

	EXPR_EQ,
	EXPR_NE,
	EXPR_LT,
	EXPR_LE,
	EXPR_GT,
	EXPR_GE,
	EXPR_NOT_DISTINCT,
	EXPR_IS_NULL,
	EXPR_NOT,
	EXPR_AND,
	EXPR_OR,
	EXPR_IF, /* the second operand if the first is true, else the third */
	EXPR_COALESCE,

	/*
	 * In these, detail is the width in bytes of the SQL result type, which decides overflow; it is
	 * ignored for numerics. Those get PostgreSQL's display scale and rounding, division included.
	 */
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_MODULO,
	EXPR_NEGATE,
	EXPR_ABS,

	/*
	 * Between integers and floats of any width; from integers to numerics; from numerics to
	 * integers and floats; from integers to their digits. A numeric of over 15 digits to a float,
	 * and a part of an integer's digits, are row errors.
	 */
	EXPR_CAST,
	EXPR_ROUND, /* a numeric to the scale of an integer EXPR_CONST; detail is a Rounding */

	/* In these, detail is 1 if characters are UTF-8 and 0 if they are single bytes. */
	EXPR_LIKE, /* the pattern is an EXPR_CONST or EXPR_NULL */
	EXPR_REVERSE,
	EXPR_LENGTH,
	EXPR_SKIP,	   /* a string less its first n characters; n may be negative or past the end */
	EXPR_TAKE,	   /* its first n characters, likewise */
	EXPR_POSITION, /* as strpos() */

	EXPR_SPLIT_PART, /* as split_part(); number is the field, which is not 0 */
	EXPR_CONCAT,
	EXPR_REVERSE_UTF8, /* see text_reverse_broken() */
	EXPR_SORT_KEY,	   /* "number" words of text_key_word(), each highest byte first, as a string */
	EXPR_STARTS_WITH,
	EXPR_TRIM, /* a string less its trailing spaces, as char(n) compares */

	/*
	 * Each has one operand and a table: "length" TableEntry structs at "number" in the constants.
	 * EXPR_SEARCH gives the position, from 1, of the first entry equal to its operand, or 0 if
	 * there is none. The entries have the operand's type and may be in any order; NULLs match
	 * nothing. EXPR_ELEMENT gives the entry at an integer position, from 0. Out of range is a row
	 * error.
	 */
	EXPR_SEARCH,
	EXPR_ELEMENT,

	/* The operands are an integer and a recipe of core/datetime.h, an EXPR_CONST or EXPR_NULL. */
	EXPR_DATETIME,

	/*
	 * The operands are a message and a pbpath's bytes, an EXPR_CONST or EXPR_NULL. detail is a
	 * PbGetter, and number holds the call's other arguments: see pb_options().
	 */
	EXPR_PROTOBUF,
	EXPR_PROTOBUF_LIST, /* likewise for an array getter; the result is a string of core/list.h */

	/*
	 * The operands are a frame and the text of a message index, an EXPR_CONST. detail is as
	 * pb_unframe_mode() gives it, and number is as for EXPR_PROTOBUF.
	 */
	EXPR_UNFRAME,

	/* The first operand is an EXPR_PROTOBUF_LIST, and the second has the type of its elements. */
	EXPR_LIST_CONTAINS, /* as "second = ANY (first)" */
	EXPR_LIST_LENGTH,	/* as cardinality(); it has one operand */

	EXPR_OP_COUNT
} ExprOp;

typedef enum Rounding
{
	ROUND_HALF_AWAY,
	ROUND_TOWARD_ZERO,
	ROUND_DOWN,
	ROUND_UP,
	N_ROUNDINGS
} Rounding;

typedef enum EntryState
{
	ENTRY_VALUE,
	ENTRY_NULL,
	ENTRY_FAILS /* a row error for EXPR_ELEMENT */
} EntryState;

/* A constant, in the fields that an EXPR_CONST uses. */
typedef struct TableEntry
{
	int64_t number;
	uint32_t length;
	uint16_t detail;
	uint16_t state; /* EntryState */
} TableEntry;

/*
 * A numeric EXPR_CONST has its Value's i, length and form in number, length and detail. A table or
 * a recipe begins at a multiple of 8 in the constants.
 */

/* Operands come earlier in the array than their operator, and may be shared. */
typedef struct ExprNode
{
	uint8_t op;	  /* ExprOp */
	uint8_t type; /* ValueType of the result */
	uint16_t detail;
	int32_t args[3]; /* NO_NODE past the last */
	int64_t number;
	uint32_t length; /* of a string constant, or of a table */
	uint32_t padding;
} ExprNode;

/* All but the counts are NULL for a group with no value. FILTER is an EXPR_IF in the argument. */
typedef enum AggregateKind
{
	AGGREGATE_COUNT_ROWS, /* no argument */
	AGGREGATE_COUNT,

	/*
	 * Of integers, in 128 bits. Of floats, in a double that starts at -0. Of numerics, with the
	 * largest scale in its group; its PART_VALUE is a row error if it does not fit.
	 */
	AGGREGATE_SUM,
	AGGREGATE_MIN, /* of any type */
	AGGREGATE_MAX,
	AGGREGATE_DEVIATIONS, /* of floats: the sum of squared distances from the mean; NaN unless all
							 are finite */
	AGGREGATE_KIND_COUNT
} AggregateKind;

typedef enum AggregatePart
{
	PART_VALUE,	   /* an integer sum is a VALUE_NUMERIC, or a VALUE_INT that must fit, by the node's
					  type */
	PART_SUM_HIGH, /* an integer sum is high * 2^64 + (uint64_t) low */
	PART_SUM_LOW,
	PART_SUM_CARRY, /* an integer or numeric sum of any length is a mantissa of carry * 10^28... */
	PART_SUM_REST,	/* ...plus this numeric, whose scale it has; the carry is 0 if the sum fits */
	N_AGGREGATE_PARTS
} AggregatePart;

typedef struct QueryAggregate
{
	uint16_t kind;	  /* AggregateKind */
	uint8_t distinct; /* of a count or a sum: equal values count once */
	uint8_t padded;	  /* of a minimum or maximum of strings: trailing spaces do not count */
	int32_t arg;

	/*
	 * For a sum or deviations of floats: a finite input of greater magnitude is a row error. Choose
	 * it so that PostgreSQL could not overflow on 2^32 smaller ones, in any order.
	 */
	double float_limit;
} QueryAggregate;

typedef struct QuerySortKey
{
	int32_t node;
	uint8_t descending;
	uint8_t nulls_first;
	uint16_t padding;
} QuerySortKey;

/*
 * As a lateral unnest() WITH ORDINALITY. Each row that passes the filter becomes as many rows as
 * its longest list has elements. They have the columns so far, then one for each list, NULL past
 * its end, and then a VALUE_INT that counts them from 1. EXPR_COLUMN numbers run on accordingly.
 */
typedef struct QueryExpansion
{
	int32_t filter; /* or NO_NODE */
	uint32_t outer; /* as LEFT JOIN: a row with no elements stays, with NULL in the new columns */
	uint32_t n_lists;
	int32_t lists[EXPANSION_MAX_LISTS]; /* EXPR_PROTOBUF_LIST nodes */
	uint32_t padding;
} QueryExpansion;

/*
 * Followed by these arrays, each padded to a multiple of 8 bytes:
 *
 *	ExprNode nodes[n_nodes]
 *	int32_t keys[n_keys]
 *	QueryAggregate aggregates[n_aggregates]
 *	QuerySortKey sort_keys[n_sort_keys]
 *	int32_t outputs[n_outputs]
 *	QueryExpansion expansions[n_expansions]
 *	uint8_t constants[constant_bytes]
 */
typedef struct QueryHeader
{
	uint64_t limit;			  /* rows, counted before any OFFSET; or NO_LIMIT */
	uint64_t expected_groups; /* the planner's guess, or 0; affects speed alone */
	int32_t filter;			  /* or NO_NODE */
	int32_t having;			  /* or NO_NODE */
	uint32_t grouped;		  /* with no keys there is exactly one group, even of no rows */
	uint32_t timed;			  /* measure RowsReply.kernel_ms */
	uint32_t n_nodes;
	uint32_t n_keys;
	uint32_t n_aggregates;
	uint32_t n_sort_keys;
	uint32_t n_outputs;
	uint32_t constant_bytes;
	uint32_t n_expansions;
	uint32_t padding;
} QueryHeader;

#endif /* CORE_QUERY_H */
