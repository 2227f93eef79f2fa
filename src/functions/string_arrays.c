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
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"

#include "common/compat.h"
#include "common/string_gate.h"
#include "functions/array_job.h"
#include "functions/text_keys.h"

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

/* Copies a UTF-8 character, of at most so many bytes, to just before "out". Returns its width. */
static inline uint32
put_character_before(uint8 *out, const uint8 *in, uint32 most)
{
	uint32 width = *in < 0xC0 ? 1 : *in < 0xE0 ? 2 : *in < 0xF0 ? 3 : 4;

	width = Min(width, most);
	out -= width;
	/* With the constant bound, the compiler unrolls this and does not call memcpy(). */
	for (uint32 i = 0; i < 4 && i < width; i++)
		out[i] = in[i];
	return width;
}

/* As reverse(), in UTF-8 or a single-byte encoding, but with eight narrow characters at a time. */
static Datum
reversed_by_words(Datum string)
{
	bool is_utf8 = GetDatabaseEncoding() == PG_UTF8;
	Value view = text_view(string);
	text *result = palloc(VARHDRSZ + view.length);
	uint8 *end = (uint8 *) VARDATA(result) + view.length;

	SET_VARSIZE(result, VARHDRSZ + view.length);
	for (uint32 at = 0, left; (left = view.length - at) > 0;)
	{
		uint64 word;

		if (left >= sizeof(word))
		{
			word = swap_bytes(load_bytes(view.bytes + at, sizeof(word)));
			if (!is_utf8 || (word & 0x8080808080808080) == 0)
			{
				at += sizeof(word);
				memcpy(end - at, &word, sizeof(word));
				continue;
			}
		}
		at += put_character_before(end - at, view.bytes + at, is_utf8 ? left : 1);
	}
	return PointerGetDatum(result);
}

Datum
gpu_reverse_all(PG_FUNCTION_ARGS)
{
	Elements strings = elements_of(PG_GETARG_ARRAYTYPE_P(0));
	Elements results = results_for(&strings);
	ArrayJob job = {.task = TASK_REVERSE, .input = &strings};
	bool agrees = engine_agrees(NEEDS_CHARACTERS, InvalidOid);

	if (agrees && array_job_run(&job, &results))
		return shaped_array(&results, TEXTOID);
	for (int i = 0; i < strings.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		results.nulls[i] = strings.nulls[i];
		if (!strings.nulls[i])
			results.values[i] = agrees ? reversed_by_words(strings.values[i])
									   : DirectFunctionCall1(text_reverse, strings.values[i]);
	}
	return shaped_array(&results, TEXTOID);
}

typedef struct Sorter
{
	const Elements *strings;
	SortSupportData order;
} Sorter;

typedef struct SortItem
{
	Datum key; /* the string, or its abbreviation if the collation has them */
	int index;
} SortItem;

static inline int
compare_items(const SortItem *a, const SortItem *b, Sorter *sorter)
{
	const Datum *strings = sorter->strings->values;
	int order = ApplySortComparator(a->key, false, b->key, false, &sorter->order);

	if (order == 0 && sorter->order.abbrev_converter != NULL)
		order = ApplySortAbbrevFullComparator(strings[a->index], false, strings[b->index], false,
											  &sorter->order);
	return order != 0 ? order : a->index - b->index;
}

#define ST_SORT sort_items
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE(a, b, sorter) compare_items(a, b, sorter)
#define ST_COMPARE_ARG_TYPE Sorter
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Returns the number of strings that are not NULL, or -1 if their abbreviations are too alike. */
static int
fill_items(const Elements *strings, SortSupport order, SortItem *items)
{
	bool abbreviates = order->abbrev_converter != NULL;
	int n = 0;

	for (int i = 0; i < strings->count; i++)
	{
		Datum string = strings->values[i];

		CHECK_FOR_INTERRUPTS();
		if (strings->nulls[i])
			continue;
		items[n++] = (SortItem){abbreviates ? order->abbrev_converter(string, order) : string, i};
		if (abbreviates && (n & (n - 1)) == 0 && order->abbrev_abort(n, order))
			return -1;
	}
	return n;
}

static void
sort_positions(const ArrayJob *job, Oid collation, Datum *positions)
{
	const Elements *strings = job->input;
	SortItem *items = palloc_extended(strings->count * sizeof(SortItem), MCXT_ALLOC_HUGE);
	Sorter sorter = {.strings = strings};
	int n = -1;

	for (bool abbreviate = true; n < 0; abbreviate = false)
	{
		sorter.order = (SortSupportData){.ssup_cxt = CurrentMemoryContext,
										 .ssup_collation = collation,
										 .abbreviate = abbreviate};
		PrepareSortSupportFromOrderingOp(TextLessOperator, &sorter.order);
		sorter.order.ssup_reverse = job->descending;
		n = fill_items(strings, &sorter.order, items);
	}
	sort_items(items, n, &sorter);
	for (int i = 0; i < n; i++)
		positions[i] = Int32GetDatum(items[i].index + 1);
	for (int i = 0; i < strings->count; i++)
		if (strings->nulls[i])
			positions[n++] = Int32GetDatum(i + 1);
	pfree(items);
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

#define SH_PREFIX words
#define SH_ELEMENT_TYPE Word
#define SH_KEY_TYPE Datum
#define SH_KEY string
#define SH_HASH_KEY(words, key) text_keys_hash((words)->private_data, key)
#define SH_EQUAL(words, a, b) text_keys_equal((words)->private_data, a, b)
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
	TextKeys keys = text_keys(collation);
	words_hash *words = words_create(CurrentMemoryContext, vocabulary->count, &keys);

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
