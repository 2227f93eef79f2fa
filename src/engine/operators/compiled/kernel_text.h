/*
 * kernel_text.h
 *	  Writing the text of a loop over strips, for core/compiled/prelude.h.
 *
 * A text has only our own words, and numbers that describe its loop. The query's values go in the
 * arguments.
 */
#ifndef ENGINE_OPERATORS_COMPILED_KERNEL_TEXT_H
#define ENGINE_OPERATORS_COMPILED_KERNEL_TEXT_H

#include "engine/expr/compile.h"
#include "engine/runtime/kernel_cache.h"

/* Larger loops would take long to compile, and then lack registers. */
#define MAX_TEXT_BYTES (16u << 10)
#define MAX_TEXT_COLUMNS 16

typedef struct TextColumn
{
	uint32_t position;
	bool is_read; /* into a Strip */
} TextColumn;

typedef struct KernelText
{
	const Rows *rows;
	const ColumnView *usual; /* the columns of the largest chunk */
	TextColumn columns[MAX_TEXT_COLUMNS];
	uint32_t n_columns;
	uint32_t n_constants;
	uint32_t length;
	bool is_too_large;
	CompiledArguments arguments;
	char text[MAX_TEXT_BYTES];
} KernelText;

/* Opens run_strip(), which has the variables "first", "top" and "K", the constants. */
extern void text_begin(KernelText *text, const Rows *rows);

extern void text_add(KernelText *text, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Returns its index in K. */
extern uint32_t text_constant(KernelText *text, uint64_t value);

/* Declares the column's ColumnView as viewN, where N is its position. */
extern void text_view_column(KernelText *text, uint32_t position);

/* Reads the program's columns. They should all be read before the first write to memory. */
extern void text_read_columns(KernelText *text, const StripInstruction *program);

/* Leaves its result in "top". Its columns have been read. */
extern void text_run_program(KernelText *text, const StripInstruction *program);

/* Declares "shown", the rows that pass the pending filter. It may leave early by this statement. */
extern void text_filter(KernelText *text, const char *if_none);

/* Closes the text and launches its kernel. False if there is none. */
extern bool text_launch(KernelText *text, BlockShape shape, uint32_t plane_size);

#endif /* ENGINE_OPERATORS_COMPILED_KERNEL_TEXT_H */
