/*
 * arrays.h
 *	  Translating what is done with arrays. To the engine each is a string of core/scalar/list.h.
 */
#ifndef TRANSLATE_ARRAYS_H
#define TRANSLATE_ARRAYS_H

#include "translate/calls.h"

extern int translate_array(Translator *translator, ArrayExpr *array);
extern int translate_array_cast(Translator *translator, ArrayCoerceExpr *cast);
extern int translate_subscript(Translator *translator, SubscriptingRef *subscript);

/* = ANY and <> ALL, of an array that differs from row to row. */
extern int translate_membership(Translator *translator, const GateFunction *comparison,
								ScalarArrayOpExpr *test);

/* A row error if the list is raw, and so must not be compared or joined to another. */
extern int emit_plain_list(Translator *translator, int list);

/* Of the set-returning functions that the engine has. The second gives a node of elements. */
extern bool is_unnest_call(const Expr *expr);
extern int translate_unnest(Translator *translator, Expr *expr);

CALL_TRANSLATOR(cardinality);
CALL_TRANSLATOR(array_length);

/* The detail. */
typedef enum Containment
{
	FIRST_CONTAINS,
	SECOND_CONTAINS,
	ARRAYS_OVERLAP
} Containment;

CALL_TRANSLATOR(containment);

#endif /* TRANSLATE_ARRAYS_H */
