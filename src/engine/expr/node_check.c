/*
 * node_check.c
 *	  Checking one node of a query's expressions: its row of core/wire/expressions.h, then its
 *	  settings.
 */
#include <ctype.h>
#include <float.h>

#include "engine/expr/node_check.h"

/* "same" is the type of the earlier letters a, or -1. */
static bool
has_type(const ExprNode *node, char letter, int *same)
{
	if (isupper(letter) && node->op != EXPR_CONST && node->op != EXPR_NULL)
		return false;
	switch (tolower(letter))
	{
		case 'b':
		case 'i':
			return node->type == VALUE_INT;
		case 'f':
			return node->type == VALUE_FLOAT;
		case 'n':
			return node->type == VALUE_NUMERIC;
		case 's':
			return node->type == VALUE_STRING;
		case 'a':
			if (*same < 0)
				*same = node->type;
			return node->type == *same;
		default:
			assert(letter == '?');
			return true;
	}
}

static bool
fits_its_row(const Query *query, uint32_t number)
{
	const ExprNode *node = &query->nodes[number];
	const ExprInfo *row = expr_info(node->op);
	int same = -1;

	for (int i = 0; i < EXPR_MAX_OPERANDS; i++)
	{
		if (row->operands[i] == '\0'
				? node->args[i] != NO_NODE
				: (uint32_t) node->args[i] >= number ||
					  !has_type(&query->nodes[node->args[i]], row->operands[i], &same))
			return false;
	}
	return has_type(node, row->result, &same);
}

static bool
is_width(const ExprNode *node)
{
	if (node->type == VALUE_INT || node->type == VALUE_FLOAT)
		return node->detail == 8 || node->detail == 4 ||
			   (node->detail == 2 && node->type == VALUE_INT);
	return node->type == VALUE_NUMERIC;
}

static bool
is_in_constants(const Query *query, int64_t offset, uint64_t bytes)
{
	return (uint64_t) offset <= query->constant_bytes &&
		   bytes <= query->constant_bytes - (uint64_t) offset;
}

static bool
entry_is_valid(const Query *query, TableEntry entry, ValueType type)
{
	if (entry.state != ENTRY_VALUE)
		return entry.state <= ENTRY_FAILS;
	if (type == VALUE_NUMERIC)
		return entry.detail != DECIMAL_UNFIT && decimal_is_valid(entry_value(entry, type, NULL));
	return type != VALUE_STRING || is_in_constants(query, entry.number, entry.length);
}

static bool
table_is_valid(const Query *query, const ExprNode *node, ValueType type)
{
	if (node->number % 8 != 0 ||
		!is_in_constants(query, node->number, node->length * sizeof(TableEntry)))
		return false;
	for (uint32_t i = 0; i < node->length; i++)
		if (!entry_is_valid(query, node_table(query, node)[i], type))
			return false;
	return true;
}

/* A pattern or path that the engine cannot run is left to PostgreSQL, which knows the error. */
static bool
constant_runs(Work *work, const Query *query, const ExprNode *node)
{
	const ExprNode *constant = &query->nodes[node->args[1]];

	if (constant->op == EXPR_NULL)
		return true;

	const uint8_t *bytes = query->constants + constant->number;
	bool is_aligned = constant->number % 8 == 0;

	switch (node->op)
	{
		case EXPR_LIKE:
			return like_pattern_is_valid(bytes, constant->length) ||
				   work_fail(work, STATUS_UNSUPPORTED, "a LIKE pattern ends in its escape");
		case EXPR_DATETIME:
			return is_aligned &&
				   datetime_recipe_runs(bytes, constant->length, (ValueType) node->type);
		case EXPR_CHANGE_CASE:
			return is_aligned && case_map_runs(bytes, constant->length);
		case EXPR_MATCHES:
		case EXPR_EXTRACT:
		case EXPR_SUBSTITUTE:
			return is_aligned && regex_runs(bytes, constant->length);
		case EXPR_JSON_GET:
		case EXPR_JSON_TEST:
		case EXPR_JSON_ELEMENTS:
			return is_aligned && json_path_runs(bytes, constant->length);
		default:
			return pb_path_runs(bytes, constant->length, (PbGetter) node->detail, node->number,
								node->op == EXPR_PROTOBUF_LIST) ||
				   work_fail(work, STATUS_UNSUPPORTED, "a protobuf path does not suit its getter");
	}
}

/* What a row cannot say. A function whose detail and number are free needs no case. */
static bool
settings_are_valid(Work *work, const Query *query, const ExprNode *node)
{
	ValueType type = (ValueType) node->type;

	switch ((ExprOp) node->op)
	{
		case EXPR_CONST:
			return entry_is_valid(query, constant_entry(node), type);
		case EXPR_TRAP:
			return (uint64_t) node->number < QUERY_MAX_TRAPS;
		case EXPR_MODULO:
			return is_width(node) && type != VALUE_FLOAT;
		case EXPR_CAST:
		{
			ValueType from = node_type(query, node->args[0]);

			if (type == VALUE_STRING)
				return from == VALUE_INT;
			return is_width(node) && from != VALUE_STRING &&
				   (from != VALUE_FLOAT || type != VALUE_NUMERIC);
		}
		case EXPR_ROUND:
			return node->detail < N_ROUNDINGS;
		case EXPR_FLOAT_DIGITS:
			return node->detail == FLT_DIG || node->detail == DBL_DIG;
		case EXPR_LIST_OF:
			return node->detail == node_type(query, node->args[0]);
		case EXPR_LIST_CONTAINS:
			return node->detail == node_type(query, node->args[1]);
		case EXPR_SUBSCRIPT:
			return node->detail == type;
		case EXPR_LIST_COVERS:
		case EXPR_LIST_LENGTH:
		case EXPR_LIST_ELEMENTS:
			return node->detail < VALUE_TYPE_COUNT && (uint64_t) node->number <= 1;
		case EXPR_JSON_GET:
		case EXPR_JSON_ELEMENTS:
			return node->detail < N_JSON_USES && type == json_use_type((JsonUse) node->detail) &&
				   constant_runs(work, query, node);
		case EXPR_JSON_TEST:
			return node->detail <= JSON_HAS_KEY && constant_runs(work, query, node);
		case EXPR_EXTRACT:
			return (uint64_t) node->number <= MAX_GROUP && constant_runs(work, query, node);
		case EXPR_RANK:
		case EXPR_RANKED:
			return node->detail < query->n_sources &&
				   (uint64_t) node->number < query->sources[node->detail]->n_columns &&
				   query->sources[node->detail]->orders[node->number].ordering != NULL;
		case EXPR_SEARCH:
			return table_is_valid(query, node, node_type(query, node->args[0]));
		case EXPR_ELEMENT:
			return table_is_valid(query, node, type);
		case EXPR_DATETIME:
			return type != VALUE_STRING && constant_runs(work, query, node);
		case EXPR_LIKE:
		case EXPR_CHANGE_CASE:
		case EXPR_MATCHES:
		case EXPR_SUBSTITUTE:
			return constant_runs(work, query, node);
		case EXPR_SPLIT_PART:
			return node->number != 0 && int_fits(node->number, 4);
		case EXPR_SORT_KEY:
			return (uint64_t) node->number <= KEY_MAX_WORDS;
		case EXPR_PROTOBUF:
		case EXPR_PROTOBUF_LIST:
			return node->detail < PB_GETTER_COUNT &&
				   (node->op == EXPR_PROTOBUF_LIST ||
					type == pb_getter_type((PbGetter) node->detail)) &&
				   constant_runs(work, query, node);
		case EXPR_UNFRAME:
			return pb_mode_is_valid(node->detail) &&
				   type == pb_part_type(pb_mode_part(node->detail));
		default:
			return !expr_has(node->op, EXPR_COMPUTES) || is_width(node);
	}
}

bool
node_is_valid(Work *work, const Query *query, uint32_t number)
{
	const ExprNode *node = &query->nodes[number];

	return node->op < EXPR_OP_COUNT && node->type < VALUE_TYPE_COUNT &&
		   fits_its_row(query, number) && settings_are_valid(work, query, node);
}
