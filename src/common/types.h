/*
 * types.h
 *	  The SQL types that the engine holds, and how their datums become its values and come back.
 *
 * A type that the engine computes on is a row of types.c, which names one of these conversions. An
 * array is a list of its elements. Any other type is opaque: the engine holds its bytes as they
 * are.
 */
#ifndef COMMON_TYPES_H
#define COMMON_TYPES_H

#include "core/base/value.h"

/* clang-format off */
/*
 * Of types that are passed by value: X(name, C type in a tuple, from a Datum, Value's constructor)
 */
#define FOR_EACH_NUMBER_CONVERSION(X) \
	X(BOOL,   bool,   DatumGetBool,     value_int) \
	X(CHAR,   char,   DatumGetChar,     value_int) \
	X(INT2,   int16,  DatumGetInt16,    value_int) \
	X(INT4,   int32,  DatumGetInt32,    value_int) \
	X(OID,    Oid,    DatumGetObjectId, value_int) \
	X(FLOAT4, float4, DatumGetFloat4,   value_float) \
	X(WORD,   int64,  DatumGetInt64,    value_int) /* the 8 bytes as they are, a double's too */
/* clang-format on */

#define CONVERSION_NAME(name, ...) CONVERT_##name,
typedef enum Conversion
{
	CONVERT_NOTHING,
	CONVERT_NUMERIC,
	CONVERT_FIXED, /* a string of the type's length */
	CONVERT_VARLENA,
	CONVERT_ARRAY, /* a list of core/scalar/list.h */
	FOR_EACH_NUMBER_CONVERSION(CONVERSION_NAME)
} Conversion;
#undef CONVERSION_NAME

typedef struct CachedType
{
	Oid oid;
	ValueType value_type;
	Conversion conversion;
	int16 length; /* with CONVERT_FIXED */
	bool is_opaque;
	Oid element; /* with CONVERT_ARRAY */
} CachedType;

/* NULL for a pseudo-type, such as record. A domain has the row of its base type. */
extern const CachedType *cached_type(Oid type);
extern bool cache_value_type(Oid type, ValueType *value_type);

/* As getBaseType(), but with no look at the catalog for a built-in type. */
extern Oid base_type(Oid type);

/* Text, varchar or char(n), or a domain over one. */
extern bool type_is_text(Oid type);
extern bool type_is_list(Oid type);

/* Text whose equal values have equal bytes, which a bpchar without a length lacks. */
extern bool type_can_be_ranked(Oid type, int32 typmod);

/* How far the engine can compare a type's values as its default operators do, collations aside. */
typedef enum Comparing
{
	COMPARES_NOTHING,
	COMPARES_EQUALITY,
	COMPARES_ORDER
} Comparing;

extern Comparing type_comparing(Oid type);

/* Neither takes a NULL. A string's value points into the datum or a copy; a list is always new. */
extern Value datum_to_value(const CachedType *type, Datum datum);
extern Datum value_to_datum(const CachedType *type, Value value);

/* lists.c: those two for an array, and the most bytes in the list of one that has so many. */
extern Value array_to_value(Oid element_type, Datum array);
extern Datum value_to_array(Oid element_type, Value list);
extern uint64 most_list_bytes(uint64 array_bytes);

/* Are the value's bits its datum? */
static inline bool
value_is_datum(const CachedType *type)
{
	return type->value_type == VALUE_INT || type->conversion == CONVERT_WORD;
}

/* The bits of the value of a number in a tuple. With a constant conversion, this has no branch. */
static pg_attribute_always_inline int64
stored_number(const char *data, Conversion conversion)
{
	switch (conversion)
	{
#define STORED_NUMBER(name, stored, from_datum, to_value) \
	case CONVERT_##name:                                  \
		return to_value(*(const stored *) data).i;
		FOR_EACH_NUMBER_CONVERSION(STORED_NUMBER)
#undef STORED_NUMBER
		default:
			pg_unreachable();
	}
}

#endif /* COMMON_TYPES_H */
