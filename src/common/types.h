/*
 * types.h
 *	  The SQL types that the engine holds, and how their datums become its values and come back.
 *
 * A type is a row of types.c, which names one of these conversions.
 */
#ifndef COMMON_TYPES_H
#define COMMON_TYPES_H

#include "core/base/value.h"

/* clang-format off */
/* Of types that are passed by value: X(name, C type in a tuple, from a Datum, Value's constructor) */
#define FOR_EACH_NUMBER_CONVERSION(X) \
	X(BOOL,   bool,   DatumGetBool,     value_int) \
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
	CONVERT_UUID,
	CONVERT_VARLENA,
	FOR_EACH_NUMBER_CONVERSION(CONVERSION_NAME)
} Conversion;
#undef CONVERSION_NAME

typedef struct CachedType
{
	Oid oid;
	ValueType value_type;
	Conversion conversion;
} CachedType;

/* NULL if the type cannot be cached. A domain has the row of its base type. */
extern const CachedType *cached_type(Oid type);
extern bool cache_value_type(Oid type, ValueType *value_type);
extern char *cached_type_names(void);

/* Neither takes a NULL. A string's value points into the datum, or into a detoasted copy. */
extern Value datum_to_value(const CachedType *type, Datum datum);
extern Datum value_to_datum(const CachedType *type, Value value);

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
