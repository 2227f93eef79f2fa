/*
 * pb_view_framing.h
 *	  How a view of gpu.pb_create_view takes its messages out of their frames.
 */
#ifndef PROTOBUF_SQL_PB_VIEW_FRAMING_H
#define PROTOBUF_SQL_PB_VIEW_FRAMING_H

#include "protobuf/schema/pb_schema.h"

/* Pieces of the view's SQL. */
typedef struct PbViewSource
{
	const char *message;  /* the expression that gives a row's message */
	const char *on_error; /* what follows a call's other arguments; perhaps empty */
	const char *where;	  /* the clause; perhaps empty */
} PbViewSource;

/* Fails on an unknown framing. */
extern PbViewSource pb_view_source(const char *column, const PbTypeDef *type, const text *framing,
								   bool null_on_error);

#endif /* PROTOBUF_SQL_PB_VIEW_FRAMING_H */
