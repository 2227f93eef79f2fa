/*
 * calls.h
 *	  The parts of translate_expr() that deal with constants and calls.
 */
#ifndef TRANSLATE_CALLS_H
#define TRANSLATE_CALLS_H

#include "translate/translate.h"

extern int translate_constant(Translator *translator, Expr *expr);

/* A function, an operator, IS DISTINCT FROM or NULLIF. opno is invalid for a function. */
extern int translate_call(Translator *translator, Expr *call, Oid funcid, Oid opno, List *args);

/* Applies a function that is one operation. For a comparison, see emit_comparable(). */
extern int apply_function(Translator *translator, const GateFunction *function, Oid result_type,
						  int left, int right, int third);

/* The value is NULL unless it is known. "what" names the operand, should it not be constant. */
extern ConstantState constant_value(Translator *translator, Expr *expr, const char *what,
									NullableDatum *value);

/*
 * For a strict call with an argument that must be constant. Returns true with its value, or else
 * false with the node for the whole call, of the given type, in place of *operand.
 */
extern bool constant_argument(Translator *translator, Expr *expr, const char *what, ValueType type,
							  int *operand, Datum *value);

extern int refuse_cast(Translator *translator, Oid source, Oid target);

/* The detail of an operator that steps through characters. */
extern int character_detail(const GateFunction *function);

/* CallTranslators, in getters.c, numbers.c and strings.c. */
extern int translate_getter(Translator *translator, const GateFunction *function, int message,
							List *args);
extern int translate_unframe(Translator *translator, const GateFunction *function, int message,
							 List *args);
extern int translate_round(Translator *translator, const GateFunction *function, int number,
						   List *args);
extern int translate_numeric_typmod(Translator *translator, const GateFunction *function,
									int number, List *args);
extern int translate_length(Translator *translator, const GateFunction *function, int string,
							List *args);
extern int translate_substring(Translator *translator, const GateFunction *function, int string,
							   List *args);
extern int translate_left(Translator *translator, const GateFunction *function, int string,
						  List *args);
extern int translate_right(Translator *translator, const GateFunction *function, int string,
						   List *args);
extern int translate_split_part(Translator *translator, const GateFunction *function, int string,
								List *args);
extern int translate_varchar_typmod(Translator *translator, const GateFunction *function,
									int string, List *args);

/* numbers.c: refuses a numeric operation that would fail on nearly every row for lack of digits. */
extern void check_digits(Translator *translator, int node);

/* key_words.c: gpu.sort_key, and a constant bigint[]. */
extern int translate_key_words(Translator *translator, const GateFunction *function, int string,
							   List *args);
extern int emit_key_words(Translator *translator, NullableDatum value);

/* strings.c */
extern int translate_printing(Translator *translator, CoerceViaIO *cast);

#endif /* TRANSLATE_CALLS_H */
