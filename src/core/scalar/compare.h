/*
 * compare.h
 *	  PostgreSQL's order and equality on values, and a hash that agrees with them.
 */
#ifndef CORE_SCALAR_COMPARE_H
#define CORE_SCALAR_COMPARE_H

#include "core/scalar/decimal.h"
#include "core/scalar/text.h"

#define SIGN_BIT ((uint64_t) 1 << 63)
#define NAN_BITS ((uint64_t) 0x7FF8 << 48)

/* An unsigned word in the order of the numbers. number_of_rank() is the reverse. */
CORE_FN uint64_t
number_rank(Value value, ValueType type)
{
	uint64_t bits = (uint64_t) value.i;

	if (type == VALUE_INT)
		return bits ^ SIGN_BIT;
	if (value.f != value.f)
		bits = NAN_BITS;
	return (bits & SIGN_BIT) ? ~bits : bits | SIGN_BIT;
}

CORE_FN Value
number_of_rank(uint64_t rank, ValueType type)
{
	return value_int((int64_t) (type == VALUE_INT || (rank & SIGN_BIT) ? rank ^ SIGN_BIT : ~rank));
}

/* As number_rank(), but the same for equal numbers: -0 is 0. */
CORE_FN uint64_t
number_key(Value value, ValueType type)
{
	return type == VALUE_FLOAT && value.f == 0 ? SIGN_BIT : number_rank(value, type);
}

/* Neither may be NULL. */
CORE_FN int
value_compare(Value a, Value b, ValueType type)
{
	if (type == VALUE_STRING)
		return text_compare(a, b);
	if (type == VALUE_NUMERIC)
		return decimal_compare(a, b);

	uint64_t x = number_key(a, type);
	uint64_t y = number_key(b, type);

	return (x > y) - (x < y);
}

/* NULL is the same as NULL. */
CORE_FN bool
value_same(Value a, Value b, ValueType type)
{
	if (a.is_null || b.is_null)
		return a.is_null && b.is_null;
	if (type == VALUE_NUMERIC)
		return decimal_compare(a, b) == 0;
	return type == VALUE_STRING ? text_equal(a, b) : number_key(a, type) == number_key(b, type);
}

CORE_FN uint64_t
hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
	hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93u;
	return hash ^ (hash >> 32);
}

CORE_FN uint64_t
text_hash(uint64_t hash, Value text)
{
	uint32_t i = 0;

	for (; text.length - i >= 8; i += 8)
		hash = hash_mix(hash, text_word(text, i, 8));
	return hash_mix(hash + text.length, text_word(text, i, text.length - i));
}

CORE_FN uint64_t
value_hash(uint64_t hash, Value value, ValueType type)
{
	if (value.is_null)
		return hash_mix(hash, 1);
	if (type == VALUE_NUMERIC)
	{
		UWide rank = decimal_rank(value);

		return hash_mix(hash_mix(hash, (uint64_t) (rank >> 64)), (uint64_t) rank);
	}
	return type == VALUE_STRING ? text_hash(hash, value) : hash_mix(hash, number_key(value, type));
}

#endif /* CORE_SCALAR_COMPARE_H */
