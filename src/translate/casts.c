/*
 * casts.c
 *	  Translating the casts that call no function: those that change no bits, and those by way of
 *	  text.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "core/parse/parse.h"
#include "translate/calls.h"
#include "translate/comparisons.h"
#include "translate/datetime/datetime.h"
#include "translate/emit.h"
#include "translate/json.h"

/* A user may have declared one between any two types of a size. */
int
translate_relabel(Translator *translator, RelabelType *cast)
{
	int node = translate_expr(translator, cast->arg);
	Oid source = exprType((Node *) cast->arg);
	ValueType type = emitted_type(translator, cast->resulttype);

	if (!translator_failed(translator) &&
		(type != cached_type(source)->value_type ||
		 cached_type(cast->resulttype)->conversion != cached_type(source)->conversion ||
		 cached_type(cast->resulttype)->element != cached_type(source)->element))
		return refuse_cast(translator, source, cast->resulttype);
	return translator_failed(translator) ? NO_NODE : node;
}

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* A literal among the arguments of concat has no type. */
int
translate_printed(Translator *translator, Expr *expr)
{
	Oid type = base_type(exprType((Node *) expr));

	if (type == UNKNOWNOID && IsA(expr, Const))
	{
		const char *literal = DatumGetCString(((Const *) expr)->constvalue);

		return is_null_constant(expr) ? emit_null(translator, VALUE_STRING)
									  : emit_string(translator, literal, strlen(literal));
	}
	if (!type_is_text(type) && !is_integer(type) && !type_is_enum(type))
		return refuse_cast(translator, exprType((Node *) expr), TEXTOID);

	int value = translate_expr(translator, expr);

	if (type_is_enum(type))
		return emit_enum_label(translator, type, emit_enum_rank(translator, type, value));
	return emit_cast(translator, VALUE_STRING, value);
}

static int
translate_number(Translator *translator, Expr *string, Oid type)
{
	int number = NO_NODE;

	if (is_integer(type) || !translate_json_number(translator, string, &number))
		number = emit_unary(translator, EXPR_PARSE_NUMBER, VALUE_NUMERIC,
							is_integer(type)	 ? SYNTAX_INTEGER
							: type == NUMERICOID ? SYNTAX_NUMERIC
												 : SYNTAX_FLOAT,
							translate_expr(translator, string));
	if (type == NUMERICOID)
		return number;
	return emit_unary(translator, EXPR_CAST, emitted_type(translator, type), get_typlen(type),
					  number);
}

static int
emit_time_part(Translator *translator, TimePart part, int string)
{
	return emit_unary(translator, EXPR_PARSE_TIME, VALUE_INT, part, string);
}

/* Without an offset, it is in the session's zone. */
static int
emit_instant(Translator *translator, int string)
{
	int local = emit_time_part(translator, PARSED_LOCAL, string);
	int offset = emit_time_part(translator, PARSED_OFFSET, string);

	return emit_binary(translator, EXPR_COALESCE, VALUE_INT, 0,
					   emit_arithmetic(translator, EXPR_SUBTRACT, local, offset),
					   emit_datetime_cast(translator, TIMESTAMPOID, TIMESTAMPTZOID, local));
}

int
translate_through_text(Translator *translator, CoerceViaIO *cast)
{
	Oid source = exprType((Node *) cast->arg);
	Oid type = cast->resulttype;

	if (type == TEXTOID || type == VARCHAROID)
		return translate_printed(translator, cast->arg);
	switch (type_is_text(source) ? type : InvalidOid)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return translate_number(translator, cast->arg, type);
		case BOOLOID:
			return emit_unary(translator, EXPR_PARSE_BOOLEAN, VALUE_INT, 0,
							  translate_expr(translator, cast->arg));
		case DATEOID:
			return emit_time_part(translator, PARSED_DATE, translate_expr(translator, cast->arg));
		case TIMEOID:
			return emit_time_part(translator, PARSED_TIME, translate_expr(translator, cast->arg));
		case TIMESTAMPOID:
			return emit_time_part(translator, PARSED_LOCAL, translate_expr(translator, cast->arg));
		case TIMESTAMPTZOID:
			return emit_instant(translator, translate_expr(translator, cast->arg));
		default:
			return refuse_cast(translator, source, type);
	}
}
