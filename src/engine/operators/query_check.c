/*
 * query_check.c
 *	  Reading a query out of a request, and checking it so that no operator or kernel has to.
 *
 * The nodes are checked first, each by itself. Then the operators are, inputs first: an operator's
 * terms may read only the columns of its input, and those must exist and have the stated types.
 */
#include "core/wire/needs.h"
#include "engine/expr/node_check.h"
#include "engine/operators/group/measures.h"
#include "engine/operators/query_check.h"
#include "engine/operators/window/frames.h"

/* What an operator's rows are like. */
typedef struct Shape
{
	OperatorSet makers; /* of their columns */
	bool projected;		/* so they could be the result */
} Shape;

typedef struct Checker
{
	const Query *query;
	Shape shapes[QUERY_MAX_OPERATORS];
} Checker;

/* For each kind, how many inputs and terms it may have. */
static const struct
{
	uint32_t least_inputs;
	uint32_t most_inputs;
	uint32_t least_terms;
	uint32_t most_terms;
} limits[OPERATOR_KIND_COUNT] = {
	[OPERATOR_SCAN] = {0, 0, 0, 0},
	[OPERATOR_FILTER] = {1, 1, 1, 1},
	[OPERATOR_PROJECT] = {1, 1, 0, QUERY_MAX_TERMS},
	[OPERATOR_UNNEST] = {1, 1, 1, UNNEST_MAX_LISTS},
	[OPERATOR_AGGREGATE] = {1, 1, 0, QUERY_MAX_TERMS},
	[OPERATOR_SORT] = {1, 1, 1, QUERY_MAX_KEYS},
	[OPERATOR_LIMIT] = {1, 1, 0, 0},
	[OPERATOR_JOIN] = {2, 2, 0, QUERY_MAX_TERMS},
	[OPERATOR_COMPUTE] = {1, 1, 0, QUERY_MAX_TERMS},
	[OPERATOR_APPEND] = {1, 2, 0, 2 * QUERY_MAX_TERMS},
	[OPERATOR_WINDOW] = {1, 1, 0, QUERY_MAX_TERMS},
};

static bool
is_within_limits(const Query *query, const QueryOperator *op)
{
	if (op->kind >= OPERATOR_KIND_COUNT || op->n_terms < limits[op->kind].least_terms ||
		op->n_terms > limits[op->kind].most_terms ||
		(uint64_t) op->first_term + op->n_terms > query->n_terms ||
		op->n_keys > CORE_MIN(op->n_terms, QUERY_MAX_KEYS))
		return false;

	uint32_t n_inputs = count_inputs(op);

	for (uint32_t i = 0; i < n_inputs; i++)
		if ((uint32_t) op->inputs[i] >= op - query->operators)
			return false;
	return n_inputs >= limits[op->kind].least_inputs && n_inputs <= limits[op->kind].most_inputs;
}

static bool
node_is_readable(const Query *query, int32_t node, OperatorSet makers)
{
	return (uint32_t) node < query->n_nodes && (query->reads[node] & ~makers) == 0;
}

static bool
term_is_valid(const Checker *checker, const QueryOperator *op, uint32_t position,
			  OperatorSet makers)
{
	const Query *query = checker->query;
	const QueryTerm *term = &operator_terms(query, op)[position];
	bool is_window = op->kind == OPERATOR_WINDOW;
	bool aggregates = (op->kind == OPERATOR_AGGREGATE || is_window) && position >= op->n_keys;

	if (aggregates && (term->aggregate == AGGREGATE_COUNT_ROWS ||
					   (is_window && term->aggregate == AGGREGATE_COUNT_PEERS)))
		return term->node == NO_NODE && term->part == PART_VALUE;
	if (!node_is_readable(query, term->node, makers) ||
		(aggregate_has_partner(term->aggregate) &&
		 !node_is_readable(query, term->partner, makers)) ||
		(term->aggregate == AGGREGATE_CO_DEVIATIONS &&
		 node_type(query, term->partner) != VALUE_FLOAT))
		return false;
	if (aggregates)
		return (is_window ? frame_aggregate_is_valid
						  : aggregate_is_valid)(term, node_type(query, term->node));
	if (op->kind == OPERATOR_UNNEST)
		return expr_gives_elements(query->nodes[term->node].op);
	return (op->kind != OPERATOR_FILTER && op->kind != OPERATOR_JOIN) ||
		   node_type(query, term->node) == VALUE_INT;
}

/* The type of a column that the operator makes, or VALUE_TYPE_COUNT if it makes no such column. */
static ValueType
column_type(const Checker *checker, const QueryOperator *op, uint64_t number)
{
	const Query *query = checker->query;

	if (op->kind == OPERATOR_SCAN && number < checker->query->sources[op->number]->n_columns)
		return checker->query->sources[op->number]->columns[number].value_type;
	if (op->kind == OPERATOR_UNNEST && number <= op->n_terms)
		return number == op->n_terms ? VALUE_INT
									 : element_type(query, operator_terms(query, op)[number].node);
	if ((op->kind == OPERATOR_AGGREGATE || (op->kind == OPERATOR_WINDOW && number >= op->n_keys)) &&
		number < op->n_terms)
		return group_column_type(query, op, number);
	if ((op->kind == OPERATOR_COMPUTE || op->kind == OPERATOR_APPEND) &&
		number < count_stored_columns(op))
		return node_type(query, operator_terms(query, op)[number].node);
	if (op->kind == OPERATOR_JOIN && op->number == JOIN_KIND_MARK && number == 0)
		return VALUE_INT;
	return VALUE_TYPE_COUNT;
}

static bool
column_exists(const Checker *checker, const ExprNode *node)
{
	const QueryOperator *maker = &checker->query->operators[node->detail];
	ValueType type = column_type(checker, maker, (uint64_t) node->number);

	return node->op == EXPR_COLUMN ? node->type == type
								   : maker->kind == OPERATOR_SCAN && type == VALUE_STRING;
}

/* Each input has its share of the terms, of the same types. */
static bool
append_is_valid(const Checker *checker, const QueryOperator *op)
{
	const QueryTerm *terms = operator_terms(checker->query, op);
	uint32_t n_columns = count_stored_columns(op);

	if (op->n_terms != n_columns * count_inputs(op))
		return false;
	for (uint32_t t = 0; t < op->n_terms; t++)
		if (!term_is_valid(checker, op, t, checker->shapes[op->inputs[t / n_columns]].makers) ||
			node_type(checker->query, terms[t].node) !=
				node_type(checker->query, terms[t % n_columns].node))
			return false;
	return true;
}

/* The makers of the columns of its rows, given those of its inputs. */
static OperatorSet
makers_after(const Query *query, const QueryOperator *op, OperatorSet left, OperatorSet right)
{
	OperatorSet own = operator_bit(query, op);

	switch ((OperatorKind) op->kind)
	{
		case OPERATOR_SCAN:
		case OPERATOR_AGGREGATE:
		case OPERATOR_APPEND:
			return own;
		case OPERATOR_UNNEST:
		case OPERATOR_COMPUTE:
		case OPERATOR_WINDOW:
			return left | own;
		case OPERATOR_JOIN:
			return left | (op->number == JOIN_KIND_MARK	  ? own
						   : join_gives_pairs(op->number) ? right
														  : 0);
		default:
			return left;
	}
}

/* Sets its shape too. */
static bool
operator_is_valid(Checker *checker, const QueryOperator *op)
{
	const Query *query = checker->query;
	Shape inputs[2] = {0};

	if (!is_within_limits(query, op))
		return false;
	for (uint32_t i = 0; i < count_inputs(op); i++)
		inputs[i] = checker->shapes[op->inputs[i]];
	checker->shapes[op - query->operators] =
		(Shape){.makers = makers_after(query, op, inputs[0].makers, inputs[1].makers),
				.projected = op->kind == OPERATOR_SORT || op->kind == OPERATOR_LIMIT
								 ? inputs[0].projected
								 : op->kind == OPERATOR_PROJECT};
	if (op->kind == OPERATOR_APPEND)
		return append_is_valid(checker, op);
	for (uint32_t t = 0; t < op->n_terms; t++)
		if (!term_is_valid(checker, op, t, inputs[0].makers | inputs[1].makers))
			return false;
	if (op->kind == OPERATOR_JOIN)
		return op->number < JOIN_KIND_COUNT && (inputs[0].makers & inputs[1].makers) == 0;
	if (op->kind == OPERATOR_WINDOW)
		return op->number <= op->n_keys;
	return op->kind != OPERATOR_SCAN || op->number < checker->query->n_sources;
}

static bool
check_nodes(Work *work, const Query *query, OperatorSet *reads)
{
	for (uint32_t n = 0; n < query->n_nodes; n++)
	{
		const ExprNode *node = &query->nodes[n];

		if (!node_is_valid(work, query, n) ||
			(is_column(node) && node->detail >= query->n_operators))
			return work_fail(work, STATUS_BAD_REQUEST,
							 "expression %u of a query, of kind %u, is malformed", n, node->op);
		reads[n] = is_column(node) ? (OperatorSet) 1 << node->detail : 0;
		for (int i = 0; i < EXPR_MAX_OPERANDS && node->args[i] != NO_NODE; i++)
			reads[n] |= reads[node->args[i]];
	}
	return true;
}

static bool
check_operators(Work *work, Checker *checker)
{
	const Query *query = checker->query;

	for (uint32_t o = 0; o < query->n_operators; o++)
		if (!operator_is_valid(checker, &query->operators[o]))
			return work_fail(work, STATUS_BAD_REQUEST, "operator %u of a query is malformed", o);
	for (uint32_t n = 0; n < query->n_nodes; n++)
		if (is_column(&query->nodes[n]) && !column_exists(checker, &query->nodes[n]))
			return work_fail(work, STATUS_BAD_REQUEST, "expression %u of a query is no column", n);
	return (query->n_operators > 0 && checker->shapes[query->n_operators - 1].projected) ||
		   work_fail(work, STATUS_BAD_REQUEST, "a query has no outputs");
}

/* A batch may lack the bytes of strings that the query only counts or measures. */
static bool
check_needs(Work *work, const Checker *checker)
{
	const Query *query = checker->query;
	QueryView view = {query->operators, query->terms, query->nodes, query->n_operators,
					  query->n_nodes};
	uint8_t needs[TABLE_MAX_COLUMNS];

	for (uint32_t s = 0; s < checker->query->n_sources; s++)
	{
		const Source *source = checker->query->sources[s];

		if (memchr(source->hollow, true, source->n_columns) == NULL)
			continue;
		column_needs(&view, s, needs, source->n_columns);
		for (uint32_t c = 0; c < source->n_columns; c++)
			if (source->hollow[c] && needs[c] == NEED_VALUE)
				return work_fail(work, STATUS_BAD_REQUEST, "a query reads a hollow column's bytes");
	}
	return true;
}

bool
query_read(Reader *reader, Source *const *sources, uint32_t n_sources, Query *query)
{
	Work *work = reader->work;
	const QueryHeader *header = reader_take(reader, 1, sizeof(QueryHeader));

	if (header == NULL)
		return false;
	if (header->n_operators > QUERY_MAX_OPERATORS || header->n_nodes > QUERY_MAX_NODES ||
		header->constant_bytes > QUERY_MAX_CONSTANT_BYTES)
		return work_fail(work, STATUS_UNSUPPORTED, "the query is too large");

	*query = (Query){.n_operators = header->n_operators,
					 .n_terms = header->n_terms,
					 .n_nodes = header->n_nodes,
					 .constant_bytes = header->constant_bytes,
					 .sources = sources,
					 .n_sources = n_sources,
					 .timed = header->timed != 0,
					 .reported = header->reported != 0};
	query->operators = reader_take(reader, header->n_operators, sizeof(QueryOperator));
	query->terms = reader_take(reader, header->n_terms, sizeof(QueryTerm));
	query->nodes = (ExprNode *) reader_take(reader, header->n_nodes, sizeof(ExprNode));
	query->constants = reader_take(reader, header->constant_bytes, 1);

	OperatorSet *reads = work_host(work, header->n_nodes * sizeof(OperatorSet));
	Checker checker = {.query = query};

	query->reads = reads;
	if (work_failed(work) || !check_nodes(work, query, reads) || !check_operators(work, &checker) ||
		!check_needs(work, &checker))
		return false;
	query->device_constants = work_upload(work, query->constants, header->constant_bytes);
	query->device_tables = work_host(work, header->n_nodes * sizeof(Value));
	return !work_failed(work);
}
