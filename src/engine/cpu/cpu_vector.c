/*
 * cpu_vector.c
 *	  Running the programs of core/eval/strip.h on the CPU, a vector of rows at a time.
 *
 * Each instruction is a loop that the compiler vectorises, and must mean what strip_apply() makes
 * of it. Conditions stay bitmaps, and a column is compared with a constant in its packed form.
 */
#include "engine/cpu/cpu_vector.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare names, and take types */
#define FOR_WORDS(w) for (size_t w = 0; w < VECTOR_WORDS; w++)

#define READ_COLUMN(type, convert)                                       \
	do                                                                   \
	{                                                                    \
		const type *restrict data = (const type *) column->data + first; \
		if (picks == NULL)                                               \
			FOR_ROWS (r)                                                 \
				at[r] = convert(data[r]) + base;                         \
		else                                                             \
			FOR_ROWS (r)                                                 \
				at[r] = convert(data[picks[r]]) + base;                  \
	} while (0)

#define FLAG_BETWEEN(type) \
	FOR_ROWS (r)           \
	flags[r] = (type) (((const type *) data)[r] - (type) distances.low) <= (type) distances.span
/* NOLINTEND(bugprone-macro-parentheses) */

/* Flags are 0 or 1. Bits past the last hold anything. */
CORE_FN void
pack_flags(uint8_t *restrict flags, size_t n, uint64_t *restrict bitmap)
{
	memset(flags + n, 0, round_up(n, 8) - n);
	for (size_t i = 0; i * 8 < n; i++)
		((uint8_t *) bitmap)[i] = load_bytes(flags + i * 8, 8) * 0x0102040810204080 >> 56;
}

CORE_FN void
read_column(const ColumnView *column, const VectorRows *rows, uint64_t *restrict at)
{
	const uint16_t *restrict picks = rows->picks;
	uint64_t base = (uint64_t) column->base;
	size_t first = rows->first.index;
	size_t n = rows->count;

	if (column->width == 1)
		READ_COLUMN(uint8_t, (uint64_t));
	else if (column->width == 2)
		READ_COLUMN(uint16_t, (uint64_t));
	else if (column->width == 8)
		READ_COLUMN(uint64_t, (uint64_t));
	else if (column->layout == LAYOUT_FLOAT)
		READ_COLUMN(float, double_to_bits);
	else
		READ_COLUMN(uint32_t, (uint64_t));
}

/* Fills "at". */
VECTORISED static void
widen(Vector *vector, const VectorRows *rows)
{
	if (vector->column != NULL)
		read_column(vector->column, rows, vector->at);
	for (size_t w = 0; vector->is_truth && w * 64 < rows->count; w++)
	{
		uint64_t word = vector->truth[w];

		for (uint64_t bit = 0; bit < 64; bit++)
			vector->at[w * 64 + bit] = word >> bit & 1;
	}
	vector->column = NULL;
	vector->is_truth = false;
}

/* Fills "truth". */
VECTORISED static void
find_truth(Vector *vector, const VectorRows *rows)
{
	uint8_t flags[VECTOR_ROWS];
	size_t n = rows->count;

	if (vector->is_truth)
		return;
	widen(vector, rows);
	FOR_ROWS (r)
		flags[r] = vector->at[r] != 0;
	pack_flags(flags, n, vector->truth);
	vector->is_truth = true;
}

static void
load_column(Vector *vector, uint32_t number, const VectorRows *rows)
{
	const ColumnView *column = &rows->first.columns[number];
	uint32_t first = rows->first.index;

	vector->column = column;
	vector->is_truth = false;
	memset(vector->valid, 0xFF, sizeof(vector->valid));
	if (column->valid != NULL && rows->picks == NULL)
		memcpy(vector->valid, column->valid + first / 64, divide_up(rows->count, 8));
	else if (column->valid != NULL)
		for (uint32_t r = 0; r < rows->count; r++)
			vector->valid[r / 64] &=
				~((uint64_t) column_is_null(column, first + rows->picks[r]) << r % 64);
}

CORE_FN void
load_operand(Vector *vector, const StripInstruction *instruction, const VectorRows *rows)
{
	uint64_t constant = instruction->constant;
	size_t n = rows->count;

	if (operand_has_column(instruction->operand))
	{
		uint64_t flip = instruction->operand == OPERAND_DIFFERENCE ? UINT64_MAX : 0;

		load_column(vector, instruction->number, rows);
		if (instruction->operand == OPERAND_COLUMN)
			return;
		widen(vector, rows);
		FOR_ROWS (r)
			vector->at[r] = (vector->at[r] ^ flip) + (constant - flip);
		return;
	}
	vector->column = NULL;
	vector->is_truth = instruction->operand == OPERAND_NULL || constant <= 1;
	memset(vector->valid, instruction->operand == OPERAND_NULL ? 0 : 0xFF, sizeof(vector->valid));
	if (vector->is_truth)
		memset(vector->truth, constant == 1 ? 0xFF : 0, sizeof(vector->truth));
	else
		FOR_ROWS (r)
			vector->at[r] = constant;
}

/* Sets a bit for each row whose value, NULL or not, lies in the range. The rows have no picks. */
VECTORISED static void
flag_between(const ColumnView *column, const VectorRows *rows, int64_t least, int64_t greatest,
			 uint64_t *bitmap)
{
	const void *restrict data =
		(const uint8_t *) column->data + (size_t) rows->first.index * column->width;
	uint8_t flags[VECTOR_ROWS];
	size_t n = rows->count;
	Distances distances;

	if (!find_distances(column, least, greatest, &distances))
		memset(flags, 0, n);
	else if (column->width == 1)
		FLAG_BETWEEN(uint8_t);
	else if (column->width == 2)
		FLAG_BETWEEN(uint16_t);
	else if (column->width == 4)
		FLAG_BETWEEN(uint32_t);
	else
		FLAG_BETWEEN(uint64_t);
	pack_flags(flags, n, bitmap);
}

/* False if it is not a comparison of a packed column with a constant. */
CORE_FN bool
compare_packed(Vector *a, const StripInstruction *instruction, const VectorRows *rows)
{
	const ColumnView *column = a->column;
	int64_t constant = (int64_t) instruction->constant;

	if (instruction->opcode != STRIP_COMPARE || instruction->operand != OPERAND_CONSTANT ||
		column == NULL || column->width == 8 || column->layout == LAYOUT_FLOAT ||
		rows->picks != NULL)
		return false;

	/* A comparison that leaves out the constant is the opposite of a range that has it. */
	bool opposite = !(instruction->detail & 2);
	uint32_t results = opposite ? ~instruction->detail : instruction->detail;

	flag_between(column, rows, results & 1 ? INT64_MIN : constant,
				 results & 4 ? INT64_MAX : constant, a->truth);
	FOR_WORDS (w)
		a->truth[w] ^= opposite ? UINT64_MAX : 0;
	a->column = NULL;
	a->is_truth = true;
	return true;
}

CORE_FN void
compare(Vector *restrict a, const Vector *restrict b, uint64_t results, size_t n)
{
	uint8_t flags[VECTOR_ROWS];

	FOR_ROWS (r)
		flags[r] = (int64_t) a->at[r] < (int64_t) b->at[r] ? results & 1
				   : a->at[r] == b->at[r]				   ? results >> 1 & 1
														   : results >> 2;
	pack_flags(flags, n, a->truth);
	a->is_truth = true;
}

/* Takes b in the rows that are not kept. */
CORE_FN void
choose(Vector *a, Vector *b, const uint64_t *kept, const VectorRows *rows)
{
	if (!a->is_truth || !b->is_truth)
	{
		widen(a, rows);
		widen(b, rows);
	}
	for (size_t w = 0; w * 64 < rows->count; w++)
	{
		uint64_t *restrict into = a->at + w * 64;
		const uint64_t *restrict from = b->at + w * 64;
		uint64_t keep = kept[w];

		if (a->is_truth)
			a->truth[w] = (a->truth[w] & keep) | (b->truth[w] & ~keep);
		else
			for (uint64_t bit = 0; bit < 64; bit++)
				into[bit] ^= (into[bit] ^ from[bit]) & ((keep >> bit & 1) - 1);
		a->valid[w] = (a->valid[w] & keep) | (b->valid[w] & ~keep);
	}
}

/* "decider" is 0 for AND and all ones for OR. */
CORE_FN void
apply_logic(Vector *restrict a, const Vector *restrict b, uint64_t decider)
{
	FOR_WORDS (w)
	{
		uint64_t decided =
			(~(a->truth[w] ^ decider) & a->valid[w]) | (~(b->truth[w] ^ decider) & b->valid[w]);

		a->truth[w] = ~(decided ^ decider);
		a->valid[w] = decided | (a->valid[w] & b->valid[w]);
	}
}

/* The instructions that need their operands in "at". */
CORE_FN void
apply_to_words(const StripInstruction *instruction, Vector *restrict a, const Vector *restrict b,
			   size_t n)
{
	uint32_t divisor = (uint32_t) instruction->constant;

	switch (instruction->opcode)
	{
		case STRIP_ADD:
			FOR_ROWS (r)
				a->at[r] += b->at[r];
			break;
		case STRIP_SUBTRACT:
			FOR_ROWS (r)
				a->at[r] -= b->at[r];
			break;
		case STRIP_MULTIPLY:
			FOR_ROWS (r)
				a->at[r] *= b->at[r];
			break;
		case STRIP_DIVIDE:
			FOR_ROWS (r)
				a->at[r] = (uint32_t) a->at[r] / divisor;
			break;
		case STRIP_MODULO:
			FOR_ROWS (r)
				a->at[r] = (uint32_t) a->at[r] % divisor;
			break;
		case STRIP_COMPARE:
			compare(a, b, instruction->detail, n);
			break;
		case STRIP_FLOAT_KEY:
			FOR_ROWS (r)
				a->at[r] = strip_float_key(a->at[r]);
			return;
		case STRIP_SHORT:
			FOR_ROWS (r)
			{
				a->at[r] = instruction->shorts[CORE_MIN(a->at[r], instruction->number - 1)];
				a->valid[r / 64] &= ~((uint64_t) (a->at[r] == SHORT_NULL) << r % 64);
			}
			return;
		default:
			FOR_ROWS (r)
			{
				const Value *entry =
					&instruction->table[CORE_MIN(a->at[r], instruction->number - 1)];

				a->at[r] = (uint64_t) entry->i;
				a->valid[r / 64] &= ~((uint64_t) entry->is_null << r % 64);
			}
			return;
	}
	FOR_WORDS (w)
		a->valid[w] &= b->valid[w];
}

/* A program loads the accumulator after each push, so a push need only take another vector. */
VECTORISED static Vector *
run_program(VectorStack *stack, const StripInstruction *code, const VectorRows *rows)
{
	uint64_t tests[STRIP_MAX_TESTS][VECTOR_WORDS];
	Vector *vectors[STRIP_MAX_STACK + 2];
	uint32_t n_tests = 0;
	uint32_t depth = 0;

	for (int i = 0; i < STRIP_MAX_STACK + 2; i++)
		vectors[i] = &stack->vectors[i];
	for (; code->opcode != STRIP_RETURN; code++)
	{
		Vector *a = vectors[depth];
		Vector *b = vectors[depth + 1];

		if (code->opcode == STRIP_PUSH)
			depth++;
		else if (code->opcode == STRIP_LOAD)
			load_operand(a, code, rows);
		else if (code->opcode == STRIP_IS_NULL)
		{
			FOR_WORDS (w)
				a->truth[w] = ~a->valid[w];
			memset(a->valid, 0xFF, sizeof(a->valid));
			a->column = NULL;
			a->is_truth = true;
		}
		else if (code->opcode == STRIP_TEST)
		{
			find_truth(a, rows);
			FOR_WORDS (w)
				tests[n_tests][w] = a->truth[w] & a->valid[w];
			n_tests++;
		}
		else if (!compare_packed(a, code, rows))
		{
			if (code->operand == OPERAND_STACK)
			{
				b = vectors[depth] = vectors[depth - 1];
				vectors[--depth] = a;
			}
			else
				load_operand(b, code, rows);
			if (code->opcode == STRIP_CHOOSE)
				choose(a, b, tests[--n_tests], rows);
			else if (code->opcode == STRIP_COALESCE)
				choose(a, b, a->valid, rows);
			else if (code->opcode == STRIP_LOGIC)
			{
				find_truth(a, rows);
				find_truth(b, rows);
				apply_logic(a, b, code->detail ? UINT64_MAX : 0);
			}
			else
			{
				widen(a, rows);
				widen(b, rows);
				apply_to_words(code, a, b, rows->count);
			}
		}
	}
	return vectors[depth];
}

Vector *
vector_run(VectorStack *stack, const StripInstruction *code, int32_t column, const VectorRows *rows)
{
	Vector *result = code != NULL ? run_program(stack, code, rows) : stack->vectors;

	if (code == NULL)
		load_column(result, column, rows);
	widen(result, rows);
	return result;
}

/* False if it leaves no row. */
static bool
keep_in_range(const RangeTest *test, const VectorRows *rows, uint64_t *kept)
{
	const ColumnView *column = &rows->first.columns[test->column];
	uint64_t passed[VECTOR_WORDS] = {0};
	uint64_t any = 0;

	flag_between(column, rows, test->least, test->greatest, passed);
	for (uint32_t w = 0; w * 64 < rows->count; w++)
		any |= kept[w] &=
			passed[w] &
			(column->valid == NULL ? UINT64_MAX : column->valid[rows->first.index / 64 + w]);
	return any != 0;
}

void
vector_filter(const StripFilter *filter, const Tile *tile, uint64_t *kept)
{
	VectorStack stack;

	memset(kept, 0, TILE_ROWS / 8);
	for (uint32_t i = 0; i < tile->n_rows; i += VECTOR_ROWS, kept += VECTOR_WORDS)
	{
		VectorRows rows = {tile_row(tile, i), CORE_MIN(tile->n_rows - i, VECTOR_ROWS), NULL};

		for (uint32_t w = 0; w * 64 < rows.count; w++)
			kept[w] = low_bits(rows.count - w * 64) &
					  ~(tile->skip == NULL ? 0 : tile->skip[rows.first.index / 64 + w]);

		uint64_t any = 0;

		FOR_WORDS (w)
			any |= kept[w];
		for (uint32_t t = 0; t < filter->n_tests && any != 0; t++)
			any = keep_in_range(&filter->tests[t], &rows, kept);
		if (filter->program == NULL || any == 0)
			continue;

		Vector *verdicts = run_program(&stack, filter->program, &rows);

		find_truth(verdicts, &rows);
		FOR_WORDS (w)
			kept[w] &= verdicts->truth[w] & verdicts->valid[w];
	}
}
