/*
 * types.c
 *	  The SQL types that the engine holds, and how their datums become its values and come back.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "common/types.h"

StaticAssertDecl(FLOAT8PASSBYVAL, "a Value's bits must fit in a Datum");

#define TYPE(oid_, value_type_, conversion_, length_)                            \
	{                                                                            \
		.oid = (oid_), .value_type = (value_type_), .conversion = (conversion_), \
		.length = (length_)                                                      \
	}

/* clang-format off */
static const CachedType types[] = {
	TYPE(BOOLOID,        VALUE_INT,     CONVERT_BOOL,    0),
	TYPE(INT2OID,        VALUE_INT,     CONVERT_INT2,    0),
	TYPE(INT4OID,        VALUE_INT,     CONVERT_INT4,    0),
	TYPE(INT8OID,        VALUE_INT,     CONVERT_WORD,    0),
	TYPE(FLOAT4OID,      VALUE_FLOAT,   CONVERT_FLOAT4,  0),
	TYPE(FLOAT8OID,      VALUE_FLOAT,   CONVERT_WORD,    0),
	TYPE(NUMERICOID,     VALUE_NUMERIC, CONVERT_NUMERIC, 0),
	TYPE(TEXTOID,        VALUE_STRING,  CONVERT_VARLENA, 0),
	TYPE(VARCHAROID,     VALUE_STRING,  CONVERT_VARLENA, 0),
	TYPE(BPCHAROID,      VALUE_STRING,  CONVERT_VARLENA, 0),
	TYPE(BYTEAOID,       VALUE_STRING,  CONVERT_VARLENA, 0),
	TYPE(JSONBOID,       VALUE_STRING,  CONVERT_VARLENA, 0),
	TYPE(UUIDOID,        VALUE_STRING,  CONVERT_FIXED,   UUID_LEN),
	TYPE(DATEOID,        VALUE_INT,     CONVERT_INT4,    0),
	TYPE(TIMEOID,        VALUE_INT,     CONVERT_WORD,    0),
	TYPE(TIMESTAMPOID,   VALUE_INT,     CONVERT_WORD,    0),
	TYPE(TIMESTAMPTZOID, VALUE_INT,     CONVERT_WORD,    0),
	TYPE(INTERVALOID,    VALUE_STRING,  CONVERT_FIXED,   sizeof(Interval)),
};
/* clang-format on */

static const CachedType any_enum = TYPE(ANYENUMOID, VALUE_INT, CONVERT_OID, 0);

/* An array whose elements are a domain over another is opaque. */
static CachedType
describe_type(Oid oid)
{
	Oid element = get_element_type(oid);
	CachedType type = {.oid = oid, .value_type = VALUE_STRING};
	bool by_value;

	get_typlenbyval(oid, &type.length, &by_value);
	if (OidIsValid(element) && cached_type(element) != NULL && !type_is_list(element))
	{
		type.conversion = CONVERT_ARRAY;
		type.element = element;
		return type;
	}
	type.is_opaque = true;
	type.conversion = type.length < 0 ? CONVERT_VARLENA : CONVERT_FIXED;
	if (by_value)
	{
		type.value_type = VALUE_INT;
		type.conversion = type.length == 1	 ? CONVERT_CHAR
						  : type.length == 2 ? CONVERT_INT2
						  : type.length == 4 ? CONVERT_INT4
											 : CONVERT_WORD;
	}
	return type;
}

/* The table only gives each type an address that lasts. Its entry is written afresh each time. */
static const CachedType *
unlisted_type(Oid oid)
{
	static HTAB *described;
	HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(CachedType)};
	CachedType type = describe_type(oid);

	if (described == NULL)
		described = hash_create("pg_gpu types", 16, &control, HASH_ELEM | HASH_BLOBS);
	return memcpy(hash_search(described, &oid, HASH_ENTER, NULL), &type, sizeof(type));
}

/* Planning asks for the same few types hundreds of times. */
static const CachedType *
listed_type(Oid oid)
{
	static const CachedType *recent[61];
	const CachedType **slot = &recent[oid % lengthof(recent)];

	if (*slot != NULL && (*slot)->oid == oid)
		return *slot;
	for (size_t i = 0; i < lengthof(types); i++)
		if (types[i].oid == oid)
			return *slot = &types[i];
	return NULL;
}

const CachedType *
cached_type(Oid type)
{
	const CachedType *listed = listed_type(type);

	if (listed != NULL)
		return listed;
	switch (get_typtype(type))
	{
		case TYPTYPE_DOMAIN:
			return cached_type(base_type(type));
		case TYPTYPE_ENUM:
			return &any_enum;
		case TYPTYPE_PSEUDO:
		case '\0':
			return NULL;
		default:
			return unlisted_type(type);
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

/* The domains of information_schema have later OIDs. */
Oid
base_type(Oid type)
{
	return type < FirstGenbkiObjectId ? type : getBaseType(type);
}

bool
type_is_text(Oid type)
{
	const CachedType *cached = cached_type(type);

	return cached != NULL &&
		   (cached->oid == TEXTOID || cached->oid == VARCHAROID || cached->oid == BPCHAROID);
}

bool
type_can_be_ranked(Oid type, int32 typmod)
{
	return type_is_text(type) && (getBaseTypeAndTypmod(type, &typmod) != BPCHAROID || typmod >= 0);
}

bool
type_is_list(Oid type)
{
	const CachedType *cached = cached_type(type);

	return cached != NULL && cached->conversion == CONVERT_ARRAY;
}

/* A B-tree's operator class says so, in order that an index may store equal keys once. */
static bool
equal_values_have_equal_bytes(Oid type)
{
	const TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
	Oid input = entry->btree_opintype;
	Oid test = get_opfamily_proc(entry->btree_opf, input, input, BTEQUALIMAGE_PROC);

	return OidIsValid(test) &&
		   DatumGetBool(OidFunctionCall1Coll(test, C_COLLATION_OID, ObjectIdGetDatum(input)));
}

/* Lists compare by their bytes. */
static Comparing
list_comparing(const CachedType *element)
{
	if (element == &any_enum)
		return COMPARES_EQUALITY;
	if (element->value_type == VALUE_FLOAT || element->value_type == VALUE_NUMERIC ||
		element->oid == BPCHAROID || element->oid == INTERVALOID)
		return COMPARES_NOTHING;
	return type_comparing(element->oid);
}

Comparing
type_comparing(Oid type)
{
	const CachedType *cached = cached_type(type);

	if (cached == NULL || cached->oid == JSONBOID)
		return COMPARES_NOTHING;
	if (cached->conversion == CONVERT_ARRAY)
		return list_comparing(cached_type(cached->element));
	if (cached->is_opaque)
		return equal_values_have_equal_bytes(cached->oid) ? COMPARES_EQUALITY : COMPARES_NOTHING;
	return COMPARES_ORDER;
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
		case CONVERT_FIXED:
			return value_string((const uint8 *) DatumGetPointer(datum), type->length);
		case CONVERT_ARRAY:
			return array_to_value(type->element, datum);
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
		case CONVERT_FIXED:
			Assert(value.length == (uint32) type->length);
			return PointerGetDatum(memcpy(palloc(value.length), value.bytes, value.length));
		case CONVERT_ARRAY:
			return value_to_array(type->element, value);
		case CONVERT_VARLENA:
			return PointerGetDatum(
				cstring_to_text_with_len((const char *) value.bytes, (int) value.length));
		default:
			Assert(value_is_datum(type));
			return Int64GetDatum(value.i);
	}
}
