/*
 * key_words.c
 *	  Translating gpu.sort_key, and the constants that its results are compared with.
 *
 * The engine has no arrays. To it a bigint[] is the string of its words, each highest byte first.
 * Such strings compare as the arrays do, provided that these have one dimension, start at 1, and
 * hold nothing negative or NULL. No column has the type, so only constants need to be checked.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bswap.h"
#include "utils/array.h"

#include "functions/strings.h"
#include "translate/calls.h"
#include "translate/emit.h"

int
translate_key_words(Translator *translator, const GateFunction *function, int string, List *args)
{
	Datum n_words;

	if (!constant_argument(translator, lsecond(args), "the number of words", VALUE_STRING, &string,
						   &n_words))
		return string;
	if (!key_words_are_valid(DatumGetInt32(n_words)))
		return emit_failure(translator, VALUE_STRING);
	return emit(translator, (ExprNode){.op = EXPR_SORT_KEY,
									   .type = VALUE_STRING,
									   .args = {string, NO_NODE, NO_NODE},
									   .number = DatumGetInt32(n_words)});
}

int
emit_key_words(Translator *translator, NullableDatum value)
{
	if (value.isnull)
		return emit_null(translator, VALUE_STRING);

	ArrayType *array = DatumGetArrayTypeP(value.value);
	Datum *words;
	bool *nulls;
	int n_words;

	deconstruct_array(array, INT8OID, sizeof(int64), true, TYPALIGN_DOUBLE, &words, &nulls,
					  &n_words);

	bool is_key = n_words == 0 || (ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1);

	for (int i = 0; is_key && i < n_words; i++)
	{
		is_key = !nulls[i] && DatumGetInt64(words[i]) >= 0;
		words[i] = pg_hton64(words[i]);
	}
	if (!is_key)
		return REFUSE(translator, REWRITE_HINT,
					  "an array that gpu.sort_key could not return is not supported");
	return emit_string(translator, (const char *) words, n_words * sizeof(Datum));
}
