/*
 * comparisons.h
 *	  Making the engine compare values as their SQL type does.
 */
#ifndef TRANSLATE_COMPARISONS_H
#define TRANSLATE_COMPARISONS_H

#include "translate/translate.h"

/* A value that the engine finds equal, and if asked ordered, as PostgreSQL finds the given one. */
extern int emit_comparable(Translator *translator, int node, Oid type, bool ordered);

/* An operand for the function: comparable if it compares, and otherwise as it is. */
extern int emit_operand(Translator *translator, const GateFunction *function, int node, Oid type);

/* IN, ANY and ALL. */
extern int translate_list(Translator *translator, ScalarArrayOpExpr *test);

/* GREATEST and LEAST. */
extern int translate_extreme(Translator *translator, MinMaxExpr *extreme);

/* enums.c: a value's place in its type's order, and the value and the label at such a place. */
extern int emit_enum_rank(Translator *translator, Oid type, int value);
extern int emit_enum_value(Translator *translator, Oid type, int rank);
extern int emit_enum_label(Translator *translator, Oid type, int rank);

#endif /* TRANSLATE_COMPARISONS_H */
