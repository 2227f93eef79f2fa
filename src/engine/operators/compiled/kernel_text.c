/*
 * kernel_text.c
 *	  Writing the text of a loop over strips.
 */
#include <stdarg.h>
#include <stdio.h>

#include "engine/operators/compiled/kernel_text.h"

void
text_add(KernelText *text, const char *format, ...)
{
	size_t room = sizeof(text->text) - text->length;
	va_list values;

	va_start(values, format);

	size_t length = (size_t) vsnprintf(text->text + text->length, room, format, values);

	va_end(values);
	text->is_too_large |= length >= room;
	text->length += length < room ? length : 0;
}

void
text_begin(KernelText *text, const Rows *rows)
{
	const RowSource *host = &rows->host;
	uint32_t largest = 0;

	for (uint32_t c = 1; c < host->n_chunks; c++)
		largest = host->chunks[c].n_rows > host->chunks[largest].n_rows ? c : largest;
	memset(text, 0, offsetof(KernelText, text));
	text->rows = rows;
	text->usual = host->columns + (size_t) largest * host->n_columns;
	text->arguments.source = rows->input.source;
	text->arguments.faults = rows->input.faults;
	text_add(text, "CORE_FN void run_strip(Thread thread, const Tile *tile, uint32_t strip, "
				   "bool usual) {\n"
				   "const uint64_t *K = thread.given->constants;\n"
				   "Row first = tile_row(tile, strip * STRIP_ROWS);\n"
				   "Strip top = {{0}, 0}, stack[STRIP_MAX_STACK];\n"
				   "uint64_t tests = 0;\n");
}

uint32_t
text_constant(KernelText *text, uint64_t value)
{
	text->is_too_large |= text->n_constants == MAX_CONSTANTS;
	if (text->is_too_large)
		return 0;
	text->arguments.constants[text->n_constants] = value;
	return text->n_constants++;
}

static TextColumn *
find_column(KernelText *text, uint32_t position)
{
	for (uint32_t c = 0; c < text->n_columns; c++)
		if (text->columns[c].position == position)
			return &text->columns[c];
	return NULL;
}

void
text_view_column(KernelText *text, uint32_t position)
{
	const ColumnView *usual = &text->usual[position];

	if (find_column(text, position) != NULL)
		return;
	text->is_too_large |= text->n_columns == MAX_TEXT_COLUMNS;
	if (text->is_too_large)
		return;
	text->columns[text->n_columns++].position = position;
	text_add(
		text, "ColumnView view%u = known_column(first.columns + %u, usual, %u, (Layout) %u, %d);\n",
		position, position, usual->width, usual->layout, text->rows->columns[position].nullable);
}

static void
read_column(KernelText *text, uint32_t position)
{
	Range range = text->rows->columns[position].bounds.range;

	text_view_column(text, position);

	TextColumn *column = find_column(text, position);

	if (column == NULL || column->is_read)
		return;
	column->is_read = true;
	text_add(text, "Strip c%u = strip_of_column(&view%u, first.index);\n", position, position);
	if (text->usual[position].layout != LAYOUT_FLOAT && range.min >= INT32_MIN &&
		range.max <= INT32_MAX)
		text_add(text, "NARROW_STRIP(c%u, %sint32_t);\n", position, range.min >= 0 ? "u" : "");
}

void
text_read_columns(KernelText *text, const StripInstruction *program)
{
	for (; program->opcode != STRIP_RETURN; program++)
		if (operand_has_column(program->operand))
			read_column(text, program->number);
}

static void
add_instruction(KernelText *text, const StripInstruction *instruction, uint32_t depth)
{
	uint32_t kind = instruction->operand;

	text_add(text, "apply(&top, &tests, %u, %u, %u, ", instruction->opcode, kind,
			 instruction->detail);
	if (opcode_has_table(instruction->opcode))
		text_add(text, "K[%u], ", text_constant(text, instruction->number));
	else
		text_add(text, "0, ");
	if (opcode_has_table(instruction->opcode) || operand_has_constant(kind))
		text_add(text, "K[%u], ", text_constant(text, instruction->constant));
	else
		text_add(text, "0, ");
	if (operand_has_column(kind))
		text_add(text, "c%u);\n", instruction->number);
	else if (kind == OPERAND_STACK)
		text_add(text, "stack[%u]);\n", depth);
	else
		text_add(text, "top);\n");
}

void
text_run_program(KernelText *text, const StripInstruction *program)
{
	for (uint32_t depth = 0; program->opcode != STRIP_RETURN; program++)
	{
		depth -= program->operand == OPERAND_STACK;
		if (program->opcode == STRIP_PUSH)
			text_add(text, "stack[%u] = top;\n", depth++);
		else
			add_instruction(text, program, depth);
	}
}

bool
text_launch(KernelText *text, BlockShape shape, uint32_t plane_size)
{
	text_add(text, "}\nCORE_FN bool has_usual_columns(const ColumnView *columns) {\nreturn true");
	for (const TextColumn *column = text->columns; column < text->columns + text->n_columns;
		 column++)
		text_add(text, " & is_stored_as(columns + %u, %u, (Layout) %u)", column->position,
				 text->usual[column->position].width, text->usual[column->position].layout);
	text_add(text, ";\n}\nDEFINE_KERNEL(%u, %u) /* %u bytes */\n", shape.threads, plane_size,
			 shape.shared_bytes);
	return !text->is_too_large &&
		   run_compiled(text->rows->work, text->text, shape, &text->arguments);
}
