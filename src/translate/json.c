/*
 * json.c
 *	  Translating the operators and functions of jsonb.
 *
 * A chain of operators becomes one path, so that the engine copies nothing on the way.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "translate/emit.h"
#include "translate/json.h"

/* A value within a document. */
typedef struct Place
{
	int document;
	StringInfoData path; /* of JsonSteps */
} Place;

static void
add_step(Place *place, uint32 enters, int32 index, const char *key)
{
	JsonStep step = {.enters = enters, .index = index, .key_length = strlen(key)};

	appendBinaryStringInfo(&place->path, (const char *) &step, sizeof(step));
	appendStringInfoString(&place->path, key);
	appendStringInfoSpaces(&place->path,
						   (int) (json_step_bytes(&step) - sizeof(step) - step.key_length));
}

/* An element of a path is a key, and also an index if it is a number. */
static void
add_path_element(Place *place, const char *key)
{
	char *end;

	errno = 0;

	int index = strtoint(key, &end, 10);
	bool is_index = end != key && *end == '\0' && errno == 0;

	add_step(place, ENTERS_OBJECT | (is_index ? ENTERS_ARRAY : 0), is_index ? index : 0, key);
}

static void
add_path(Translator *translator, Place *place, ArrayType *path)
{
	ArrayIterator elements = array_create_iterator(path, 0, NULL);
	NullableDatum element;

	if (array_contains_nulls(path))
		place->document =
			emit_after(translator, place->document, emit_null(translator, VALUE_STRING));
	else
		while (array_iterate(elements, &element.value, &element.isnull))
			add_path_element(place, TextDatumGetCString(element.value));
}

/* By the type of the operator's right operand, or of a subscript. */
static void
add_operand(Translator *translator, Place *place, Expr *operand, bool is_subscript)
{
	Oid type = base_type(exprType((Node *) operand));
	Datum value;

	if (!constant_argument(translator, operand, "a key of jsonb", VALUE_STRING, &place->document,
						   &value))
		return;
	if (is_subscript)
		add_path_element(place, type == INT4OID ? psprintf("%d", DatumGetInt32(value))
												: TextDatumGetCString(value));
	else if (type == INT4OID)
		add_step(place, ENTERS_ARRAY | ENTERS_SCALAR, DatumGetInt32(value), "");
	else if (type_is_array(type))
		add_path(translator, place, DatumGetArrayTypeP(value));
	else
		add_step(place, ENTERS_OBJECT, 0, TextDatumGetCString(value));
}

/*
 * The arguments, if it is ->, ->>, #> or #>> on a document that differs from row to row; else NIL.
 */
static List *
step_arguments(Expr *expr)
{
	Oid function = IsA(expr, OpExpr)	 ? get_opcode(((OpExpr *) expr)->opno)
				   : IsA(expr, FuncExpr) ? ((FuncExpr *) expr)->funcid
										 : InvalidOid;
	const GateFunction *row = OidIsValid(function) ? supported_function(function) : NULL;

	if (row == NULL || row->translate != translate_json_step || is_scan_constant(expr))
		return NIL;
	return IsA(expr, OpExpr) ? ((OpExpr *) expr)->args : ((FuncExpr *) expr)->args;
}

static Place translate_place(Translator *translator, Expr *expr);

static Place
translate_step(Translator *translator, List *args)
{
	Place place = translate_place(translator, linitial(args));

	add_operand(translator, &place, lsecond(args), false);
	return place;
}

static Place
translate_subscripts(Translator *translator, SubscriptingRef *subscript)
{
	Place place = translate_place(translator, subscript->refexpr);
	Reach reach = translator->reach;
	ListCell *cell;

	if (subscript->refassgnexpr != NULL)
		(void) REFUSE(translator, REWRITE_HINT, "an assignment to jsonb is not supported");
	translator->reach = REACH_SOME_ROWS;
	foreach (cell, subscript->refupperindexpr)
		add_operand(translator, &place, lfirst(cell), true);
	translator->reach = reach;
	return place;
}

static Place
translate_place(Translator *translator, Expr *expr)
{
	List *args = step_arguments(expr);
	Place place;

	check_stack_depth();
	if (args != NIL)
		return translate_step(translator, args);
	if (IsA(expr, SubscriptingRef) && ((SubscriptingRef *) expr)->refcontainertype == JSONBOID &&
		!is_scan_constant(expr))
		return translate_subscripts(translator, (SubscriptingRef *) expr);
	place.document = translate_expr(translator, expr);
	initStringInfo(&place.path);
	return place;
}

static int
emit_at(Translator *translator, ExprOp op, ValueType type, int detail, Place place, int third)
{
	int path = emit_string(translator, place.path.data, place.path.len);

	return emit(translator, (ExprNode){.op = op,
									   .type = type,
									   .detail = detail,
									   .args = {place.document, path, third}});
}

static int
emit_value(Translator *translator, Place place, JsonUse use)
{
	return emit_at(translator, EXPR_JSON_GET, json_use_type(use), use, place, NO_NODE);
}

int
translate_json_step(Translator *translator, const SqlCall *call)
{
	int node;

	if (call->function->builtin == F_JSONB_OBJECT_FIELD_TEXT &&
		translate_map_value(translator, linitial(call->args), lsecond(call->args), &node))
		return node;
	return emit_value(translator, translate_step(translator, call->args),
					  call->type == JSONBOID ? JSON_AS_JSONB : JSON_AS_TEXT);
}

int
translate_json_subscript(Translator *translator, SubscriptingRef *subscript)
{
	return emit_value(translator, translate_subscripts(translator, subscript), JSON_AS_JSONB);
}

/* Above a grouping the text may be a key. A protobuf map is no document to the engine. */
bool
translate_json_number(Translator *translator, Expr *text, int *node)
{
	List *args = translator->grouping == NO_OPERATOR ? step_arguments(text) : NIL;

	if (args == NIL || (IsA(linitial(args), FuncExpr) && step_arguments(linitial(args)) == NIL))
		return false;
	*node = emit_value(translator, translate_step(translator, args), JSON_AS_PARSED);
	return true;
}

int
translate_json_elements(Translator *translator, const FuncExpr *call)
{
	return emit_at(translator, EXPR_JSON_ELEMENTS, VALUE_STRING,
				   call->funcresulttype == JSONBOID ? JSON_AS_JSONB : JSON_AS_TEXT,
				   translate_place(translator, linitial(call->args)), NO_NODE);
}

static int
emit_kind_name(Translator *translator, int kind)
{
	static const char *const names[] = {
		[JSON_STRING] = "string", [JSON_NUMBER] = "number", [JSON_FALSE] = "boolean",
		[JSON_TRUE] = "boolean",  [JSON_NULL] = "null",		[JSON_ARRAY] = "array",
		[JSON_OBJECT] = "object"};
	TableEntry entries[lengthof(names)];

	for (size_t i = 0; i < lengthof(names); i++)
		entries[i] = string_entry(translator, names[i], strlen(names[i]));
	return emit_table(translator, EXPR_ELEMENT, VALUE_STRING, kind, entries, lengthof(names));
}

int
translate_json_use(Translator *translator, const SqlCall *call)
{
	JsonUse use = call->function->detail;
	int value = emit_value(translator, translate_place(translator, linitial(call->args)), use);

	if (use == JSON_AS_KIND)
		return emit_kind_name(translator, value);
	if (use != JSON_AS_NUMERIC || call->type == NUMERICOID)
		return value;
	return emit_unary(translator, EXPR_CAST, emitted_type(translator, call->type),
					  get_typlen(call->type), value);
}

int
translate_json_test(Translator *translator, const SqlCall *call)
{
	Place place = translate_place(translator, linitial(call->args));
	int other = with_bytes(translator, translate_operand(translator, call, 1));
	int node = emit_at(translator, EXPR_JSON_TEST, VALUE_INT, call->function->detail, place, other);

	return call->function->negated ? emit_not(translator, node) : node;
}

int
translate_json_contained(Translator *translator, const SqlCall *call)
{
	int other = translate_operand(translator, call, 0);

	return emit_at(translator, EXPR_JSON_TEST, VALUE_INT, JSON_CONTAINS,
				   translate_place(translator, lsecond(call->args)), other);
}
