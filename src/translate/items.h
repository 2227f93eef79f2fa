/*
 * items.h
 *	  Arrays that a query builds, which are strings of core/scalar/items.h to the engine.
 *
 * They are written as casts that SQL lacks: a one-element array relabelled as a bytea is an item,
 * and a bytea that is converted to an array is the array of its items. That can only be an output.
 */
#ifndef TRANSLATE_ITEMS_H
#define TRANSLATE_ITEMS_H

#include "translate/translate.h"

extern Expr *make_item(Expr *element, Oid array_type);
extern Expr *make_array_of_items(Expr *items, Oid array_type, Oid collation);

/* The bytea, or NULL if the expression is no such array. */
extern Expr *items_of(const Expr *expr);

extern bool is_item(const Expr *expr);
extern int translate_item(Translator *translator, const Expr *expr);

#endif /* TRANSLATE_ITEMS_H */
