/*
 * pbpath_tokens.h
 *	  The tokens of a gpu.pbpath's text, and the errors that point at them.
 *
 * White space may surround any token. Characters are classified as ASCII, whatever the locale.
 */
#ifndef PROTOBUF_PATH_PBPATH_TOKENS_H
#define PROTOBUF_PATH_PBPATH_TOKENS_H

#include "lib/stringinfo.h"

#include "common/compat.h"
#include "core/protobuf/pb_path.h"

#define PBPATH_SPACES " \t\n\r\f\v"

typedef struct PathReader
{
	const char *input; /* in the database's encoding */
	const char *at;
} PathReader;

typedef enum LiteralKind
{
	LITERAL_STRING,
	LITERAL_INTEGER,
	LITERAL_WORD
} LiteralKind;

typedef struct PathLiteral
{
	LiteralKind kind;
	const char *written;
	PbBytes string; /* UTF-8, with a NUL after it; for the other kinds, as written */
} PathLiteral;

/* The hint may be NULL. */
pg_noreturn extern void path_refuse(const PathReader *reader, const char *detail, const char *hint);
pg_noreturn extern void path_refuse_token(const PathReader *reader, const char *expected);

/* Enough of a string to quote in an error. */
extern char *path_shorten(const char *string);

/* The first character of the next token. */
extern char path_peek(PathReader *reader);
extern bool path_take(PathReader *reader, char token);
extern void path_expect(PathReader *reader, char token);

extern bool path_at_digit(PathReader *reader);
extern bool path_at_name(PathReader *reader);

/* Each fails, saying that it expected "what", unless the next token is of its kind. */
extern char *path_read_name(PathReader *reader, const char *what);
extern char *path_read_dotted_name(PathReader *reader, const char *what);
extern PathLiteral path_read_literal(PathReader *reader, const char *what);

/* False unless the literal, quoted or not, is an integer or a bool that the type can hold. */
extern bool path_literal_integer(PathLiteral literal, PbType type, int64 *integer);

/* As a JSON string of printable ASCII. The string is valid UTF-8. */
extern void path_append_string(StringInfo out, PbBytes string);

#endif /* PROTOBUF_PATH_PBPATH_TOKENS_H */
