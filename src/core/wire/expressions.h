/*
 * expressions.h
 *	  The expressions that the engine evaluates: one row for each form and each function.
 *
 * They mean what they mean in PostgreSQL: NaN equals itself and is the largest float, and operands
 * are evaluated in order and only as far as needed. Strings compare by their bytes. Where
 * PostgreSQL would raise an error, or the engine cannot be sure, there is a row error.
 *
 * The translator, the checker, the compiler, the evaluator and the costs all read these rows.
 */
#ifndef CORE_WIRE_EXPRESSIONS_H
#define CORE_WIRE_EXPRESSIONS_H

#include "core/base/value.h"

#define EXPR_MAX_OPERANDS 3
#define NO_NODE (-1)

/* Bits of a row's flags. */
#define EXPR_MAY_FAIL 1
#define EXPR_MAY_GIVE_NULL 2 /* for operands that are not NULL */
#define EXPR_IS_LIGHT 4		 /* it needs so few registers that the light evaluator has it */
#define EXPR_HAS_STRIPS 8	 /* core/eval/strip.h has it, for some operands */
#define EXPR_BRANCHES 16	 /* it may skip its later operands, so none of them waits */
#define EXPR_COMPARES 32
#define EXPR_ORDERS 64 /* it is a comparison that needs more than equality */
#define EXPR_COMPUTES \
	128 /* detail is the width in bytes of the SQL result, which decides overflow */

/* What the planner charges for a row. Any expression of strings costs at least COST_STRING. */
typedef enum CostClass
{
	COST_NOTHING,
	COST_COLUMN,
	COST_SIMPLE, /* one instruction, for integers */
	COST_NUMBER,
	COST_STRING,
	COST_REWRITE, /* so much that a dictionary's entries are the better place for it */
	COST_MESSAGE
} CostClass;

/*
 * A row is X(name, operands, result, flags, arena bytes, cost class).
 *
 * Operands and the result are letters: i for an integer or a boolean, f for a float, n for a
 * numeric, and s for a string. Every a is the same type, and ? is any.
 * A capital must be an EXPR_CONST or EXPR_NULL. A result of b is an integer that is 0 or 1.
 *
 * The arena bytes are a guess, for each row. They must not be 0 if it can take any.
 */
/* clang-format off */
#define EQUALITY_FLAGS (EXPR_COMPARES | EXPR_HAS_STRIPS)
#define ORDER_FLAGS (EQUALITY_FLAGS | EXPR_ORDERS)
#define BRANCH_FLAGS (EXPR_BRANCHES | EXPR_HAS_STRIPS)
#define ARITHMETIC_FLAGS (EXPR_COMPUTES | EXPR_HAS_STRIPS | EXPR_MAY_FAIL)
#define SEARCH_FLAGS (EXPR_MAY_FAIL | EXPR_MAY_GIVE_NULL)

/* The forms, which the compiler and the evaluators know by name. */
#define FOR_EACH_FORM(X) \
	X(NULL,          "",    '?', EXPR_MAY_GIVE_NULL, 0, COST_NOTHING) \
	/* number is the value, a double's bits, or a string's place in the constants. */ \
	X(CONST,         "",    '?', 0,                0, COST_NOTHING) \
	/* detail is the position of the operator that made the column, and number its own there. */ \
	X(COLUMN,        "",    '?', 0,                0, COST_COLUMN) \
	/* Likewise, but what numbers the string in the dictionary of a scan's column. */ \
	X(CODE,          "",    'i', 0,                0, COST_COLUMN) \
	/* A row error whenever it is evaluated. */ \
	X(FAIL,          "",    '?', EXPR_MAY_FAIL,    0, COST_NOTHING) \
	/* Likewise, but it gives STATUS_TRAPPED unless there is another. number tells traps apart. */ \
	X(TRAP,          "",    '?', EXPR_MAY_FAIL,    0, COST_NOTHING) \
	X(EQ,            "aa",  'b', EQUALITY_FLAGS,   0, COST_SIMPLE) \
	X(NE,            "aa",  'b', EQUALITY_FLAGS,   0, COST_SIMPLE) \
	X(LT,            "aa",  'b', ORDER_FLAGS,      0, COST_SIMPLE) \
	X(LE,            "aa",  'b', ORDER_FLAGS,      0, COST_SIMPLE) \
	X(GT,            "aa",  'b', ORDER_FLAGS,      0, COST_SIMPLE) \
	X(GE,            "aa",  'b', ORDER_FLAGS,      0, COST_SIMPLE) \
	X(NOT_DISTINCT,  "aa",  'b', 0,                0, COST_SIMPLE) \
	X(IS_NULL,       "a",   'b', EXPR_HAS_STRIPS,  0, COST_SIMPLE) \
	X(NOT,           "i",   'b', EXPR_HAS_STRIPS,  0, COST_SIMPLE) \
	X(AND,           "ii",  'i', BRANCH_FLAGS,     0, COST_SIMPLE) \
	X(OR,            "ii",  'i', BRANCH_FLAGS,     0, COST_SIMPLE) \
	/* The second operand if the first is true, else the third. */ \
	X(IF,            "iaa", 'a', BRANCH_FLAGS,     0, COST_SIMPLE) \
	X(COALESCE,      "aa",  'a', BRANCH_FLAGS,     0, COST_SIMPLE) \
	/* Numerics get PostgreSQL's display scale and rounding, division included. */ \
	X(ADD,           "aa",  'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	X(SUBTRACT,      "aa",  'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	X(MULTIPLY,      "aa",  'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	X(DIVIDE,        "aa",  'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	X(MODULO,        "aa",  'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	X(NEGATE,        "a",   'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	X(ABS,           "a",   'a', ARITHMETIC_FLAGS, 0, COST_SIMPLE) \
	/* \
	 * Between integers and floats of any width; from integers to numerics; from numerics to \
	 * integers and floats; from integers to their digits. A numeric of over 37 places to a float, \
	 * and a part of an integer's digits, are row errors. \
	 */ \
	X(CAST,          "?",   '?', ARITHMETIC_FLAGS, 0, COST_NUMBER)

/*
 * The functions, which give NULL if an operand is NULL. EXPR_X has the body call_X in
 * core/eval/functions.h. Where a string's characters matter, detail is 1 if they are UTF-8.
 */
#define FOR_EACH_FUNCTION(X) \
	/* To the scale that is the second operand. detail is a Rounding. */ \
	X(ROUND,         "nI",  'n', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	X(SQRT,          "f",   'f', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	/* The square root, rounded to its operand's scale. */ \
	X(DECIMAL_ROOT,  "n",   'n', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	X(DECIMAL_SQRT,  "n",   'n', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	X(POWER,         "ff",  'f', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	/* detail is the count of significant digits. */ \
	X(FLOAT_DIGITS,  "f",   'n', EXPR_MAY_FAIL,      0,   COST_STRING) \
	/* detail is a NumberSyntax, and for the last a TimePart: see core/parse/parse.h. */ \
	X(PARSE_NUMBER,  "s",   'n', EXPR_MAY_FAIL,      0,   COST_REWRITE) \
	X(PARSE_BOOLEAN, "s",   'b', EXPR_MAY_FAIL,      0,   COST_REWRITE) \
	X(PARSE_TIME,    "s",   'i', SEARCH_FLAGS,       0,   COST_REWRITE) \
	X(LIKE,          "sS",  'b', EXPR_IS_LIGHT,      0,   COST_STRING) \
	X(REVERSE,       "s",   's', EXPR_IS_LIGHT,      0,   COST_STRING) \
	X(LENGTH,        "s",   'i', EXPR_IS_LIGHT,      0,   COST_STRING) \
	/* A string less its first n characters, and those alone. n may be negative or too large. */ \
	X(SKIP,          "si",  's', EXPR_MAY_FAIL,      0,   COST_STRING) \
	X(TAKE,          "si",  's', EXPR_MAY_FAIL,      0,   COST_STRING) \
	X(POSITION,      "ss",  'i', 0,                  0,   COST_STRING) \
	X(STARTS_WITH,   "ss",  'b', 0,                  0,   COST_STRING) \
	/* A string less its trailing spaces, as char(n) compares. */ \
	X(TRIM,          "s",   's', 0,                  0,   COST_STRING) \
	/* number is the field, which is not 0. */ \
	X(SPLIT_PART,    "ss",  's', EXPR_MAY_FAIL,      0,   COST_STRING) \
	X(CONCAT,        "ss",  's', EXPR_MAY_FAIL,      80,  COST_STRING) \
	X(REPLACE,       "sss", 's', EXPR_MAY_FAIL,      80,  COST_REWRITE) \
	/* The second operand is a CaseMap. */ \
	X(CHANGE_CASE,   "sS",  's', EXPR_MAY_FAIL,      8,   COST_REWRITE) \
	/* For these two, number says which ends: see core/scalar/text_ends.h. */ \
	X(STRIP,         "ss",  's', EXPR_MAY_FAIL,      0,   COST_REWRITE) \
	X(PAD,           "sis", 's', EXPR_MAY_FAIL,      48,  COST_REWRITE) \
	X(MD5,           "s",   's', EXPR_MAY_FAIL,      32,  COST_REWRITE) \
	/* Of a Regex. number is the group to extract, or whether to replace every match. */ \
	X(MATCHES,       "sS",  'b', EXPR_MAY_FAIL,      0,   COST_REWRITE) \
	X(EXTRACT,       "sS",  's', SEARCH_FLAGS,       0,   COST_REWRITE) \
	X(SUBSTITUTE,    "sSs", 's', EXPR_MAY_FAIL,      80,  COST_REWRITE) \
	X(REVERSE_UTF8,  "s",   's', EXPR_MAY_FAIL,      80,  COST_STRING) \
	/* A list of "number" words of text_key_word(). */ \
	X(SORT_KEY,      "s",   's', EXPR_MAY_FAIL,      80,  COST_STRING) \
	/* \
	 * These two have a table: "length" TableEntry structs at "number" in the constants. The first \
	 * gives the position, from 1, of the first entry equal to its operand, or 0; NULLs match \
	 * nothing. The second gives the entry at a position, from 0; out of range is a row error. \
	 */ \
	X(SEARCH,        "?",   'i', 0,                  0,   COST_NUMBER) \
	X(ELEMENT,       "i",   '?', EXPR_MAY_FAIL | EXPR_IS_LIGHT | EXPR_HAS_STRIPS, 0, COST_NUMBER) \
	/* \
	 * A code's rank, and the string back from that, in the order that is pinned for column "number" \
	 * of source "detail". Ranks need not be consecutive. \
	 */ \
	X(RANK,          "i",   'i', EXPR_MAY_FAIL | EXPR_IS_LIGHT, 0, COST_NUMBER) \
	X(RANKED,        "i",   's', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	/* The second operand is a recipe of core/datetime/datetime.h. */ \
	X(DATETIME,      "iS",  '?', EXPR_MAY_FAIL | EXPR_MAY_GIVE_NULL, 0, COST_NUMBER) \
	X(MAKE_DATE,     "iii", 'i', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	/* To a finite timestamp. */ \
	X(ADD_MONTHS,    "ii",  'i', EXPR_MAY_FAIL,      0,   COST_NUMBER) \
	/* Of months, days and microseconds; and the one of those that is the IntervalField in detail. */ \
	X(INTERVAL,      "iii", 's', EXPR_MAY_FAIL,      16,  COST_STRING) \
	X(INTERVAL_FIELD, "s",  'i', EXPR_MAY_FAIL | EXPR_IS_LIGHT, 0, COST_NUMBER) \
	/* detail is 1 to divide. */ \
	X(SCALE_INTERVAL, "sf", 's', EXPR_MAY_FAIL,      16,  COST_STRING) \
	/* \
	 * Of the lists of core/scalar/list.h. detail is the ValueType of their elements. The first makes \
	 * a list of one, and the second fails on a raw list, which must not be compared. \
	 */ \
	X(LIST_OF,       "?",   's', EXPR_MAY_FAIL,      32,  COST_STRING) \
	X(LIST_CHECK,    "s",   's', EXPR_MAY_FAIL | EXPR_IS_LIGHT, 0, COST_NUMBER) \
	X(LIST_LENGTH,   "s",   'i', EXPR_MAY_FAIL,      0,   COST_STRING) \
	X(SUBSCRIPT,     "si",  '?', SEARCH_FLAGS,       1,   COST_STRING) \
	X(LIST_CONTAINS, "s?",  'b', SEARCH_FLAGS,       0,   COST_STRING) \
	/* As @>, or if number is 1 as &&. */ \
	X(LIST_COVERS,   "ss",  'b', EXPR_MAY_FAIL,      0,   COST_STRING) \
	X(LIST_ELEMENTS, "s",   's', EXPR_MAY_FAIL,      64,  COST_MESSAGE) \
	/* A jsonb document and a path of core/json/jsonb.h. detail is a JsonUse, or a JsonTest. */ \
	X(JSON_GET,      "sS",  '?', SEARCH_FLAGS,       8,   COST_MESSAGE) \
	X(JSON_TEST,     "sSs", 'b', SEARCH_FLAGS,       0,   COST_MESSAGE) \
	X(JSON_ELEMENTS, "sS",  's', SEARCH_FLAGS,       96,  COST_MESSAGE) \
	/* \
	 * A message and a pbpath's bytes. detail is a PbGetter, and number is as pb_options() gives \
	 * it. Only maps and messages in pieces need the arena. \
	 */ \
	X(PROTOBUF,      "sS",  '?', SEARCH_FLAGS,       1,   COST_MESSAGE) \
	X(PROTOBUF_LIST, "sS",  's', SEARCH_FLAGS,       160, COST_MESSAGE) \
	/* A frame and the text of a message index. detail is as pb_unframe_mode() gives it. */ \
	X(UNFRAME,       "sS",  '?', SEARCH_FLAGS,       1,   COST_MESSAGE)
/* clang-format on */

#define FOR_EACH_EXPR(X) FOR_EACH_FORM(X) FOR_EACH_FUNCTION(X)

#define EXPR_NAME(name, ...) EXPR_##name,
typedef enum ExprOp
{
	FOR_EACH_EXPR(EXPR_NAME) EXPR_OP_COUNT
} ExprOp;
#undef EXPR_NAME

#define EXPR_OPERANDS_FIT(name, operands, ...) \
	static_assert(sizeof(operands) - 1 <= EXPR_MAX_OPERANDS, #name " has too many operands");
FOR_EACH_EXPR(EXPR_OPERANDS_FIT)
#undef EXPR_OPERANDS_FIT

#define EXPR_BUILDER_MAY_FAIL(name, operands, result, flags, arena_bytes, ...) \
	static_assert((arena_bytes) == 0 || ((flags) &EXPR_MAY_FAIL), #name " may find the arena full");
FOR_EACH_EXPR(EXPR_BUILDER_MAY_FAIL)
#undef EXPR_BUILDER_MAY_FAIL

#ifndef __CUDACC__
typedef struct ExprInfo
{
	char operands[EXPR_MAX_OPERANDS + 1];
	char result;
	uint8_t flags;
	uint8_t arena_bytes;
	uint8_t cost; /* CostClass */
} ExprInfo;

static inline const ExprInfo *
expr_info(ExprOp op)
{
#define EXPR_ROW(name, ...) {__VA_ARGS__},
	static const ExprInfo rows[EXPR_OP_COUNT] = {FOR_EACH_EXPR(EXPR_ROW)};
#undef EXPR_ROW

	return &rows[op];
}

static inline bool
expr_has(ExprOp op, int flag)
{
	return (expr_info(op)->flags & flag) != 0;
}

/* These can be unnested. As an operand, each gives a list. */
static inline bool
expr_gives_elements(ExprOp op)
{
	return op == EXPR_PROTOBUF_LIST || op == EXPR_LIST_ELEMENTS || op == EXPR_JSON_ELEMENTS;
}
#endif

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
 * Operands come earlier in a query's array than their node, and may be shared. A numeric EXPR_CONST
 * has its Value's i, length and form in number, length and detail. A table or a recipe begins at a
 * multiple of 8 in the constants.
 */
typedef struct ExprNode
{
	uint8_t op;	  /* ExprOp */
	uint8_t type; /* ValueType of the result */
	uint16_t detail;
	int32_t args[EXPR_MAX_OPERANDS]; /* NO_NODE past the last */
	int64_t number;
	uint32_t length; /* of a string constant, or of a table */
	uint32_t padding;
} ExprNode;

#endif /* CORE_WIRE_EXPRESSIONS_H */
