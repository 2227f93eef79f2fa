/*
 * pb_columns.h
 *	  The columns that show a protobuf message as a table.
 */
#ifndef PROTOBUF_SQL_PB_COLUMNS_H
#define PROTOBUF_SQL_PB_COLUMNS_H

#include "nodes/pg_list.h"

#include "protobuf/schema/pb_schema.h"

typedef struct PbColumn
{
	const char *name;	/* of any length, and perhaps another column's too */
	const char *getter; /* in schema gpu */
	const char *path;
	Oid type;
	int depth; /* 1 for a field of the message itself */
} PbColumn;

/* In the schema's order. Fails if there are more than "room", even with no message spread out. */
extern List *pb_columns(const PbTypeDef *message, int room);

#endif /* PROTOBUF_SQL_PB_COLUMNS_H */
