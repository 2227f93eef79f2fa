/*
 * words.h
 *	  The 64-bit words that make up a group's running state, and the aggregates that use them.
 *
 * Every word merges in one atomic operation, in any order. A word of numbers is one row below: its
 * merge, and the transform that turns a value's bits into the term to merge. Each loop over rows,
 * on either back end, is generated from those rows.
 */
#ifndef CORE_KERNELS_WORDS_H
#define CORE_KERNELS_WORDS_H

#include "core/base/atomic.h"
#include "core/scalar/compare.h"

typedef enum Merge
{
	MERGE_ADD,
	MERGE_ADD_FLOAT,
	MERGE_OR,
	MERGE_MAX,	 /* unsigned */
	MERGE_LEAST, /* 1 + the id of the row with the least string or numeric, or 0 */
	MERGE_GREATEST
} Merge;

/* Bits of a word's flags. */
#define WORD_IS_NARROW 1	 /* cuda/spill.cuh can keep it */
#define WORD_IS_OFTEN_IDLE 2 /* most terms change nothing, so an atomic is worth a test */

/* clang-format off */
/* X(name, merge, flags, transform of "value", an integer or a float as "type" says) */
#define FOR_EACH_NUMBER_WORD(X) \
	X(SUM,       MERGE_ADD,       WORD_IS_NARROW,     (uint64_t) value.i) \
	X(SUM_LOW,   MERGE_ADD,       0,                  (uint32_t) value.i) \
	X(SUM_HIGH,  MERGE_ADD,       WORD_IS_OFTEN_IDLE, (uint64_t) (value.i >> 32)) \
	X(SUM_FLOAT, MERGE_ADD_FLOAT, WORD_IS_NARROW,     (uint64_t) value.i) \
	X(ONES,      MERGE_OR,        0,                  (uint64_t) value.i) \
	X(ZEROS,     MERGE_OR,        0,                  ~(uint64_t) value.i) \
	X(MIN,       MERGE_MAX,       0,                  ~number_rank(value, type)) \
	X(MAX,       MERGE_MAX,       0,                  number_rank(value, type))

/*
 * X(name, merge, flags, unused). core/kernels/accumulate.h updates each of these in a way of its
 * own.
 */
#define FOR_EACH_OTHER_WORD(X) \
	X(NULLS,    MERGE_ADD,       WORD_IS_NARROW, 0) \
	X(SUM_TOP,  MERGE_ADD,       0, 0) /* a numeric's third 32 bits, above SUM_LOW and SUM_HIGH */ \
	X(SUM_FORM, MERGE_MAX,       0, 0) /* the largest scale, or DECIMAL_NAN, which is larger */ \
	X(LEAST,    MERGE_LEAST,     0, 0) \
	X(GREATEST, MERGE_GREATEST,  0, 0) \
	X(DRIFT,    MERGE_ADD_FLOAT, WORD_IS_NARROW, 0) /* second pass: distances from the mean */ \
	X(SQUARES,  MERGE_ADD_FLOAT, WORD_IS_NARROW, 0) /* their squares */ \
	X(PRODUCTS, MERGE_ADD_FLOAT, WORD_IS_NARROW, 0) /* and their products with a partner's */
/* clang-format on */

#define FOR_EACH_WORD(X) FOR_EACH_NUMBER_WORD(X) FOR_EACH_OTHER_WORD(X)

#define WORD_NAME(name, ...) WORD_##name,
typedef enum WordKind
{
	FOR_EACH_WORD(WORD_NAME) WORD_KIND_COUNT
} WordKind;
#undef WORD_NAME

/* The kind is a constant in every loop over rows, so these three leave no switch there. */
CORE_FN Merge
word_kind_merge(WordKind kind)
{
#define WORD_MERGE(name, merge, ...) kind == WORD_##name ? (merge):
	return FOR_EACH_WORD(WORD_MERGE) MERGE_ADD;
#undef WORD_MERGE
}

CORE_FN uint32_t
word_kind_flags(WordKind kind)
{
#define WORD_FLAGS(name, merge, flags, ...) kind == WORD_##name ? (flags):
	return FOR_EACH_WORD(WORD_FLAGS) 0;
#undef WORD_FLAGS
}

CORE_FN uint64_t
word_kind_term(WordKind kind, Value value, ValueType type)
{
#define WORD_TERM(name, merge, flags, transform) kind == WORD_##name ? (transform):
	return FOR_EACH_NUMBER_WORD(WORD_TERM) 0;
#undef WORD_TERM
}

CORE_FN uint64_t
merge_identity(Merge merge)
{
	return merge == MERGE_ADD_FLOAT ? SIGN_BIT : 0;
}

/* For every merge but those of rows' ids. */
CORE_FN void
merge_number(uint64_t *into, Merge merge, uint64_t term, Scope scope)
{
	if (merge == MERGE_ADD)
		atomic_add(into, term, scope);
	else if (merge == MERGE_ADD_FLOAT)
		atomic_add_float(into, bits_to_double(term), scope);
	else if (merge == MERGE_OR)
		atomic_or(into, term);
	else
		atomic_max(into, term, scope);
}

/* The same, of a word that nobody else can touch. */
CORE_FN uint64_t
merged(uint64_t word, Merge merge, uint64_t term)
{
	return merge == MERGE_ADD		  ? word + term
		   : merge == MERGE_ADD_FLOAT ? double_to_bits(bits_to_double(word) + bits_to_double(term))
		   : merge == MERGE_OR		  ? word | term
									  : CORE_MAX(word, term);
}

/* Whether a term is so large that a sum of such floats might overflow. */
CORE_FN bool
passes_limit(double term, double limit)
{
	return fabs(term) > limit && !isinf(term);
}

/* In the sign bit: whether adding the term to a signed 32-bit sum wraps it. */
CORE_FN uint32_t
sum_wraps(uint32_t before, uint32_t term)
{
	return (before ^ (before + term)) & (term ^ (before + term));
}

/* What the sum lost by that. */
CORE_FN uint64_t
sum_carry(uint32_t term)
{
	return (uint64_t) ((int32_t) term < 0 ? -1 : 1) << 32;
}

/* Takes a value that is not NULL into a word of numbers. */
CORE_FN void
word_update(uint64_t *word, WordKind kind, Value value, ValueType type, Scope scope)
{
	uint64_t term = word_kind_term(kind, value, type);
	Merge merge = word_kind_merge(kind);

	if (!(word_kind_flags(kind) & WORD_IS_OFTEN_IDLE) || !scope_is_atomic(scope) ||
		term != merge_identity(merge))
		merge_number(word, merge, term, scope);
}

#endif /* CORE_KERNELS_WORDS_H */
