/*
 * lists.c
 *	  Reading one of the engine's lists, or its items, as a SQL array.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "cache/registry/columns.h"
#include "common/compat.h"
#include "common/numeric_value.h"
#include "core/scalar/items.h"
#include "core/scalar/list.h"
#include "executor/lists.h"

static Datum
element_datum(Value element, ValueType type)
{
	if (element.is_null)
		return 0;
	if (type == VALUE_NUMERIC)
		return NumericGetDatum(value_to_numeric(element));
	if (type != VALUE_STRING)
		return Int64GetDatum(element.i);

	bytea *string = palloc(VARHDRSZ + element.length);

	SET_VARSIZE(string, VARHDRSZ + list_unescape((uint8 *) VARDATA(string), element));
	return PointerGetDatum(string);
}

Datum
list_to_array(const uint8 *bytes, uint32 length, Oid array_type)
{
	Oid element_type = get_element_type(array_type);
	ValueType type = cached_type(element_type)->value_type;
	ArrayBuildState *array = initArrayResult(element_type, CurrentMemoryContext, false);

	for (const uint8 *at = bytes; at < bytes + length;)
	{
		Value element = list_next(&at, bytes + length, type);

		CHECK_FOR_INTERRUPTS();
		accumArrayResult(array, element_datum(element, type), element.is_null, element_type,
						 CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

Datum
items_to_array(const uint8 *bytes, uint32 length, Oid array_type)
{
	Oid element_type = get_element_type(array_type);
	const CachedType *type = cached_type(element_type);
	ArrayBuildState *array = initArrayResult(element_type, CurrentMemoryContext, false);

	for (const uint8 *at = bytes; at < bytes + length;)
	{
		Value element = item_next(&at, type->value_type == VALUE_STRING);

		CHECK_FOR_INTERRUPTS();
		accumArrayResult(array, element.is_null ? 0 : value_to_datum(type, element),
						 element.is_null, element_type, CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}
