/*
 * lists.c
 *	  Between SQL arrays and the engine's lists, which core/scalar/list.h describes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "common/types.h"
#include "core/scalar/list.h"

/* A list may take this many times its array's bytes, as a boolean takes 9 and a NULL only a bit. */
#define MOST_GROWTH 9

/* An array whose list would be longer by more than this stays raw. */
#define MOST_EXTRA_BYTES (1u << 20)

uint64
most_list_bytes(uint64 array_bytes)
{
	return Min(MOST_GROWTH * array_bytes, array_bytes + MOST_EXTRA_BYTES);
}

/* Writes the list, unless "to" is NULL, and returns its length; or -1 if there is none. */
static int64
write_list(uint8 *to, ArrayType *array, const CachedType *type)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	int64 most = (int64) Min(most_list_bytes(VARSIZE(array) - VARHDRSZ), MAX_STRING_BYTES);
	NullableDatum element;
	int64 length = 0;

	while (length <= most && array_iterate(elements, &element.value, &element.isnull))
	{
		Value value = element.isnull ? value_null() : datum_to_value(type, element.value);

		CHECK_FOR_INTERRUPTS();
		if (type->value_type == VALUE_NUMERIC && value.form == DECIMAL_UNFIT)
			length = most + 1;
		else
			length += (int64) list_put(to != NULL ? to + length : NULL, value, type->value_type);
	}
	array_free_iterator(elements);
	return length <= most ? length : -1;
}

Value
array_to_value(Oid element_type, Datum datum)
{
	ArrayType *array = DatumGetArrayTypeP(datum);
	const CachedType *type = cached_type(element_type);
	bool is_plain = ARR_NDIM(array) == 0 ||
					(ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1 && ARR_DIMS(array)[0] > 0);
	int64 length = is_plain ? write_list(NULL, array, type) : -1;
	uint32 size = length >= 0 ? (uint32) length : 1 + VARSIZE(array) - VARHDRSZ;
	uint8 *list = palloc(size);

	if (length >= 0)
		write_list(list, array, type);
	else
	{
		list[0] = LIST_RAW;
		memcpy(list + 1, VARDATA(array), size - 1);
	}
	if (PointerGetDatum(array) != datum)
		pfree(array);
	return value_string(list, size);
}

Datum
value_to_array(Oid element_type, Value list)
{
	if (list.length > 0 && list.bytes[0] == LIST_RAW)
		return PointerGetDatum(
			cstring_to_text_with_len((const char *) list.bytes + 1, (int) list.length - 1));

	const CachedType *type = cached_type(element_type);
	ArrayBuildState *array = initArrayResult(element_type, CurrentMemoryContext, false);
	ListReader reader = list_reader(list, type->value_type);
	Value element;

	while (list_next(&reader, &element))
	{
		CHECK_FOR_INTERRUPTS();
		if (reader.n_zeros > 0)
			element = list_unescape(palloc(element.length), element);
		accumArrayResult(array, element.is_null ? 0 : value_to_datum(type, element),
						 element.is_null, element_type, CurrentMemoryContext);
	}
	if (reader.failed)
		elog(ERROR, "the engine returned a damaged array");
	return makeArrayResult(array, CurrentMemoryContext);
}
