/*
 * strip.h
 *	  The evaluator for expressions that are certain not to fail, a strip of rows at a time.
 *
 * Its values are 64-bit integers: integers, dictionary codes, and numerics of one scale. A float
 * passes through as its bits. Since nothing can fail, nothing need be skipped, so it has no jumps
 * and evaluates every row of the strip. Rows that are NULL or past the end hold anything.
 */
#ifndef CORE_EVAL_STRIP_H
#define CORE_EVAL_STRIP_H

#include "core/eval/column.h"
#include "core/scalar/compare.h"

#define STRIP_ALL ((1u << STRIP_ROWS) - 1)
#define SHORT_NULL 0xFFFF
#define STRIP_MAX_STACK 6
#define STRIP_MAX_TESTS (64 / STRIP_ROWS)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): r is declared */
#define FOR_STRIP_ROWS(r) CORE_UNROLL for (int r = 0; r < STRIP_ROWS; r++)

typedef struct Strip
{
	uint64_t at[STRIP_ROWS];
	uint32_t valid; /* a bit for each row that is not NULL */
} Strip;

/* A place in some table for each row. */
typedef struct __attribute__((aligned(16))) StripSlots
{
	uint32_t at[STRIP_ROWS];
} StripSlots;

/* Each changes the accumulator, using the instruction's operand if it has one. */
typedef enum StripOpcode
{
	STRIP_RETURN,
	STRIP_LOAD,
	STRIP_PUSH,
	STRIP_ADD,
	STRIP_SUBTRACT,
	STRIP_MULTIPLY,
	STRIP_DIVIDE, /* this and the next, of an unsigned 32-bit accumulator by a positive constant */
	STRIP_MODULO,
	STRIP_COMPARE,	 /* detail's bits 0, 1 and 2 are the results for less, equal and greater */
	STRIP_FLOAT_KEY, /* an integer in the order of the floats */
	STRIP_LOGIC,	 /* detail is the value that decides: 0 for AND, 1 for OR */
	STRIP_IS_NULL,
	STRIP_COALESCE,
	STRIP_TEST,	  /* remembers which rows are true, on a stack of its own */
	STRIP_CHOOSE, /* takes the operand in the rows that the latest test did not find true */
	STRIP_SHORT,  /* the constant points to "number" integers of 16 bits, or SHORT_NULL */
	STRIP_ELEMENT /* likewise to Values */
} StripOpcode;

typedef enum StripOperand
{
	OPERAND_NULL,
	OPERAND_CONSTANT,
	OPERAND_COLUMN, /* its position is in number */
	OPERAND_SUM,	/* the constant plus that column */
	OPERAND_DIFFERENCE,
	OPERAND_STACK
} StripOperand;

CORE_FN bool
opcode_has_table(uint32_t opcode)
{
	return opcode == STRIP_SHORT || opcode == STRIP_ELEMENT;
}

CORE_FN bool
operand_has_column(uint32_t operand)
{
	return operand >= OPERAND_COLUMN && operand <= OPERAND_DIFFERENCE;
}

CORE_FN bool
operand_has_constant(uint32_t operand)
{
	return operand == OPERAND_CONSTANT || operand == OPERAND_SUM || operand == OPERAND_DIFFERENCE;
}

typedef struct __attribute__((aligned(16))) StripInstruction
{
	uint8_t opcode;
	uint8_t operand;
	uint16_t detail;
	uint32_t number;
	union
	{
		uint64_t constant;
		const Value *table;
		const uint16_t *shorts;
	};
} StripInstruction;

/* The bits of a bitmap for the strip that begins at row "first". */
CORE_FN uint32_t
strip_bits(const uint64_t *bitmap, uint32_t first)
{
	return ((const uint8_t *) bitmap)[first / STRIP_ROWS];
}

/* A bit for each row of the tile's strip that the query may see. */
CORE_FN uint32_t
strip_shown(const Tile *tile, uint32_t strip)
{
	uint32_t i = strip * STRIP_ROWS;

	if (i >= tile->n_rows)
		return 0;

	uint32_t shown = (1u << CORE_MIN(tile->n_rows - i, STRIP_ROWS)) - 1;

	return tile->skip == NULL ? shown : shown & ~strip_bits(tile->skip, tile->first + i);
}

/* The same, or its bits of "kept", which is by id, unless that is NULL. */
CORE_FN uint32_t
strip_taken(const uint64_t *kept, const Tile *tile, uint32_t strip)
{
	return kept ? strip_bits(kept, tile->first_id + strip * STRIP_ROWS) : strip_shown(tile, strip);
}

CORE_FN StripSlots
strip_of_slots(const uint32_t *by_id, const Tile *tile, uint32_t strip)
{
	return ((const StripSlots *) (by_id + tile->first_id))[strip];
}

/* A key's digit is its distance from the least, or radix - 1 for NULL. */
CORE_FN void
strip_add_digits(StripSlots *slots, const Strip *keys, uint32_t min, uint32_t radix)
{
	FOR_STRIP_ROWS (r)
		slots->at[r] = slots->at[r] * radix +
					   ((keys->valid & (1u << r)) ? (uint32_t) keys->at[r] - min : radix - 1);
}

/*
 * Declares "packed", a strip's stored values. It is aligned so that the device reads it in as few
 * loads as it can, and is of whole words so that each value takes one instruction to unpack.
 */
#define LOAD_PACKED(type)                                                            \
	typedef struct __attribute__((aligned(CORE_MIN(16, STRIP_ROWS * sizeof(type))))) \
	{                                                                                \
		uint32_t words[STRIP_ROWS * sizeof(type) / 4];                               \
	} Packed;                                                                        \
	Packed packed = ((const Packed *) column->data)[first / STRIP_ROWS]

CORE_FN uint64_t
packed_value(const uint32_t *words, uint32_t r, uint32_t width)
{
	uint32_t low = words[r * width / 4];

#ifdef __CUDA_ARCH__
	if (width == 1)
		return __byte_perm(low, 0, 0x4440 + r % 4);
#endif
	if (width == 8)
		return (uint64_t) words[r * 2 + 1] << 32 | low;
	return low >> (r * width % 4 * 8) & (UINT32_MAX >> (32 - 8 * width));
}

CORE_FN uint64_t
widen_float(uint64_t bits)
{
	uint32_t low = (uint32_t) bits;
	float f;

	memcpy(&f, &low, sizeof(f));
	return double_to_bits(f);
}

#define READ_STRIP(type, convert)                                                      \
	do                                                                                 \
	{                                                                                  \
		LOAD_PACKED(type);                                                             \
		FOR_STRIP_ROWS (r)                                                             \
			strip.at[r] = convert(packed_value(packed.words, r, sizeof(type))) + base; \
	} while (0)

CORE_FN Strip
strip_of_column(const ColumnView *column, uint32_t first)
{
	uint64_t base = (uint64_t) column->base;
	Strip strip;

	strip.valid = column->valid == NULL ? STRIP_ALL : strip_bits(column->valid, first);
	if (column->width == 1)
		READ_STRIP(uint8_t, (uint64_t));
	else if (column->width == 2)
		READ_STRIP(uint16_t, (uint64_t));
	else if (column->width == 8)
		READ_STRIP(uint64_t, (uint64_t));
	else if (column->layout == LAYOUT_FLOAT)
		READ_STRIP(float, widen_float);
	else
		READ_STRIP(uint32_t, (uint64_t));
	return strip;
}

/* An instruction waits for its own column, so a device is asked for the later ones at the start. */
CORE_FN void
strip_prefetch(const ColumnView *column, uint32_t first)
{
#ifdef __CUDA_ARCH__
	asm volatile("prefetch.global.L2 [%0];" ::"l"((const uint8_t *) column->data +
												  (size_t) first * column->width));
#endif
}

/* A bit for each row that is true, or for each that is false. */
CORE_FN uint32_t
strip_truth(const Strip *strip, bool wanted)
{
	uint32_t nonzero = 0;

	FOR_STRIP_ROWS (r)
		nonzero |= (uint32_t) (strip->at[r] != 0) << r;
	return (wanted ? nonzero : ~nonzero) & strip->valid;
}

CORE_FN void
strip_set_truth(Strip *strip, uint32_t truth, uint32_t valid)
{
	FOR_STRIP_ROWS (r)
		strip->at[r] = (truth >> r) & 1;
	strip->valid = valid;
}

CORE_FN uint64_t
strip_float_key(uint64_t bits)
{
	return number_key(value_int((int64_t) bits), VALUE_FLOAT) ^ SIGN_BIT;
}

CORE_FN void
strip_choose(Strip *a, const Strip *b, uint32_t keep)
{
	FOR_STRIP_ROWS (r)
		a->at[r] = (keep & (1u << r)) ? a->at[r] : b->at[r];
	a->valid = (a->valid & keep) | (b->valid & ~keep);
}

CORE_FN void
strip_apply(const StripInstruction *instruction, Strip *a, const Strip *b, uint64_t *tests)
{
	uint32_t detail = instruction->detail;

	switch (instruction->opcode)
	{
		case STRIP_LOAD:
			*a = *b;
			return;
		case STRIP_ADD:
			FOR_STRIP_ROWS (r)
				a->at[r] += b->at[r];
			break;
		case STRIP_SUBTRACT:
			FOR_STRIP_ROWS (r)
				a->at[r] -= b->at[r];
			break;
		case STRIP_MULTIPLY:
			FOR_STRIP_ROWS (r)
				a->at[r] *= b->at[r];
			break;
		case STRIP_DIVIDE:
			FOR_STRIP_ROWS (r)
				a->at[r] = (uint32_t) a->at[r] / (uint32_t) instruction->constant;
			break;
		case STRIP_MODULO:
			FOR_STRIP_ROWS (r)
				a->at[r] = (uint32_t) a->at[r] % (uint32_t) instruction->constant;
			break;
		case STRIP_COMPARE:
			FOR_STRIP_ROWS (r)
				a->at[r] = (detail >> ((int64_t) a->at[r] < (int64_t) b->at[r] ? 0
									   : a->at[r] == b->at[r]				   ? 1
																			   : 2)) &
						   1;
			break;
		case STRIP_FLOAT_KEY:
			FOR_STRIP_ROWS (r)
				a->at[r] = strip_float_key(a->at[r]);
			return;
		case STRIP_LOGIC:
		{
			uint32_t decided = strip_truth(a, detail) | strip_truth(b, detail);

			strip_set_truth(a, detail ? decided : ~decided, decided | (a->valid & b->valid));
			return;
		}
		case STRIP_IS_NULL:
			strip_set_truth(a, ~a->valid, STRIP_ALL);
			return;
		case STRIP_COALESCE:
			strip_choose(a, b, a->valid);
			return;
		case STRIP_TEST:
			*tests = *tests << STRIP_ROWS | strip_truth(a, true);
			return;
		case STRIP_CHOOSE:
			strip_choose(a, b, (uint32_t) *tests & STRIP_ALL);
			*tests >>= STRIP_ROWS;
			return;
		case STRIP_SHORT:
			FOR_STRIP_ROWS (r)
			{
				a->at[r] = instruction->shorts[CORE_MIN(a->at[r], instruction->number - 1)];
				a->valid &= ~((uint32_t) (a->at[r] == SHORT_NULL) << r);
			}
			return;
		default:
			FOR_STRIP_ROWS (r)
			{
				const Value *entry =
					&instruction->table[CORE_MIN(a->at[r], instruction->number - 1)];

				a->at[r] = (uint64_t) entry->i;
				a->valid &= ~((uint32_t) entry->is_null << r);
			}
			return;
	}
	a->valid &= b->valid;
}

/* Makes the whole operand of the instruction's column, if it has one. */
CORE_FN void
strip_use_constant(const StripInstruction *instruction, Strip *operand)
{
	if (instruction->operand == OPERAND_SUM)
		FOR_STRIP_ROWS (r)
			operand->at[r] += instruction->constant;
	else if (instruction->operand == OPERAND_DIFFERENCE)
		FOR_STRIP_ROWS (r)
			operand->at[r] = instruction->constant - operand->at[r];
	else if (instruction->operand <= OPERAND_CONSTANT)
	{
		FOR_STRIP_ROWS (r)
			operand->at[r] = instruction->constant;
		operand->valid = instruction->operand == OPERAND_NULL ? 0 : STRIP_ALL;
	}
}

CORE_FN Strip
strip_run(const StripInstruction *code, Row first)
{
	Strip stack[STRIP_MAX_STACK];
	uint32_t depth = 0;
	uint64_t tests = 0;
	Strip top = {{0}, 0};

	for (StripInstruction instruction = *code; instruction.opcode != STRIP_RETURN;
		 instruction = *++code)
	{
		Strip operand = {{0}, 0};

		if (instruction.opcode == STRIP_PUSH)
		{
			stack[depth++] = top;
			continue;
		}
		if (operand_has_column(instruction.operand))
			operand = strip_of_column(&first.columns[instruction.number], first.index);
		else if (instruction.operand == OPERAND_STACK)
			operand = stack[--depth];
		strip_use_constant(&instruction, &operand);
		strip_apply(&instruction, &top, &operand, &tests);
	}
	return top;
}

#endif /* CORE_EVAL_STRIP_H */
