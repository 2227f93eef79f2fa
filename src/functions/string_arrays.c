/*
 * string_arrays.c
 *	  The functions of arrays of strings, and how the backend does them if the engine does not.
 *
 * A position counts from 1 in storage order, whatever the array's dimensions and bounds, so that
 * gpu.take can always use what gpu.argsort and gpu.lookup return.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"

#include "compat.h"
#include "functions/array_job.h"
#include "planner/gate.h"

PG_FUNCTION_INFO_V1(gpu_reverse_all);
PG_FUNCTION_INFO_V1(gpu_argsort);
PG_FUNCTION_INFO_V1(gpu_take);
PG_FUNCTION_INFO_V1(gpu_lookup);

/* The types here are text and integer. */
static int
type_length(Oid type)
{
	return type == INT4OID ? (int) sizeof(int32) : -1;
}

static Elements
elements_of(ArrayType *array)
{
	Oid type = ARR_ELEMTYPE(array);
	Elements elements = {.array = array};

	deconstruct_array(array, type, type_length(type), type == INT4OID, TYPALIGN_INT,
					  &elements.values, &elements.nulls, &elements.count);
	return elements;
}

/* Room for a result for each element, none of them NULL. */
static Elements
results_for(const Elements *input)
{
	return (Elements){.array = input->array,
					  .count = input->count,
					  .values = palloc(input->count * sizeof(Datum)),
					  .nulls = palloc0(input->count * sizeof(bool))};
}

static Datum
shaped_array(const Elements *results, Oid type)
{
	ArrayType *shape = results->array;

	return PointerGetDatum(construct_md_array(results->values, results->nulls, ARR_NDIM(shape),
											  ARR_DIMS(shape), ARR_LBOUND(shape), type,
											  type_length(type), type == INT4OID, TYPALIGN_INT));
}

static bool
engine_agrees(StringNeeds needs, Oid collation)
{
	Refusal unused;

	return gate_strings(needs, collation, &unused);
}

Datum
gpu_reverse_all(PG_FUNCTION_ARGS)
{
	Elements strings = elements_of(PG_GETARG_ARRAYTYPE_P(0));
	Elements results = results_for(&strings);
	ArrayJob job = {.task = TASK_REVERSE, .input = &strings};

	if (engine_agrees(NEEDS_CHARACTERS, InvalidOid) && array_job_run(&job, &results))
		return shaped_array(&results, TEXTOID);
	for (int i = 0; i < strings.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		results.nulls[i] = strings.nulls[i];
		if (!strings.nulls[i])
			results.values[i] = DirectFunctionCall1(text_reverse, strings.values[i]);
	}
	return shaped_array(&results, TEXTOID);
}

typedef struct Sorter
{
	const Elements *strings;
	SortSupportData order;
} Sorter;

static int
compare_positions(const void *a, const void *b, void *context)
{
	Sorter *sorter = context;
	const Elements *strings = sorter->strings;
	int x = DatumGetInt32(*(const Datum *) a) - 1;
	int y = DatumGetInt32(*(const Datum *) b) - 1;
	int order = ApplySortComparator(strings->values[x], strings->nulls[x], strings->values[y],
									strings->nulls[y], &sorter->order);

	return order != 0 ? order : x - y;
}

static void
sort_positions(const ArrayJob *job, Oid collation, Datum *positions)
{
	Sorter sorter = {job->input, {.ssup_cxt = CurrentMemoryContext, .ssup_collation = collation}};

	PrepareSortSupportFromOrderingOp(TextLessOperator, &sorter.order);
	sorter.order.ssup_reverse = job->descending;
	for (int i = 0; i < job->input->count; i++)
		positions[i] = Int32GetDatum(i + 1);
	qsort_interruptible(positions, job->input->count, sizeof(Datum), compare_positions, &sorter);
}

Datum
gpu_argsort(PG_FUNCTION_ARGS)
{
	Elements strings = elements_of(PG_GETARG_ARRAYTYPE_P(0));
	Elements results = results_for(&strings);
	ArrayJob job = {.task = TASK_ARGSORT, .input = &strings, .descending = PG_GETARG_BOOL(1)};

	if (!engine_agrees(NEEDS_ORDER, PG_GET_COLLATION()) || !array_job_run(&job, &results))
		sort_positions(&job, PG_GET_COLLATION(), results.values);
	PG_RETURN_ARRAYTYPE_P(
		construct_array(results.values, results.count, INT4OID, sizeof(int32), true, TYPALIGN_INT));
}

Datum
gpu_take(PG_FUNCTION_ARGS)
{
	Elements strings = elements_of(PG_GETARG_ARRAYTYPE_P(0));
	Elements positions = elements_of(PG_GETARG_ARRAYTYPE_P(1));
	Elements results = results_for(&positions);
	ArrayJob job = {.task = TASK_TAKE, .input = &positions, .table = &strings};
	size_t bytes = 0;

	for (int i = 0; i < positions.count; i++)
	{
		int position = DatumGetInt32(positions.values[i]);

		positions.nulls[i] |= position < 1 || position > strings.count;
		if (!positions.nulls[i] && !strings.nulls[position - 1])
			bytes += INTALIGN(VARSIZE_ANY(strings.values[position - 1]));
	}

	/* Repeats can make the result too large for an array. That shows before anything is copied. */
	if (AllocSizeIsValid(bytes) && array_job_run(&job, &results))
		return shaped_array(&results, TEXTOID);
	for (int i = 0; i < positions.count; i++)
	{
		int position = DatumGetInt32(positions.values[i]);

		results.nulls[i] = positions.nulls[i] || strings.nulls[position - 1];
		if (!results.nulls[i])
			results.values[i] = strings.values[position - 1];
	}
	return shaped_array(&results, TEXTOID);
}

typedef struct Word
{
	Datum string;
	uint32 hash;
	int position;
	char status;
} Word;

#define WORDS_COLLATION(words) (*(const Oid *) (words)->private_data)

#define SH_PREFIX words
#define SH_ELEMENT_TYPE Word
#define SH_KEY_TYPE Datum
#define SH_KEY string
#define SH_HASH_KEY(words, key) \
	DatumGetUInt32(DirectFunctionCall1Coll(hashtext, WORDS_COLLATION(words), key))
#define SH_EQUAL(words, a, b) \
	DatumGetBool(DirectFunctionCall2Coll(texteq, WORDS_COLLATION(words), a, b))
#define SH_STORE_HASH
#define SH_GET_HASH(words, word) ((word)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static void
find_words(const ArrayJob *job, Oid collation, Elements *results)
{
	const Elements *vocabulary = job->table;
	words_hash *words = words_create(CurrentMemoryContext, vocabulary->count, &collation);

	for (int i = vocabulary->count - 1; i >= 0; i--)
	{
		bool found;

		CHECK_FOR_INTERRUPTS();
		if (!vocabulary->nulls[i])
			words_insert(words, vocabulary->values[i], &found)->position = i + 1;
	}
	for (int i = 0; i < results->count; i++)
	{
		const Word *word = job->input->nulls[i] ? NULL : words_lookup(words, job->input->values[i]);

		CHECK_FOR_INTERRUPTS();
		results->nulls[i] = word == NULL;
		results->values[i] = Int32GetDatum(word ? word->position : 0);
	}
	words_destroy(words);
}

Datum
gpu_lookup(PG_FUNCTION_ARGS)
{
	Elements strings = elements_of(PG_GETARG_ARRAYTYPE_P(0));
	Elements vocabulary = elements_of(PG_GETARG_ARRAYTYPE_P(1));
	Elements results = results_for(&strings);
	ArrayJob job = {.task = TASK_LOOKUP, .input = &strings, .table = &vocabulary};

	if (!engine_agrees(NEEDS_EQUALITY, PG_GET_COLLATION()) || !array_job_run(&job, &results))
		find_words(&job, PG_GET_COLLATION(), &results);
	return shaped_array(&results, INT4OID);
}
