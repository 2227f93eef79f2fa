/*
 * arrays.h
 *	  Translating the arrays that protobuf getters return, and what is done with them.
 *
 * To the engine such an array is a string of core/scalar/list.h. The bigint[] of gpu.sort_key is
 * another kind of string, so it is the expression that tells a list, and not its type.
 */
#ifndef TRANSLATE_PROTOBUF_ARRAYS_H
#define TRANSLATE_PROTOBUF_ARRAYS_H

#include "translate/translate.h"

extern bool is_list(Expr *expr);
extern bool contains_array_getter(Node *node, void *context);

/* Translates or refuses a list, or an operation on one. For anything else, returns false. */
extern bool translate_arrays(Translator *translator, Expr *expr, int *node);

/* The EXPR_PROTOBUF_LIST of an array getter. "use" names what cannot take another array. */
extern int translate_array_getter(Translator *translator, Expr *expr, const char *use);

#endif /* TRANSLATE_PROTOBUF_ARRAYS_H */
