/*
 * pbpath_syntax.h
 *	  The text of a gpu.pbpath. Needs nothing from PostgreSQL, so that it can be tested alone.
 */
#ifndef FUNCTIONS_PBPATH_SYNTAX_H
#define FUNCTIONS_PBPATH_SYNTAX_H

#include "core/pb_path.h"

typedef enum PathFault
{
	PATH_OK,
	PATH_EXPECTED_FIELD,
	PATH_EXPECTED_INDEX,
	PATH_EXPECTED_BRACKET,
	PATH_EXPECTED_SEPARATOR,
	PATH_EXPECTED_END,
	PATH_NO_TYPE,
	PATH_UNKNOWN_TYPE,
	PATH_FIELD_RANGE,
	PATH_INDEX_RANGE,
	PATH_TOO_DEEP,
	PATH_USES_NAME,
	PATH_USES_WILDCARD,
	PATH_USES_KEY
} PathFault;

typedef struct ParsedPath
{
	PbType type;
	uint32_t n_steps;
	PbStep steps[PB_PATH_MAX_STEPS];
} ParsedPath;

typedef struct PbTypeName
{
	PbType type;
	const char *name;
} PbTypeName;

/* In the order in which to list them, ending with a NULL name. */
extern const PbTypeName pb_type_names[];

extern const char *pb_type_name(PbType type);

/* Reads the string at *cursor. On a fault, leaves *cursor on it. */
extern PathFault pbpath_parse(const char **cursor, ParsedPath *path);

#endif /* FUNCTIONS_PBPATH_SYNTAX_H */
