/*
 * items.c
 *	  Arrays that a query builds, which are strings of core/scalar/items.h to the engine.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "translate/emit.h"
#include "translate/items.h"

Expr *
make_item(Expr *element, Oid array_type)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->array_typeid = array_type;
	array->element_typeid = exprType((Node *) element);
	array->elements = list_make1(element);
	array->location = -1;
	return (Expr *) makeRelabelType((Expr *) array, BYTEAOID, -1, InvalidOid, COERCE_EXPLICIT_CAST);
}

Expr *
make_array_of_items(Expr *items, Oid array_type, Oid collation)
{
	CoerceViaIO *cast = makeNode(CoerceViaIO);

	cast->arg = items;
	cast->resulttype = array_type;
	cast->resultcollid = collation;
	cast->coerceformat = COERCE_EXPLICIT_CAST;
	cast->location = -1;
	return (Expr *) cast;
}

Expr *
items_of(const Expr *expr)
{
	const CoerceViaIO *cast = (const CoerceViaIO *) expr;

	return IsA(expr, CoerceViaIO) && exprType((Node *) cast->arg) == BYTEAOID &&
				   type_is_array(cast->resulttype)
			   ? cast->arg
			   : NULL;
}

bool
is_item(const Expr *expr)
{
	const RelabelType *cast = (const RelabelType *) expr;

	return IsA(expr, RelabelType) && cast->resulttype == BYTEAOID && IsA(cast->arg, ArrayExpr);
}

int
translate_item(Translator *translator, const Expr *expr)
{
	int value = translate_expr(
		translator, linitial(((ArrayExpr *) ((const RelabelType *) expr)->arg)->elements));
	int item = emit_unary(translator, EXPR_ITEM, VALUE_STRING,
						  emitted_node_type(translator, value) == VALUE_STRING, value);
	Value null = value_null();

	return emit_binary(translator, EXPR_COALESCE, VALUE_STRING, 0, item,
					   emit_string(translator, (const char *) &null, sizeof(null)));
}
