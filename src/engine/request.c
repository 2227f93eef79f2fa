/*
 * request.c
 *	  Reading a query out of a request, and checking it so that no kernel has to.
 */
#include "engine/request.h"

typedef struct Checker
{
	Work *work;
	const Query *query;
	uint32_t n_opened; /* of the columns */
} Checker;

static const uint8_t operand_counts[EXPR_OP_COUNT] = {
	[EXPR_EQ] = 2,
	[EXPR_NE] = 2,
	[EXPR_LT] = 2,
	[EXPR_LE] = 2,
	[EXPR_GT] = 2,
	[EXPR_GE] = 2,
	[EXPR_NOT_DISTINCT] = 2,
	[EXPR_IS_NULL] = 1,
	[EXPR_NOT] = 1,
	[EXPR_AND] = 2,
	[EXPR_OR] = 2,
	[EXPR_IF] = 3,
	[EXPR_COALESCE] = 2,
	[EXPR_ADD] = 2,
	[EXPR_SUBTRACT] = 2,
	[EXPR_MULTIPLY] = 2,
	[EXPR_DIVIDE] = 2,
	[EXPR_MODULO] = 2,
	[EXPR_NEGATE] = 1,
	[EXPR_ABS] = 1,
	[EXPR_CAST] = 1,
	[EXPR_LIKE] = 2,
	[EXPR_REVERSE] = 1,
	[EXPR_PROTOBUF] = 2,
	[EXPR_ROUND] = 2,
	[EXPR_LENGTH] = 1,
	[EXPR_SKIP] = 2,
	[EXPR_TAKE] = 2,
	[EXPR_STARTS_WITH] = 2,
	[EXPR_TRIM] = 1,
	[EXPR_SEARCH] = 1,
	[EXPR_ELEMENT] = 1,
	[EXPR_DATETIME] = 2,
	[EXPR_POSITION] = 2,
	[EXPR_SPLIT_PART] = 2,
	[EXPR_CONCAT] = 2,
	[EXPR_REVERSE_UTF8] = 1,
	[EXPR_SORT_KEY] = 1,
	[EXPR_PROTOBUF_LIST] = 2,
	[EXPR_UNFRAME] = 2,
	[EXPR_LIST_CONTAINS] = 2,
	[EXPR_LIST_LENGTH] = 1,
};

static bool
is_node(const Query *query, int32_t node)
{
	return (uint32_t) node < query->header.n_nodes;
}

static bool
is_condition(const Query *query, int32_t node)
{
	return node == NO_NODE || (is_node(query, node) && node_type(query, node) == VALUE_INT);
}

static bool
is_constant(const ExprNode *node)
{
	return node->type == VALUE_STRING && (node->op == EXPR_CONST || node->op == EXPR_NULL);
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
aggregate_is_valid(const Query *query, const QueryAggregate *aggregate)
{
	if (aggregate->kind == AGGREGATE_COUNT_ROWS)
		return true;
	if (aggregate->kind >= AGGREGATE_KIND_COUNT || !is_node(query, aggregate->arg))
		return false;

	ValueType type = node_type(query, aggregate->arg);

	if (aggregate->kind == AGGREGATE_DEVIATIONS)
		return type == VALUE_FLOAT && !aggregate->distinct && !aggregate->padded;
	return type == VALUE_STRING ? aggregate->kind != AGGREGATE_SUM : !aggregate->padded;
}

static bool
is_in_constants(const Query *query, int64_t offset, uint64_t bytes)
{
	return (uint64_t) offset <= query->header.constant_bytes &&
		   bytes <= query->header.constant_bytes - (uint64_t) offset;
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

static bool
leaf_is_valid(const Checker *checker, const ExprNode *node)
{
	const Query *query = checker->query;
	uint64_t number = (uint64_t) node->number;

	if (node->op == EXPR_CONST)
		return entry_is_valid(query, constant_entry(node), (ValueType) node->type);
	if (node->op == EXPR_TRAP)
		return number < QUERY_MAX_TRAPS;
	if (node->op == EXPR_CODE)
		return number < checker->n_opened && node->type == VALUE_INT &&
			   query->column_types[number] == VALUE_STRING;
	if (node->op == EXPR_COLUMN)
		return number < query->n_columns && node->type == query->column_types[number];
	if (node->op == EXPR_KEY)
		return number < query->header.n_keys && node->type == node_type(query, query->keys[number]);
	if (node->op != EXPR_AGGREGATE)
		return true;
	if (number >= query->header.n_aggregates)
		return false;

	const QueryAggregate *aggregate = &query->aggregates[number];
	bool counts = aggregate->kind == AGGREGATE_COUNT_ROWS || aggregate->kind == AGGREGATE_COUNT;

	if (node->detail == PART_SUM_CARRY || node->detail == PART_SUM_REST)
		return aggregate->kind == AGGREGATE_SUM &&
			   node_type(query, aggregate->arg) != VALUE_FLOAT &&
			   node->type == (node->detail == PART_SUM_CARRY ? VALUE_INT : VALUE_NUMERIC);
	if (is_int_sum(query, aggregate) && node->type == VALUE_NUMERIC)
		return node->detail == PART_VALUE;
	return node->type == (counts ? VALUE_INT : node_type(query, aggregate->arg)) &&
		   node->detail < (is_int_sum(query, aggregate) ? N_AGGREGATE_PARTS : 1);
}

/* A pattern or path that the engine cannot run is left to PostgreSQL, which knows the error. */
static bool
constant_runs(const Checker *checker, const ExprNode *node, const ExprNode *constant)
{
	if (constant->op == EXPR_NULL)
		return true;

	const uint8_t *bytes = checker->query->constants + constant->number;

	if (node->op == EXPR_LIKE)
		return like_pattern_is_valid(bytes, constant->length) ||
			   work_fail(checker->work, STATUS_UNSUPPORTED, "a LIKE pattern ends in its escape");
	if (node->op == EXPR_DATETIME)
		return constant->number % 8 == 0 &&
			   datetime_recipe_runs(bytes, constant->length, (ValueType) node->type);
	return pb_path_runs(bytes, constant->length, (PbGetter) node->detail, node->number,
						node->op == EXPR_PROTOBUF_LIST) ||
		   work_fail(checker->work, STATUS_UNSUPPORTED, "a protobuf path does not suit its getter");
}

static bool
operator_is_valid(const Checker *checker, const ExprNode *node)
{
	const ExprNode *nodes = checker->query->nodes;
	const ExprNode *a = &nodes[node->args[0]];
	const ExprNode *b = operand_counts[node->op] > 1 ? &nodes[node->args[1]] : a;

	switch ((ExprOp) node->op)
	{
		case EXPR_NOT:
		case EXPR_AND:
		case EXPR_OR:
			return node->type == VALUE_INT && a->type == VALUE_INT && b->type == VALUE_INT;
		case EXPR_IF:
			return a->type == VALUE_INT && b->type == node->type &&
				   nodes[node->args[2]].type == node->type;
		case EXPR_COALESCE:
			return a->type == node->type && b->type == node->type;
		case EXPR_ADD:
		case EXPR_SUBTRACT:
		case EXPR_MULTIPLY:
		case EXPR_DIVIDE:
		case EXPR_MODULO:
		case EXPR_NEGATE:
		case EXPR_ABS:
			return is_width(node) && a->type == node->type && b->type == node->type &&
				   (node->op != EXPR_MODULO || node->type != VALUE_FLOAT);
		case EXPR_CAST:
			if (node->type == VALUE_STRING)
				return a->type == VALUE_INT;
			return is_width(node) && a->type != VALUE_STRING &&
				   (a->type != VALUE_FLOAT || node->type != VALUE_NUMERIC);
		case EXPR_ROUND:
			return node->type == VALUE_NUMERIC && a->type == VALUE_NUMERIC &&
				   node->detail < N_ROUNDINGS && b->type == VALUE_INT &&
				   (b->op == EXPR_CONST || b->op == EXPR_NULL);
		case EXPR_LENGTH:
		case EXPR_STARTS_WITH:
		case EXPR_POSITION:
			return node->type == VALUE_INT && a->type == VALUE_STRING && b->type == VALUE_STRING;
		case EXPR_SKIP:
		case EXPR_TAKE:
			return node->type == VALUE_STRING && a->type == VALUE_STRING && b->type == VALUE_INT;
		case EXPR_SEARCH:
			return node->type == VALUE_INT &&
				   table_is_valid(checker->query, node, (ValueType) a->type);
		case EXPR_ELEMENT:
			return a->type == VALUE_INT &&
				   table_is_valid(checker->query, node, (ValueType) node->type);
		case EXPR_DATETIME:
			return a->type == VALUE_INT && node->type != VALUE_STRING && is_constant(b) &&
				   constant_runs(checker, node, b);
		case EXPR_LIKE:
			return node->type == VALUE_INT && a->type == VALUE_STRING && is_constant(b) &&
				   constant_runs(checker, node, b);
		case EXPR_REVERSE:
		case EXPR_TRIM:
		case EXPR_CONCAT:
		case EXPR_REVERSE_UTF8:
		case EXPR_SPLIT_PART:
		case EXPR_SORT_KEY:
			return node->type == VALUE_STRING && a->type == VALUE_STRING &&
				   b->type == VALUE_STRING &&
				   (node->op != EXPR_SPLIT_PART ||
					(node->number != 0 && int_fits(node->number, 4))) &&
				   (node->op != EXPR_SORT_KEY || (uint64_t) node->number <= KEY_MAX_WORDS);
		case EXPR_PROTOBUF:
		case EXPR_PROTOBUF_LIST:
			return node->detail < PB_GETTER_COUNT &&
				   node->type == (node->op == EXPR_PROTOBUF
									  ? pb_getter_type((PbGetter) node->detail)
									  : VALUE_STRING) &&
				   a->type == VALUE_STRING && is_constant(b) && constant_runs(checker, node, b);
		case EXPR_UNFRAME:
			return pb_mode_is_valid(node->detail) &&
				   node->type == pb_part_type(pb_mode_part(node->detail)) &&
				   a->type == VALUE_STRING && is_constant(b);
		case EXPR_LIST_CONTAINS:
		case EXPR_LIST_LENGTH:
			return node->type == VALUE_INT && a->op == EXPR_PROTOBUF_LIST &&
				   (node->op == EXPR_LIST_LENGTH ||
					b->type == element_type(checker->query, node->args[0]));
		default:
			return node->type == VALUE_INT && a->type == b->type;
	}
}

static bool
node_is_valid(const Checker *checker, uint32_t n)
{
	const ExprNode *node = &checker->query->nodes[n];

	if (node->op >= EXPR_OP_COUNT || node->type >= VALUE_TYPE_COUNT)
		return false;
	for (int i = 0; i < 3; i++)
		if (i < operand_counts[node->op] ? (uint32_t) node->args[i] >= n : node->args[i] != NO_NODE)
			return false;
	return operand_counts[node->op] == 0 ? leaf_is_valid(checker, node)
										 : operator_is_valid(checker, node);
}

static bool
expansion_is_valid(const Query *query, const QueryExpansion *expansion)
{
	bool valid =
		is_condition(query, expansion->filter) && expansion->n_lists <= EXPANSION_MAX_LISTS;

	for (uint32_t l = 0; valid && l < expansion->n_lists; l++)
		valid = is_node(query, expansion->lists[l]) &&
				query->nodes[expansion->lists[l]].op == EXPR_PROTOBUF_LIST;
	return valid;
}

static bool
lists_are_valid(const Query *query)
{
	const QueryHeader *header = &query->header;
	bool valid = is_condition(query, header->filter) && is_condition(query, header->having) &&
				 (header->grouped ||
				  (header->n_keys == 0 && header->n_aggregates == 0 && header->having == NO_NODE));

	for (uint32_t i = 0; i < header->n_keys; i++)
		valid &= is_node(query, query->keys[i]);
	for (uint32_t i = 0; i < header->n_aggregates; i++)
		valid &= aggregate_is_valid(query, &query->aggregates[i]);
	for (uint32_t i = 0; i < header->n_sort_keys; i++)
		valid &= is_node(query, query->sort_keys[i].node);
	for (uint32_t i = 0; i < header->n_outputs; i++)
		valid &= is_node(query, query->outputs[i]);
	for (uint32_t i = 0; i < header->n_expansions; i++)
		valid &= expansion_is_valid(query, &query->expansions[i]);
	return valid;
}

static void
find_column_types(Work *work, Query *query, const ColumnKey *columns, uint32_t n_opened)
{
	uint8_t *types = work_host(work, n_opened + QUERY_MAX_EXPANSIONS * (EXPANSION_MAX_LISTS + 1));

	query->column_types = types;
	for (query->n_columns = 0; query->n_columns < n_opened; query->n_columns++)
		types[query->n_columns] = columns[query->n_columns].value_type;
	for (uint32_t e = 0; e < query->header.n_expansions; e++)
	{
		for (uint32_t l = 0; l < query->expansions[e].n_lists; l++)
			types[query->n_columns++] = element_type(query, query->expansions[e].lists[l]);
		types[query->n_columns++] = VALUE_INT;
	}
}

bool
query_read(Reader *reader, const ColumnKey *columns, uint32_t n_columns, Query *query)
{
	const QueryHeader *header = reader_take(reader, 1, sizeof(QueryHeader));
	Checker checker = {reader->work, query, n_columns};

	if (header == NULL)
		return false;
	if (header->n_nodes > QUERY_MAX_NODES || header->n_keys > QUERY_MAX_KEYS ||
		header->n_aggregates > QUERY_MAX_AGGREGATES || header->n_sort_keys > QUERY_MAX_KEYS ||
		header->n_outputs > QUERY_MAX_OUTPUTS || header->n_expansions > QUERY_MAX_EXPANSIONS ||
		header->constant_bytes > QUERY_MAX_CONSTANT_BYTES)
		return work_fail(reader->work, STATUS_UNSUPPORTED, "the query is too large");

	query->header = *header;
	query->nodes = reader_take(reader, header->n_nodes, sizeof(ExprNode));
	query->keys = reader_take(reader, header->n_keys, sizeof(int32_t));
	query->aggregates = reader_take(reader, header->n_aggregates, sizeof(QueryAggregate));
	query->sort_keys = reader_take(reader, header->n_sort_keys, sizeof(QuerySortKey));
	query->outputs = reader_take(reader, header->n_outputs, sizeof(int32_t));
	query->expansions = reader_take(reader, header->n_expansions, sizeof(QueryExpansion));
	query->constants = reader_take(reader, header->constant_bytes, 1);
	if (work_failed(reader->work))
		return false;
	if (!lists_are_valid(query))
		return work_fail(reader->work, STATUS_BAD_REQUEST, "a query names a wrong expression");
	find_column_types(reader->work, query, columns, n_columns);
	for (uint32_t n = 0; n < header->n_nodes; n++)
		if (!node_is_valid(&checker, n))
			return work_fail(reader->work, STATUS_BAD_REQUEST,
							 "expression %u of a query, operator %u, is malformed", n,
							 query->nodes[n].op);
	query->device_constants = work_upload(reader->work, query->constants, header->constant_bytes);
	query->device_tables = work_host(reader->work, header->n_nodes * sizeof(Value));
	return !work_failed(reader->work);
}
