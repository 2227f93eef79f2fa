/*
 * strings.c
 *	  gpu.reverse_utf8 and gpu.sort_key, called on one value in the backend.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "common/compat.h"
#include "core/scalar/text_build.h"
#include "functions/strings.h"

PG_FUNCTION_INFO_V1(gpu_reverse_utf8);
PG_FUNCTION_INFO_V1(gpu_sort_key);

static Value
string_value(const struct varlena *string)
{
	return value_string((const uint8 *) VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
}

Datum
gpu_reverse_utf8(PG_FUNCTION_ARGS)
{
	Value string = string_value(PG_GETARG_BYTEA_PP(0));
	bytea *result = palloc(VARHDRSZ + string.length);

	SET_VARSIZE(result, VARHDRSZ + string.length);
	text_reverse_broken(string, (uint8 *) VARDATA(result));
	PG_RETURN_BYTEA_P(result);
}

Datum
gpu_sort_key(PG_FUNCTION_ARGS)
{
	int n_words = PG_GETARG_INT32(1);

	if (!key_words_are_valid(n_words))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("number of words must be between 1 and %d", KEY_MAX_WORDS));

	/* Of a TOASTed string, only the prefix is read. */
	Value prefix = string_value(PG_GETARG_TEXT_P_SLICE(0, 0, n_words * KEY_WORD_BYTES));
	Datum *words = palloc(n_words * sizeof(Datum));

	for (int i = 0; i < n_words; i++)
		words[i] = Int64GetDatum(text_key_word(prefix, i));
	PG_RETURN_ARRAYTYPE_P(
		construct_array(words, n_words, INT8OID, sizeof(int64), true, TYPALIGN_DOUBLE));
}
