/*
 * text_keys.h
 *	  Strings as the keys of a hash table in the backend. None may be TOASTed.
 */
#ifndef FUNCTIONS_TEXT_KEYS_H
#define FUNCTIONS_TEXT_KEYS_H

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "core/scalar/compare.h"

typedef struct TextKeys
{
	Oid collation;
	bool by_bytes; /* otherwise PostgreSQL compares them, or says that there is no collation */
} TextKeys;

static inline TextKeys
text_keys(Oid collation)
{
	return (TextKeys){collation, OidIsValid(collation) && get_collation_isdeterministic(collation)};
}

static inline Value
text_view(Datum string)
{
	const char *varlena = DatumGetPointer(string);

	return value_string((const uint8 *) VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena));
}

/* The high half, since the engine returns groups in the order of the low. */
static inline uint32
text_keys_hash(const TextKeys *keys, Datum key)
{
	if (keys->by_bytes)
		return text_hash(0, text_view(key)) >> 32;
	return DatumGetUInt32(DirectFunctionCall1Coll(hashtext, keys->collation, key));
}

static inline bool
text_keys_equal(const TextKeys *keys, Datum a, Datum b)
{
	Value x = text_view(a);
	Value y = text_view(b);

	if (keys->by_bytes)
		return x.length == y.length && memcmp(x.bytes, y.bytes, x.length) == 0;
	return DatumGetBool(DirectFunctionCall2Coll(texteq, keys->collation, a, b));
}

#endif /* FUNCTIONS_TEXT_KEYS_H */
