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

extern int translate_operand(Translator *translator, const SqlCall *call, int position);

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

/* The pattern is a constant. */
extern int emit_like(Translator *translator, const GateFunction *function, int string, int pattern);

/* numbers.c: refuses a numeric operation that would fail on nearly every row for lack of digits. */
extern void check_digits(Translator *translator, int node);

/* numbers.c: a float's greatest integer that is not above it. */
extern int emit_floor(Translator *translator, int number);

/* strings.c: the string, with an integer's digits written out so that they can be cut. */
extern int with_bytes(Translator *translator, int string);

/* casts.c */
extern int translate_relabel(Translator *translator, RelabelType *cast);
extern int translate_through_text(Translator *translator, CoerceViaIO *cast);

/* casts.c: what the type's output function gives. */
extern int translate_printed(Translator *translator, Expr *expr);

/* The CallTranslators, by their files. */
#define CALL_TRANSLATOR(name) \
	extern int translate_##name(Translator *translator, const SqlCall *call)

/* calls.c */
CALL_TRANSLATOR(like);

/* numbers.c */
CALL_TRANSLATOR(round);
CALL_TRANSLATOR(numeric_typmod);
CALL_TRANSLATOR(float_digits);
CALL_TRANSLATOR(power);

/* buckets.c */
CALL_TRANSLATOR(width_bucket);

/* protobuf/getters.c */
CALL_TRANSLATOR(getter);
CALL_TRANSLATOR(unframe);

/* strings/strings.c */
CALL_TRANSLATOR(length);
CALL_TRANSLATOR(substring);
CALL_TRANSLATOR(left);
CALL_TRANSLATOR(right);
CALL_TRANSLATOR(split_part);
CALL_TRANSLATOR(varchar_typmod);
CALL_TRANSLATOR(strip);

/* strings/building.c */
CALL_TRANSLATOR(concat);
CALL_TRANSLATOR(pad);
CALL_TRANSLATOR(key_words);

/* strings/case.c */
CALL_TRANSLATOR(case_change);
CALL_TRANSLATOR(ilike);

/* regex/regex_calls.c */
CALL_TRANSLATOR(regex_test);
CALL_TRANSLATOR(regex_extract);
CALL_TRANSLATOR(regex_replace);

#endif /* TRANSLATE_CALLS_H */
