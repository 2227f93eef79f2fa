/*
 * server.c
 *	  The server's memory, errors and encodings, as far as reading a gpu.pbpath needs them.
 */
#include "postgres.h"

#include <setjmp.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "core/protobuf/pb_path_check.h"
#include "server.h"

typedef struct Block
{
	struct Block *next;
	Size size;
} Block;

volatile sig_atomic_t InterruptPending;

static Block *blocks;
static jmp_buf *on_error;

void
ProcessInterrupts(void)
{
}

void *
palloc(Size size)
{
	Block *block = malloc(sizeof(Block) + size);

	CHECK(block != NULL);
	*block = (Block){blocks, size};
	blocks = block;
	return block + 1;
}

void *
palloc0(Size size)
{
	return memset(palloc(size), 0, size);
}

void *
repalloc(void *pointer, Size size)
{
	return memcpy(palloc(size), pointer, Min(size, ((Block *) pointer)[-1].size));
}

void
pfree(void *pointer)
{
}

char *
pnstrdup(const char *in, Size len)
{
	len = strnlen(in, len);
	return memcpy(palloc0(len + 1), in, len);
}

char *
pstrdup(const char *in)
{
	return pnstrdup(in, strlen(in));
}

void
fuzz_reset(void)
{
	while (blocks != NULL)
	{
		Block *next = blocks->next;

		free(blocks);
		blocks = next;
	}
}

bool
errstart(int elevel, const char *domain)
{
	return true;
}

bool
errstart_cold(int elevel, const char *domain)
{
	return true;
}

int
errcode(int sqlerrcode)
{
	return 0;
}

/* Formats the message, so that its arguments are read. */
#define MESSAGE_FUNCTION(name)                               \
	int name(const char *fmt, ...)                           \
	{                                                        \
		char message[1024];                                  \
		va_list arguments;                                   \
                                                             \
		va_start(arguments, fmt);                            \
		vsnprintf(message, sizeof(message), fmt, arguments); \
		va_end(arguments);                                   \
		return 0;                                            \
	}                                                        \
	extern int no_such_variable

MESSAGE_FUNCTION(errmsg);
MESSAGE_FUNCTION(errdetail);
MESSAGE_FUNCTION(errhint);

void
errfinish(const char *filename, int lineno, const char *funcname)
{
	if (on_error == NULL)
		fuzz_fail("no error is raised", filename, lineno);
	longjmp(*on_error, 1);
}

int
pg_mbcliplen(const char *mbstr, int len, int limit)
{
	return Min(len, limit);
}

char *
pg_server_to_any(const char *s, int len, int encoding)
{
	return unconstify(char *, s);
}

void
fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: expected that %s\n", file, line, condition);
	abort();
}

PbBytes
fuzz_copy(const uint8 *bytes, size_t length)
{
	return (PbBytes){memcpy(palloc(length), bytes, length), length};
}

const char *
fuzz_take_text(PbBytes *input)
{
	const char *text = pnstrdup((const char *) input->bytes, input->length);
	uint32 length = strlen(text);
	uint32 taken = Min(length + 1, input->length);

	*input = (PbBytes){input->bytes + taken, input->length - taken};
	return pb_is_utf8((const uint8 *) text, length, false) ? text : "";
}

PbBytes
fuzz_parse(const char *text)
{
	jmp_buf refused;

	on_error = &refused;
	if (setjmp(refused) != 0)
	{
		on_error = NULL;
		return (PbBytes){NULL, 0};
	}

	PbBytes path = pbpath_from_cstring(text);

	on_error = NULL;
	return fuzz_copy(path.bytes, path.length);
}
