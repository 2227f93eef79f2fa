/*
 * operators.h
 *	  The instructions of core/program.h, and what the strict ones compute.
 */
#ifndef CORE_OPERATORS_H
#define CORE_OPERATORS_H

#include "core/arithmetic.h"
#include "core/array.h"
#include "core/compare.h"
#include "core/datetime.h"
#include "core/protobuf.h"
#include "core/search.h"
#include "core/text_build.h"
#include "core/text_search.h"

typedef enum Opcode
{
	OP_RETURN,
	OP_CONST,
	OP_COLUMN,
	OP_CODE, /* a dictionary column's code, not its string */
	OP_PUSH,
	OP_JUMP,
	OP_JUMP_UNLESS_TRUE,
	OP_JUMP_UNLESS_NULL,
	OP_LOGIC_FIRST, /* detail is the value that decides: 0 for AND, 1 for OR */
	OP_LOGIC_SECOND,
	OP_NOT,
	OP_IS_NULL,
	OP_NOT_DISTINCT,
	OP_SHARED_WALK,	   /* detail is which; number and the constant are as for pb_shared_part() */
	OP_ARRAY_CONTAINS, /* type is that of the elements, here and in OP_ARRAY_TO_LIST */

	/* The rest give NULL if an operand is NULL. */
	OP_EQUAL,	/* detail is the result for equal operands */
	OP_COMPARE, /* detail's bits 0, 1 and 2 are the results for less, equal and greater */
	OP_WIDEN,	/* the low and high words of a sum, as a numeric */
	OP_LIKE,
	OP_REVERSE,
	OP_LENGTH,
	OP_STARTS_WITH,
	OP_TRIM,
	OP_POSITION,
	OP_ARRAY_LENGTH,
	OP_SEARCH, /* the constant points to a SearchTable */

	/* And these can fail. */
	OP_FIRST_FALLIBLE,
	OP_FAULT = OP_FIRST_FALLIBLE, /* raises the fault in number, whatever the operand */
	OP_CHECK_FIT,
	OP_NARROW,	 /* the low and high words of a sum that must fit in the low */
	OP_NO_CARRY, /* the rest and the carry of a numeric sum that must fit */
	OP_ARITHMETIC,
	OP_CAST, /* to another ValueType, which is in number */
	OP_ROUND,
	OP_SKIP,
	OP_TAKE,
	OP_SPLIT_PART,
	OP_CONCAT,
	OP_REVERSE_UTF8,
	OP_SORT_KEY,
	OP_ELEMENT, /* the constant points to Values; one whose form is FORM_FAILS is an error */
	OP_DATETIME,
	OP_PROTOBUF,
	OP_PROTOBUF_ARRAY, /* see core/array.h */
	OP_ARRAY_TO_LIST,
	OP_UNFRAME
} Opcode;

#define FORM_FAILS UINT16_MAX

typedef struct __attribute__((aligned(8))) Instruction
{
	uint8_t opcode;
	uint8_t type; /* ValueType of the operands */
	uint8_t detail;
	uint8_t pops;	 /* the first operand is on the stack, and the second in the accumulator */
	uint32_t number; /* a column, the instructions to jump over, an ExprOp, a type or a flag */
	Value constant;
} Instruction;

typedef struct Outcome
{
	Value value;
	bool ok;
} Outcome;

CORE_FN bool
apply_cast(Value *a, ValueType from, ValueType to, uint32_t width)
{
	Value in = *a;

	*a = value_int(0);
	if (from == VALUE_FLOAT)
		return float_to_int(in.f, width, &a->i);
	if (from == VALUE_NUMERIC && to == VALUE_FLOAT)
		return decimal_to_float(in, width, &a->f);
	if (from == VALUE_NUMERIC)
	{
		bool ok = in.form != DECIMAL_NAN && decimal_round(in, 0, ROUND_HALF_AWAY, &in);

		a->i = in.i;
		return ok && decimal_is_narrow(in) && int_fits(in.i, width);
	}
	*a = to == VALUE_FLOAT	   ? value_float(int_to_float(in.i, width))
		 : to == VALUE_NUMERIC ? value_decimal(in.i, 0)
							   : value_digits(in.i);
	return true;
}

CORE_COLD Outcome
apply_builder(const Instruction *instruction, Value a, Value b, const Arena *arena)
{
	uint64_t length = instruction->opcode == OP_SORT_KEY ? instruction->number * sizeof(int64_t)
														 : (uint64_t) a.length + b.length;
	Outcome out = {a, length <= MAX_STRING_BYTES};

	uint8_t *bytes = out.ok ? arena_take(arena, length) : NULL;

	out.ok = bytes != NULL;
	if (!out.ok)
		return out;
	out.value = value_string(bytes, (uint32_t) length);
	if (instruction->opcode == OP_CONCAT)
		text_concat(a, b, (uint64_t *) bytes);
	else if (instruction->opcode == OP_REVERSE_UTF8)
		text_reverse_broken(a, bytes);
	else
		for (uint32_t w = 0; w < instruction->number; w++)
		{
			int64_t word = text_key_word(a, w);

			for (int shift = 56; shift >= 0; shift -= 8)
				*bytes++ = (uint8_t) (word >> shift);
		}
	return out;
}

/* The operators with much code, kept apart so that they cost the others no registers. */
CORE_COLD Outcome
apply_heavy(const Instruction *instruction, Value a, Value b, const Arena *arena)
{
	ValueType type = (ValueType) instruction->type;
	uint32_t detail = instruction->detail;
	Outcome out = {a, true};

	switch (instruction->opcode)
	{
		case OP_WIDEN:
			out.value = value_decimal((Wide) ((UWide) (uint64_t) b.i << 64 | (uint64_t) a.i), 0);
			break;
		case OP_LENGTH:
			out.value = value_int(text_characters(a, detail));
			break;
		case OP_SKIP:
			out.ok = text_slice(&out.value, text_character_bytes(a, b.i, detail), a.length);
			break;
		case OP_TAKE:
			out.ok = text_slice(&out.value, 0, text_character_bytes(a, b.i, detail));
			break;
		case OP_STARTS_WITH:
			out.value = value_int(text_has_prefix(a, b));
			break;
		case OP_TRIM:
			out.value = text_trimmed(a);
			break;
		case OP_SEARCH:
			out.value = value_int(search_find((const SearchTable *) b.bytes, a));
			break;
		case OP_POSITION:
			out.value = value_int(text_position(a, b, detail));
			break;
		case OP_SPLIT_PART:
			out.ok = text_split_part(&out.value, b, (int32_t) instruction->number);
			break;
		case OP_CONCAT:
		case OP_REVERSE_UTF8:
		case OP_SORT_KEY:
			return apply_builder(instruction, a, b, arena);
		case OP_ARITHMETIC:
			out.ok = decimal_arithmetic((ExprOp) instruction->number, a, b, &out.value);
			break;
		case OP_CAST:
			out.ok = apply_cast(&out.value, type, (ValueType) instruction->number, detail);
			break;
		case OP_ROUND:
			out.ok = decimal_round(a, b.i, (Rounding) detail, &out.value);
			break;
		case OP_DATETIME:
			out.ok = datetime_evaluate(&out.value, b.bytes);
			break;
		case OP_PROTOBUF:
			out.ok = a.form == 0 && pb_evaluate(&out.value, b.bytes, (PbGetter) detail,
												instruction->number, arena);
			break;
		case OP_PROTOBUF_ARRAY:
			out.ok = a.form == 0 && pb_evaluate_array(&out.value, b.bytes, (PbGetter) detail,
													  instruction->number, arena);
			break;
		case OP_UNFRAME:
			out.ok = a.form == 0 &&
					 pb_evaluate_unframe(&out.value, b, detail, instruction->number, arena);
			break;
		case OP_ARRAY_LENGTH:
			out.value = value_int(a.length);
			break;
		case OP_ARRAY_TO_LIST:
			out.ok = array_to_list(&out.value, type, arena);
			break;
		default:
			out.ok = false;
			break;
	}
	return out;
}

/* Whether the instruction runs without apply_heavy(), an array or a walk. */
CORE_FN bool
instruction_is_light(const Instruction *instruction)
{
	uint32_t opcode = instruction->opcode;

	return opcode <= OP_NOT_DISTINCT || opcode == OP_EQUAL || opcode == OP_COMPARE ||
		   opcode == OP_LIKE || opcode == OP_REVERSE || opcode == OP_FAULT ||
		   opcode == OP_CHECK_FIT || opcode == OP_NARROW || opcode == OP_NO_CARRY ||
		   opcode == OP_ELEMENT || (opcode == OP_ARITHMETIC && instruction->type != VALUE_NUMERIC);
}

/* Applies a strict operator to operands that are not NULL. False on an error. */
CORE_FN bool
apply_strict(const Instruction *instruction, Value *a, Value b, const Arena *arena, bool light)
{
	ValueType type = (ValueType) instruction->type;
	uint32_t detail = instruction->detail;

	switch (instruction->opcode)
	{
		case OP_EQUAL:
			*a = value_int(value_same(*a, b, type) == (bool) detail);
			return true;
		case OP_COMPARE:
		{
			int order = value_compare(*a, b, type);

			*a = value_int((detail >> ((order >= 0) + (order > 0))) & 1);
			return true;
		}
		case OP_LIKE:
			*a = value_int(text_like(*a, b.bytes, b.length, detail));
			return true;
		case OP_REVERSE:
			*a = text_reversed(*a, detail);
			return true;
		case OP_CHECK_FIT:
			return a->form != DECIMAL_UNFIT;
		case OP_NARROW:
			return b.i == a->i >> 63;
		case OP_NO_CARRY:
			return b.i == 0;
		case OP_ELEMENT:
			if ((uint64_t) a->i >= b.length)
				return false;
			*a = ((const Value *) b.bytes)[a->i];
			return a->form != FORM_FAILS;
		case OP_ARITHMETIC:
			if (type == VALUE_INT)
				return int_arithmetic((ExprOp) instruction->number, a->i, b.i, detail, &a->i);
			if (type == VALUE_FLOAT)
				return float_arithmetic((ExprOp) instruction->number, a->f, b.f, detail, &a->f);
			break;
		default:
			break;
	}

	if (light)
		return false;

	Outcome out = apply_heavy(instruction, *a, b, arena);

	*a = out.value;
	return out.ok;
}

#endif /* CORE_OPERATORS_H */
