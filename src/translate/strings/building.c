/*
 * building.c
 *	  Translating the functions that put a string together from parts.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"

#include "functions/strings.h"
#include "translate/calls.h"
#include "translate/emit.h"

static int
emit_joined(Translator *translator, int first, int second)
{
	return emit_binary(translator, EXPR_CONCAT, VALUE_STRING, 0, first, second);
}

/*
 * The detail is 1 if the first argument is a separator. That goes before each part, and the first
 * is cut off.
 */
int
translate_concat(Translator *translator, const SqlCall *call)
{
	int separator = call->function->detail ? translate_operand(translator, call, 0) : NO_NODE;
	int empty = emit_string(translator, "", 0);
	int whole = NO_NODE;
	ListCell *cell;

	for_each_from (cell, call->args, call->function->detail)
	{
		int part = translate_printed(translator, lfirst(cell));

		if (separator != NO_NODE)
			part = emit_joined(translator, separator, part);
		part = emit_binary(translator, EXPR_COALESCE, VALUE_STRING, 0, part, empty);
		whole = whole != NO_NODE ? emit_joined(translator, whole, part) : part;
	}
	if (separator == NO_NODE)
		return whole;
	return emit_binary(translator, EXPR_SKIP, VALUE_STRING, 0, whole,
					   emit_unary(translator, EXPR_LENGTH, VALUE_INT, 0, separator));
}

/* The detail says which end. */
int
translate_pad(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	int count = translate_operand(translator, call, 1);
	int fill = list_length(call->args) > 2 ? translate_operand(translator, call, 2)
										   : emit_string(translator, " ", 1);

	return emit(translator, (ExprNode){.op = EXPR_PAD,
									   .type = VALUE_STRING,
									   .detail = character_detail(call->function),
									   .args = {string, count, fill},
									   .number = call->function->detail});
}

/* gpu.sort_key */
int
translate_key_words(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	Datum n_words;

	if (!constant_argument(translator, lsecond(call->args), "the number of words", VALUE_STRING,
						   &string, &n_words))
		return string;
	if (!key_words_are_valid(DatumGetInt32(n_words)))
		return emit_failure(translator, VALUE_STRING);
	return emit(translator, (ExprNode){.op = EXPR_SORT_KEY,
									   .type = VALUE_STRING,
									   .args = {string, NO_NODE, NO_NODE},
									   .number = DatumGetInt32(n_words)});
}
