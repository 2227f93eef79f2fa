/*
 * order.c
 *	  The join operator: finding the keys among the conditions, and ordering inner joins.
 *
 * Inner joins that feed one another are taken apart into their inputs and their conditions. The two
 * inputs with the fewest expected pairs are joined, until one is left. That rests on the inputs'
 * true counts. A join that turns out to multiply its rows is counted but not done, and waits for
 * its turn under its true count.
 *
 * Nodes that a chain of equalities connects are a class. Any two of a class may serve as a key.
 */
#include "engine/operators/join/join.h"
#include "engine/operators/select.h"

/* A join multiplies its rows if it has this many times more pairs than its larger side has rows. */
#define MULTIPLIES 4

/* Of the pairs, the share that a condition which is no key is taken to pass. */
#define CONDITION_SHARE 0.25

typedef struct Operand
{
	Rows rows;
	int32_t position; /* of the operator that reports these rows */
} Operand;

/* The true count of the pairs of two operands, which their makers name. */
typedef struct Counted
{
	OperatorSet makers;
	uint64_t n_pairs;
} Counted;

typedef struct Cluster
{
	const Job *job;
	const QueryOperator *top;
	Operand operands[QUERY_MAX_OPERATORS];
	uint32_t n_operands;
	int32_t joins[QUERY_MAX_OPERATORS]; /* the operators' positions, the top last */
	uint32_t n_joins;
	int32_t *pending; /* the conditions that no join has tested */
	uint32_t n_pending;
	int32_t *members; /* the nodes of all classes */
	uint32_t n_members;
	Counted counted[QUERY_MAX_OPERATORS];
	uint32_t n_counted;

	/* For each node. The first two are forests, in which a root is its own parent. */
	int32_t *classes;
	int32_t *equal;	  /* in the rows so far */
	uint64_t *n_rows; /* of a member: those of the input that it reads, before its filter */
} Cluster;

static int32_t
root_of(const int32_t *forest, int32_t node)
{
	while (forest[node] != node)
		node = forest[node];
	return node;
}

static void
unite(int32_t *forest, int32_t a, int32_t b)
{
	forest[root_of(forest, a)] = root_of(forest, b);
}

static bool
are_united(const int32_t *forest, int32_t a, int32_t b)
{
	return root_of(forest, a) == root_of(forest, b);
}

/* False unless the condition is an equality of two expressions that both read columns. */
static bool
as_equality(const Query *query, int32_t condition, Equality *equality)
{
	const ExprNode *node = &query->nodes[condition];

	while (node->op == EXPR_NOT && query->nodes[node->args[0]].op == EXPR_NOT)
		node = &query->nodes[query->nodes[node->args[0]].args[0]];
	if ((node->op != EXPR_EQ && node->op != EXPR_NOT_DISTINCT) || node->args[0] == node->args[1])
		return false;
	*equality = (Equality){{node->args[0], node->args[1]}, node->op == EXPR_NOT_DISTINCT};
	return query->reads[node->args[0]] != 0 && query->reads[node->args[1]] != 0;
}

static void
add_operator(Cluster *cluster, const QueryOperator *op)
{
	const Job *job = cluster->job;

	for (int side = 0; side < 2; side++)
	{
		int32_t input = op->inputs[side];

		if (is_deferred(job, input))
			add_operator(cluster, &job->query->operators[input]);
		else
			cluster->operands[cluster->n_operands++] =
				(Operand){operator_input(job, op, side), input};
	}
	cluster->joins[cluster->n_joins++] = (int32_t) (op - job->query->operators);
}

static uint64_t
count_with_hidden(const Rows *rows)
{
	uint64_t count = 0;

	for (uint32_t c = 0; c < rows->host.n_chunks; c++)
		count += rows->host.chunks[c].n_rows;
	return count;
}

static void
add_member(Cluster *cluster, int32_t node)
{
	if (cluster->n_rows[node] != 0)
		return;
	cluster->members[cluster->n_members++] = node;
	cluster->n_rows[node] = 1;
	for (const Operand *operand = cluster->operands;
		 operand < cluster->operands + cluster->n_operands; operand++)
		if (cluster->job->query->reads[node] & operand->rows.makers)
			cluster->n_rows[node] =
				CORE_MAX(cluster->n_rows[node], count_with_hidden(&operand->rows));
}

static void
add_conditions(Cluster *cluster, const QueryOperator *op)
{
	const Query *query = cluster->job->query;

	for (uint32_t t = 0; t < op->n_terms; t++)
	{
		int32_t condition = operator_terms(query, op)[t].node;
		Equality equality;

		cluster->pending[cluster->n_pending++] = condition;
		if (!as_equality(query, condition, &equality))
			continue;
		add_member(cluster, equality.nodes[0]);
		add_member(cluster, equality.nodes[1]);
		if (!equality.nulls_match)
			unite(cluster->classes, equality.nodes[0], equality.nodes[1]);
	}
}

static Cluster *
cluster_create(const Job *job, const QueryOperator *top)
{
	Work *work = job->work;
	const Query *query = job->query;
	Cluster *cluster = work_host(work, sizeof(Cluster));
	size_t n_conditions = 0;

	cluster->job = job;
	cluster->top = top;
	add_operator(cluster, top);
	for (uint32_t j = 0; j < cluster->n_joins; j++)
		n_conditions += query->operators[cluster->joins[j]].n_terms;
	cluster->pending = work_host(work, n_conditions * sizeof(int32_t));
	cluster->members = work_host(work, query->n_nodes * sizeof(int32_t));
	cluster->classes = work_host(work, query->n_nodes * sizeof(int32_t));
	cluster->equal = work_host(work, query->n_nodes * sizeof(int32_t));
	cluster->n_rows = work_host(work, query->n_nodes * sizeof(uint64_t));
	for (uint32_t n = 0; n < query->n_nodes; n++)
		cluster->classes[n] = cluster->equal[n] = (int32_t) n;
	for (uint32_t j = 0; j < cluster->n_joins; j++)
		add_conditions(cluster, &query->operators[cluster->joins[j]]);
	return cluster;
}

/* Is there a key for each of two nodes that is equal to it on its own side? */
static bool
has_key(const Cluster *cluster, const Join *join, int32_t left, int32_t right)
{
	for (const Equality *key = join->keys; key < join->keys + join->n_keys; key++)
		if (!key->nulls_match && are_united(cluster->equal, key->nodes[LEFT], left) &&
			are_united(cluster->equal, key->nodes[RIGHT], right))
			return true;
	return false;
}

static void
add_class_keys(const Cluster *cluster, Join *join)
{
	const int32_t *end = cluster->members + cluster->n_members;

	for (const int32_t *left = cluster->members; left < end; left++)
	{
		if (!join->sides[LEFT].nodes[*left].present)
			continue;
		for (const int32_t *right = cluster->members; right < end; right++)
			if (join->n_keys < QUERY_MAX_KEYS && join->sides[RIGHT].nodes[*right].present &&
				are_united(cluster->classes, *left, *right) &&
				!has_key(cluster, join, *left, *right))
				join->keys[join->n_keys++] = (Equality){{*left, *right}, false};
	}
}

/* False if the keys cannot see to this condition. */
static bool
take_as_key(const Cluster *cluster, Join *join, int32_t condition)
{
	Equality equality;

	if (!as_equality(cluster->job->query, condition, &equality))
		return false;
	if (!join->sides[LEFT].nodes[equality.nodes[LEFT]].present)
		equality = (Equality){{equality.nodes[RIGHT], equality.nodes[LEFT]}, equality.nulls_match};
	if (!join->sides[LEFT].nodes[equality.nodes[LEFT]].present ||
		!join->sides[RIGHT].nodes[equality.nodes[RIGHT]].present)
		return false;
	if (has_key(cluster, join, equality.nodes[LEFT], equality.nodes[RIGHT]))
		return true;
	if (join->n_keys == QUERY_MAX_KEYS)
		return false;
	join->keys[join->n_keys++] = equality;
	return true;
}

static bool
is_covered(const Cluster *cluster, const Join *join, int32_t condition)
{
	return (cluster->job->query->reads[condition] &
			~(join->sides[LEFT].makers | join->sides[RIGHT].makers)) == 0;
}

/* Sets the sides, the keys and the conditions, for which it has room. */
static void
plan_join(const Cluster *cluster, const Operand *left, const Operand *right, Join *join)
{
	join->sides[LEFT] = left->rows;
	join->sides[RIGHT] = right->rows;
	join->n_keys = join->n_conditions = 0;
	add_class_keys(cluster, join);
	for (const int32_t *c = cluster->pending; c < cluster->pending + cluster->n_pending; c++)
		if (is_covered(cluster, join, *c) && !take_as_key(cluster, join, *c))
			join->conditions[join->n_conditions++] = *c;
}

/* At most, before the input's own filter. */
static double
count_values(const Cluster *cluster, const Rows *rows, int32_t node)
{
	const Facts *facts = &rows->nodes[node];
	Range range = facts->bounds.range;
	double most = (double) cluster->n_rows[node];

	if (!bounds_are_integral(facts->bounds) || range_is_empty(range) ||
		(node_type(rows->query, node) == VALUE_STRING && facts->dictionary.offsets == NULL))
		return most;
	return fmin(most, (double) range.max - (double) range.min + 1);
}

static const Counted *
find_counted(const Cluster *cluster, const Join *join)
{
	for (const Counted *c = cluster->counted; c < cluster->counted + cluster->n_counted; c++)
		if (c->makers == (join->sides[LEFT].makers | join->sides[RIGHT].makers))
			return c;
	return NULL;
}

static double
expected_pairs(const Cluster *cluster, const Join *join)
{
	const Counted *counted = find_counted(cluster, join);
	double n_values = 1;
	double most = 1;

	if (counted != NULL)
		return (double) counted->n_pairs;
	for (const Equality *key = join->keys; key < join->keys + join->n_keys; key++)
	{
		n_values *= fmax(count_values(cluster, &join->sides[LEFT], key->nodes[LEFT]),
						 count_values(cluster, &join->sides[RIGHT], key->nodes[RIGHT]));
		for (int side = 0; side < 2; side++)
			most = fmax(most, (double) cluster->n_rows[key->nodes[side]]);
	}
	return (double) join->sides[LEFT].n_rows * (double) join->sides[RIGHT].n_rows /
		   fmin(n_values, most) * (join->n_conditions > 0 ? CONDITION_SHARE : 1);
}

/* Chooses two operands and plans their join. One with no condition at all comes last. */
static void
choose_join(const Cluster *cluster, Join *join, uint32_t chosen[2])
{
	double best = INFINITY;
	double second = INFINITY;

	chosen[LEFT] = 0;
	chosen[RIGHT] = 1;
	for (uint32_t right = 1; right < cluster->n_operands; right++)
	{
		for (uint32_t left = 0; left < right; left++)
		{
			plan_join(cluster, &cluster->operands[left], &cluster->operands[right], join);

			double pairs = expected_pairs(cluster, join);

			if (join->n_keys + join->n_conditions == 0)
				pairs = (pairs + 1) * (double) UINT64_MAX;
			second = fmin(second, fmax(best, pairs));
			if (pairs < best)
			{
				best = pairs;
				chosen[LEFT] = left;
				chosen[RIGHT] = right;
			}
		}
	}
	plan_join(cluster, &cluster->operands[chosen[LEFT]], &cluster->operands[chosen[RIGHT]], join);
	join->most_pairs = UINT64_MAX;
	if (second < (double) INT64_MAX && find_counted(cluster, join) == NULL &&
		cluster->n_counted < QUERY_MAX_OPERATORS)
		join->most_pairs =
			CORE_MAX((uint64_t) second,
					 MULTIPLIES * CORE_MAX(join->sides[LEFT].n_rows, join->sides[RIGHT].n_rows));
}

static const bool *
wanted_after(const Cluster *cluster, const Join *join)
{
	const Job *job = cluster->job;
	bool *wanted = later_terms(job->work, job->query, cluster->top - job->query->operators);

	for (const int32_t *c = cluster->pending; c < cluster->pending + cluster->n_pending; c++)
		wanted[*c] |= !is_covered(cluster, join, *c);
	return wanted;
}

static void
note_done(Cluster *cluster, const Join *join)
{
	uint32_t n_left = 0;

	for (const Equality *key = join->keys; key < join->keys + join->n_keys; key++)
		if (!key->nulls_match)
			unite(cluster->equal, key->nodes[LEFT], key->nodes[RIGHT]);
	for (uint32_t c = 0; c < cluster->n_pending; c++)
		if (!is_covered(cluster, join, cluster->pending[c]))
			cluster->pending[n_left++] = cluster->pending[c];
	cluster->n_pending = n_left;
}

/* Joins two of the operands into one, which this operator reports. */
static void
join_next(Cluster *cluster, Join *join, int32_t position)
{
	const Job *job = cluster->job;
	uint64_t start_ns = clock_ns();
	Operand *operands = cluster->operands;
	uint32_t chosen[2];
	Rows rows;

	for (uint32_t p = 0; p < cluster->n_operands; p++)
		rows_settle(&operands[p].rows);
	for (;;)
	{
		choose_join(cluster, join, chosen);
		join->wanted = wanted_after(cluster, join);
		if (join_rows(join, &rows))
			break;
		cluster->counted[cluster->n_counted++] =
			(Counted){join->sides[LEFT].makers | join->sides[RIGHT].makers, join->n_pairs};
	}
	note_done(cluster, join);
	for (int side = 0; side < 2; side++)
		job->reports[position].inputs[side] = operands[chosen[side]].position;
	report_operator(job, position, &rows, start_ns);
	operands[chosen[LEFT]] = (Operand){rows, position};
	operands[chosen[RIGHT]] = operands[--cluster->n_operands];
}

Rows
run_join(const Job *job, const QueryOperator *op)
{
	Cluster *cluster = cluster_create(job, op);
	Join join = {.job = job,
				 .op = op,
				 .conditions = work_host(job->work, cluster->n_pending * sizeof(int32_t))};

	for (uint32_t j = 0; j < cluster->n_joins && !work_failed(job->work); j++)
		join_next(cluster, &join, cluster->joins[j]);
	return cluster->operands[0].rows;
}
