/*
 * vector.c
 *	  Random programs give the same on the CPU's vectors as on the strips that a GPU runs.
 */
#define SANITIZED

#include "engine/cpu/cpu_vector.c" /* NOLINT(bugprone-suspicious-include) */
#include "unit.h"

#define N_COLUMNS 6
#define MAX_DEPTH 4

static const uint32_t widths[N_COLUMNS] = {1, 2, 4, 8, 4, 8}; /* the last two are of floats */
static const Value table[] = {{.i = 7}, {.is_null = true}, {.i = -1}};
static const uint16_t shorts[] = {7, SHORT_NULL, 0, SHORT_NULL - 1};

static ColumnView columns[N_COLUMNS];
static StripInstruction code[4096];
static uint32_t length;

/* Near 0, or near either side of the end of some width. */
static uint64_t
random_number(void)
{
	static const uint64_t ends[] = {0, 0, 0, 1 << 8, 1 << 16, (uint64_t) 1 << 32, SIGN_BIT};

	return ends[random_below(LENGTH_OF(ends))] + random_below(7) - 3;
}

/* Its arrays are only as long as the cache makes them. */
static ColumnView
random_column(uint32_t c, uint32_t n_rows)
{
	uint32_t n = round_up(n_rows, STRIP_ROWS);
	uint8_t *data = malloc((size_t) n * widths[c]);
	uint64_t *valid = random_below(2) ? calloc(bitmap_bytes(n), 1) : NULL;
	bool is_float = c >= 4;

	for (uint32_t i = 0; i < n; i++)
	{
		uint64_t number = random_number();

		memcpy(data + (size_t) i * widths[c], &number, widths[c]);
		if (valid != NULL && random_below(4) > 0)
			bitmap_set(valid, i);
	}
	return (ColumnView){.valid = valid,
						.data = data,
						.base = is_float ? 0 : (int64_t) random_below(7) - 3,
						.layout = is_float ? LAYOUT_FLOAT : LAYOUT_INT,
						.width = widths[c]};
}

static StripInstruction
random_leaf(void)
{
	if (random_below(8) == 0)
		return (StripInstruction){.operand = OPERAND_SUM + random_below(2),
								  .number = random_below(4),
								  .constant = random_number()};
	if (random_below(2))
		return (StripInstruction){.operand = OPERAND_COLUMN, .number = random_below(N_COLUMNS)};
	return (StripInstruction){.operand = random_below(8) ? OPERAND_CONSTANT : OPERAND_NULL,
							  .constant = random_number()};
}

static void
emit_expression(uint32_t depth)
{
	static const uint8_t opcodes[] = {
		STRIP_LOAD,		 STRIP_ADD,		 STRIP_SUBTRACT, STRIP_MULTIPLY,
		STRIP_DIVIDE,	 STRIP_MODULO,	 STRIP_COMPARE,	 STRIP_COMPARE,
		STRIP_COMPARE,	 STRIP_LOGIC,	 STRIP_CHOOSE,	 STRIP_IS_NULL,
		STRIP_FLOAT_KEY, STRIP_COALESCE, STRIP_ELEMENT,	 STRIP_SHORT};
	uint8_t opcode = depth == 0 ? STRIP_LOAD : opcodes[random_below(LENGTH_OF(opcodes))];
	StripInstruction last = random_leaf();

	if (opcode == STRIP_DIVIDE || opcode == STRIP_MODULO)
		last = (StripInstruction){.operand = OPERAND_CONSTANT, .constant = 1 + random_below(9)};
	else if (opcode == STRIP_ELEMENT)
		last = (StripInstruction){.number = LENGTH_OF(table), .table = table};
	else if (opcode == STRIP_SHORT)
		last = (StripInstruction){.number = LENGTH_OF(shorts), .shorts = shorts};
	else if (opcode == STRIP_IS_NULL || opcode == STRIP_FLOAT_KEY)
		last = (StripInstruction){0};
	else if (opcode != STRIP_LOAD && random_below(2))
	{
		emit_expression(depth - 1);
		code[length++] = (StripInstruction){.opcode = STRIP_PUSH};
		last.operand = OPERAND_STACK;
	}
	if (opcode == STRIP_CHOOSE)
	{
		emit_expression(depth - 1);
		code[length++] = (StripInstruction){.opcode = STRIP_TEST};
	}
	if (opcode != STRIP_LOAD)
		emit_expression(depth - 1);
	last.opcode = opcode;
	last.detail = opcode == STRIP_COMPARE ? 1 + random_below(6) : random_below(2);
	code[length++] = last;
}

static bool
values_agree(const VectorRows *rows)
{
	static VectorStack stack;
	const Vector *vector = vector_run(&stack, code, 0, rows);
	bool agree = true;

	for (uint32_t r = 0; r < rows->count; r++)
	{
		uint32_t i = rows->first.index + (rows->picks == NULL ? r : rows->picks[r]);
		Strip strip = strip_run(code, (Row){columns, i - i % STRIP_ROWS, NULL});
		bool valid = strip.valid >> i % STRIP_ROWS & 1;

		agree &= valid == bitmap_test(vector->valid, r) &&
				 (!valid || strip.at[i % STRIP_ROWS] == vector->at[r]);
	}
	return agree;
}

static bool
filters_agree(const Tile *tile)
{
	uint64_t kept[TILE_ROWS / 64];
	bool agree = true;
	int64_t ends[] = {(int64_t) random_number(), (int64_t) random_number()};
	RangeTest test = {random_below(4), CORE_MIN(ends[0], ends[1]), CORE_MAX(ends[0], ends[1])};
	StripFilter filter = {&test, random_below(2), code};

	vector_filter(&filter, tile, kept);
	for (uint32_t strip = 0; strip < TILE_STRIPS; strip++)
		agree &= strip_bits(kept, strip * STRIP_ROWS) == strip_passes(&filter, tile, strip, true);
	for (uint32_t i = 0; i < tile->n_rows; i++)
	{
		Value value = column_value(&columns[test.column], i);
		uint32_t passed = strip_in_range(&columns[test.column], i - i % STRIP_ROWS, test);

		agree &= (passed >> i % STRIP_ROWS & 1) ==
				 (!value.is_null && value.i >= test.least && value.i <= test.greatest);
	}
	return agree;
}

int
main(void)
{
	bool whole = true;
	bool picked = true;
	bool filtered = true;

	for (int round = 0; round < 2000; round++)
	{
		uint32_t n_rows = 1 + random_below(2 * VECTOR_ROWS);
		uint32_t first = (n_rows - 1) / VECTOR_ROWS * VECTOR_ROWS;
		VectorRows rows = {{columns, first, NULL}, n_rows - first, NULL};
		uint16_t picks[VECTOR_ROWS];
		uint32_t n_picks = 0;

		for (uint32_t c = 0; c < N_COLUMNS; c++)
			columns[c] = random_column(c, n_rows);
		for (uint32_t r = 0; r < rows.count; r += 1 + random_below(5))
			picks[n_picks++] = r;
		length = 0;
		emit_expression(1 + random_below(MAX_DEPTH));
		code[length] = (StripInstruction){.opcode = STRIP_RETURN};

		whole &= values_agree(&rows);
		picked &= values_agree(&(VectorRows){rows.first, n_picks, picks});
		filtered &=
			filters_agree(&(Tile){.columns = columns, .skip = columns[0].valid, .n_rows = n_rows});
		for (uint32_t c = 0; c < N_COLUMNS; c++)
		{
			free((void *) columns[c].data);
			free((void *) columns[c].valid);
		}
	}
	ok(whole, "the values of a whole vector");
	ok(picked, "of rows that are picked from one");
	ok(filtered, "the rows of a tile that pass");
	return done_testing();
}
