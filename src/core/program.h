/*
 * program.h
 *	  The evaluator of compiled expressions.
 *
 * It is a machine with one accumulator. An operator of two operands takes the second from its
 * instruction if that is a constant, and otherwise the first from a stack. Jumps go only forward.
 * The engine's compiler guarantees the operands' types and the depth of the stack.
 */
#ifndef CORE_PROGRAM_H
#define CORE_PROGRAM_H

#include "core/arithmetic.h"
#include "core/atomic.h"
#include "core/column.h"
#include "core/compare.h"
#include "core/protobuf.h"

/* Reading a wide sum takes one more than the query's own nesting. */
#define PROGRAM_MAX_STACK (QUERY_MAX_STACK + 1)

/* ANDs and ORs whose second operand is being evaluated: the bits of a word. */
#define PROGRAM_MAX_PENDING 64

/* Bits of the word in which a kernel reports to the host. */
#define FAULT_ROW 1		   /* PostgreSQL would, or might, raise an error */
#define FAULT_TABLE_FULL 2 /* the group table must grow */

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

	/* The rest give NULL if an operand is NULL. */
	OP_EQUAL,	/* detail is the result for equal operands */
	OP_COMPARE, /* detail's bits 0, 1 and 2 are the results for less, equal and greater */
	OP_ARITHMETIC,
	OP_INT_TO_FLOAT,
	OP_FLOAT_TO_INT,
	OP_NARROW, /* the low and high words of a sum that must fit in the low */
	OP_LIKE,
	OP_REVERSE,
	OP_PROTOBUF
} Opcode;

typedef struct __attribute__((aligned(8))) Instruction
{
	uint8_t opcode;
	uint8_t type; /* ValueType of the operands */
	uint8_t detail;
	uint8_t pops;	 /* the first operand is on the stack, and the second in the accumulator */
	uint32_t number; /* a column, the instructions to jump over, an ExprOp, or a flag */
	Value constant;
} Instruction;

/* Applies a strict operator to operands that are not NULL. False on an error. */
CORE_FN bool
apply_strict(const Instruction *instruction, Value *a, Value b)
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
		case OP_ARITHMETIC:
			if (type == VALUE_INT)
				return int_arithmetic((ExprOp) instruction->number, a->i, b.i, detail, &a->i);
			return float_arithmetic((ExprOp) instruction->number, a->f, b.f, detail, &a->f);
		case OP_INT_TO_FLOAT:
			a->f = int_to_float(a->i, detail);
			return true;
		case OP_FLOAT_TO_INT:
			return float_to_int(a->f, detail, &a->i);
		case OP_NARROW:
			return b.i == a->i >> 63;
		case OP_LIKE:
			*a = value_int(text_like(*a, b.bytes, b.length, detail));
			return true;
		case OP_REVERSE:
			*a = text_reversed(*a, detail);
			return true;
		default:
		{
			/* A copy, so that the accumulator's address is not taken and it stays in registers. */
			Value message = *a;
			bool ok = message.form == 0 &&
					  pb_evaluate(&message, b.bytes, (PbGetter) detail, instruction->number);

			*a = message;
			return ok;
		}
	}
}

/* After an error it sets FAULT_ROW and gives NULL. */
CORE_COLD Value
program_run(const Instruction *code, Row row, uint32_t *faults)
{
	Value stack[PROGRAM_MAX_STACK];
	uint32_t depth = 0;
	uint64_t pending_nulls = 0;
	Value top = value_null();

	for (;; code++)
	{
		const Instruction instruction = *code;
		Value second = instruction.constant;

		if (instruction.pops)
		{
			second = top;
			top = stack[--depth]; /* NOLINT(clang-analyzer-core.uninitialized.Assign) */
		}
		switch (instruction.opcode)
		{
			case OP_RETURN:
				return top;
			case OP_CONST:
				top = second;
				break;
			case OP_COLUMN:
				top = column_value(&row.columns[instruction.number], row.index);
				break;
			case OP_CODE:
				top = column_is_null(&row.columns[instruction.number], row.index)
						  ? value_null()
						  : value_int(column_int(&row.columns[instruction.number], row.index));
				break;
			case OP_PUSH:
				stack[depth++] = top;
				break;
			case OP_JUMP:
				code += instruction.number;
				break;
			case OP_JUMP_UNLESS_TRUE:
				if (top.is_null || top.i == 0)
					code += instruction.number;
				break;
			case OP_JUMP_UNLESS_NULL:
				if (!top.is_null)
					code += instruction.number;
				break;
			case OP_LOGIC_FIRST:
				if (!top.is_null && top.i == instruction.detail)
					code += instruction.number;
				else
					pending_nulls = pending_nulls << 1 | top.is_null;
				break;
			case OP_LOGIC_SECOND:
				if ((pending_nulls & 1) && top.i != instruction.detail)
					top = value_null();
				pending_nulls >>= 1;
				break;
			case OP_NOT:
				top.i = top.i == 0;
				break;
			case OP_IS_NULL:
				top = value_int(top.is_null);
				break;
			case OP_NOT_DISTINCT:
				top = value_int(value_same(top, second, (ValueType) instruction.type));
				break;
			default:
				if (top.is_null || second.is_null)
					top = value_null();
				else if (!apply_strict(&instruction, &top, second))
				{
					if (!(load_shared32(faults) & FAULT_ROW))
						atomic_or32(faults, FAULT_ROW);
					return value_null();
				}
				break;
		}
	}
}

/* What a kernel needs to evaluate expressions over rows. */
typedef struct Input
{
	RowSource source;
	const Instruction *filter; /* or NULL */
	uint32_t *faults;
} Input;

CORE_FN bool
row_passes(const Input *input, const Tile *tile, uint32_t i)
{
	if (!tile_shows(tile, i))
		return false;
	if (input->filter == NULL)
		return true;

	Value verdict = program_run(input->filter, tile_row(tile, i), input->faults);

	return !verdict.is_null && verdict.i != 0;
}

#endif /* CORE_PROGRAM_H */
