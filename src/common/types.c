/*
 * types.c
 *	  The SQL types that the engine holds, and how their datums become its values and come back.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "common/types.h"

StaticAssertDecl(FLOAT8PASSBYVAL, "a Value's bits must fit in a Datum");

/* clang-format off */
static const CachedType types[] = {
	{BOOLOID,        VALUE_INT,     CONVERT_BOOL},
	{INT2OID,        VALUE_INT,     CONVERT_INT2},
	{INT4OID,        VALUE_INT,     CONVERT_INT4},
	{INT8OID,        VALUE_INT,     CONVERT_WORD},
	{FLOAT4OID,      VALUE_FLOAT,   CONVERT_FLOAT4},
	{FLOAT8OID,      VALUE_FLOAT,   CONVERT_WORD},
	{NUMERICOID,     VALUE_NUMERIC, CONVERT_NUMERIC},
	{TEXTOID,        VALUE_STRING,  CONVERT_VARLENA},
	{VARCHAROID,     VALUE_STRING,  CONVERT_VARLENA},
	{BPCHAROID,      VALUE_STRING,  CONVERT_VARLENA},
	{BYTEAOID,       VALUE_STRING,  CONVERT_VARLENA},
	{UUIDOID,        VALUE_STRING,  CONVERT_UUID},
	{DATEOID,        VALUE_INT,     CONVERT_INT4},
	{TIMEOID,        VALUE_INT,     CONVERT_WORD},
	{TIMESTAMPOID,   VALUE_INT,     CONVERT_WORD},
	{TIMESTAMPTZOID, VALUE_INT,     CONVERT_WORD},
};
/* clang-format on */

static const CachedType any_enum = {ANYENUMOID, VALUE_INT, CONVERT_OID};

const CachedType *
cached_type(Oid type)
{
	for (size_t i = 0; i < lengthof(types); i++)
		if (types[i].oid == type)
			return &types[i];
	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return cached_type(getBaseType(type));
		case TYPTYPE_ENUM:
			return &any_enum;
		default:
			return NULL;
	}
}

bool
cache_value_type(Oid type, ValueType *value_type)
{
	const CachedType *cached = cached_type(type);

	if (cached != NULL)
		*value_type = cached->value_type;
	return cached != NULL;
}

char *
cached_type_names(void)
{
	StringInfoData names;

	initStringInfo(&names);
	for (size_t i = 0; i < lengthof(types); i++)
		appendStringInfo(&names, "%s, ", format_type_be(types[i].oid));
	appendStringInfoString(&names, "enums, and domains over these");
	return names.data;
}

Value
datum_to_value(const CachedType *type, Datum datum)
{
	switch (type->conversion)
	{
#define FROM_DATUM(name, stored, from_datum, to_value) \
	case CONVERT_##name:                               \
		return to_value(from_datum(datum));
		FOR_EACH_NUMBER_CONVERSION(FROM_DATUM)
#undef FROM_DATUM
		case CONVERT_NUMERIC:
			return numeric_to_value(datum);
		case CONVERT_UUID:
			return value_string((const uint8 *) DatumGetPointer(datum), UUID_LEN);
		case CONVERT_VARLENA:
		{
			struct varlena *string = PG_DETOAST_DATUM_PACKED(datum);

			return value_string((const uint8 *) VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
		}
		case CONVERT_NOTHING:
			break;
	}
	pg_unreachable();
}

/* A uuid points to the value's bytes. */
Datum
value_to_datum(const CachedType *type, Value value)
{
	Assert(!value.is_null);
	switch (type->conversion)
	{
		case CONVERT_FLOAT4:
			return Float4GetDatum((float4) value.f);
		case CONVERT_NUMERIC:
			return NumericGetDatum(value_to_numeric(value));
		case CONVERT_UUID:
			Assert(value.length == UUID_LEN);
			return PointerGetDatum(value.bytes);
		case CONVERT_VARLENA:
			return PointerGetDatum(
				cstring_to_text_with_len((const char *) value.bytes, (int) value.length));
		default:
			Assert(value_is_datum(type));
			return Int64GetDatum(value.i);
	}
}
