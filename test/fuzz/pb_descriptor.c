/*
 * pb_descriptor.c
 *	  Fuzzes the descriptor reader, the schemas that paths carry, and whole messages read by them.
 *
 * An input is a byte that gives a message's length, the message, and then a schema. That is tried
 * both as a descriptor set and as a carried schema.
 *
 * Links: src/protobuf/schema/pb_carried.c src/protobuf/schema/pb_default.c
 * Links: src/protobuf/schema/pb_descriptor.c src/protobuf/schema/pb_forms.c
 * Links: src/protobuf/schema/pb_json*.c src/protobuf/schema/pb_link.c
 * Links: src/protobuf/schema/pb_message.c src/protobuf/schema/pb_same_file.c
 * Links: src/protobuf/schema/pb_schema.c src/protobuf/schema/pb_vector.c
 * Links: src/protobuf/schema/pb_well_known.c
 */
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protobuf/schema/pb_forms.h"
#include "protobuf/schema/pb_json.h"

/* Of a set's messages, how many are tried. */
#define TRIED_MESSAGES 4

/* Comes before each allocation, so that a refusal can free them all. */
typedef struct Block
{
	struct Block *previous;
	struct Block *next;
} Block;

static Block blocks = {&blocks, &blocks};
static jmp_buf refused;

void *
pb_allocate(size_t size)
{
	Block *block = calloc(1, sizeof(Block) + size);

	*block = (Block){&blocks, blocks.next};
	blocks.next->previous = block;
	blocks.next = block;
	return block + 1;
}

void
pb_release(void *memory)
{
	Block *block = (Block *) memory - 1;

	block->previous->next = block->next;
	block->next->previous = block->previous;
	free(block);
}

char *
pb_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);

	va_end(arguments);

	char *copy = pb_copy_string((PbBytes){(const uint8_t *) text, (uint32_t) length});

	free(text);
	return copy;
}

void
pb_refuse(const char *detail, const char *hint)
{
	assert(pb_is_text((PbBytes){(const uint8_t *) detail, (uint32_t) strlen(detail)}));
	longjmp(refused, 1);
}

void
pb_poll(void)
{
}

/* Checks that the tokens make one JSON value. */
typedef struct Checker
{
	PbJson json;
	PbVector open; /* for each open bracket, the checker if it is an object's, else NULL */
	bool wants_key;
	int n_values; /* outside all brackets */
} Checker;

static bool
check_token(PbJson *json, PbToken token, PbBytes text)
{
	Checker *checker = (Checker *) json;
	PbVector *open = &checker->open;

	assert(pb_is_text(text));
	assert(checker->wants_key == (token == PB_JSON_KEY || token == PB_JSON_OBJECT_END));
	if (token == PB_JSON_OBJECT || token == PB_JSON_ARRAY)
		pb_append(open, token == PB_JSON_OBJECT ? checker : NULL);
	if (token == PB_JSON_OBJECT_END || token == PB_JSON_ARRAY_END)
	{
		assert(open->count > 0);
		open->count--;
		assert((open->items[open->count] != NULL) == (token == PB_JSON_OBJECT_END));
	}
	checker->wants_key =
		token != PB_JSON_KEY && open->count > 0 && open->items[open->count - 1] != NULL;
	checker->n_values += open->count == 0;
	return true;
}

static void
read_message(const PbTypeDef *type, PbBytes message)
{
	Checker checker = {.json = {.input.bytes = message.bytes, .put = check_token}};
	PbInput *input = &checker.json.input;
	void *whole = &(PbItem){.end = message.length};

	if (pb_check_message(input, type, (PbSpan){0, message.length}, 0))
	{
		bool is_complete = pb_is_complete(input, type, (PbRun){&whole, 1});

		assert(is_complete || pb_pool_has_required(type->pool));
		if (pb_json_message(&checker.json, type, (PbRun){&whole, 1}, 0))
		{
			assert(checker.n_values == 1 && checker.open.count == 0);
			return;
		}
	}
	assert(input->status != PB_OK || checker.json.complaint != NULL);
	assert(input->offset <= message.length);
}

static void
read_set(PbBytes set, PbBytes message)
{
	const PbPool *pool = pb_link(pb_read_set(set));
	const PbFile *last = pool->files.items[pool->files.count - 1];

	for (uint32_t i = 0; i < CORE_MIN(last->types.count, TRIED_MESSAGES); i++)
	{
		const PbTypeDef *type = last->types.items[i];

		if (type->is_enum)
			continue;

		const PbTypeDef *carried = pb_read_carried(pb_write_carried(type));

		assert(carried != NULL && carried->known == type->known &&
			   carried->by_number.count == type->by_number.count);
		read_message(carried, message);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0 || data[0] >= size)
		return 0;

	/* A copy, so that reading past its end is caught. */
	PbBytes message = {memcpy(pb_allocate(data[0]), data + 1, data[0]), data[0]};
	PbBytes schema = {data + 1 + data[0], (uint32_t) size - 1 - data[0]};
	const PbTypeDef *carried = pb_read_carried(schema);

	if (carried != NULL)
		read_message(carried, message);
	(void) pb_guess_form(message, size % 2);
	if (setjmp(refused) == 0)
		read_set(schema, message);
	for (Block *block = blocks.next, *next; block != &blocks; block = next)
	{
		next = block->next;
		free(block);
	}
	blocks = (Block){&blocks, &blocks};
	return 0;
}
