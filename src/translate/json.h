/*
 * json.h
 *	  Translating the operators and functions of jsonb.
 */
#ifndef TRANSLATE_JSON_H
#define TRANSLATE_JSON_H

#include "core/json/json_match.h"
#include "core/json/json_values.h"
#include "translate/calls.h"

extern int translate_json_subscript(Translator *translator, SubscriptingRef *subscript);
extern int translate_json_elements(Translator *translator, const FuncExpr *call);

/* If the text is that of a jsonb value, gives the numeric that it would be read as. */
extern bool translate_json_number(Translator *translator, Expr *text, int *node);

/* ->, ->>, #> and #>>. */
CALL_TRANSLATOR(json_step);

/* The detail is a JsonUse. */
CALL_TRANSLATOR(json_use);

/* The detail is a JsonTest. The second has its operands the other way round. */
CALL_TRANSLATOR(json_test);
CALL_TRANSLATOR(json_contained);

/* protobuf/maps.c: if this is a map's gpu.pb_to_jsonb, gives the text of its value for a key. */
extern bool translate_map_value(Translator *translator, Expr *map, Expr *key, int *node);

#endif /* TRANSLATE_JSON_H */
