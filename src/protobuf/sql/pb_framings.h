/*
 * pb_framings.h
 *	  The SQL functions that take protobuf messages out of their frames.
 */
#ifndef PROTOBUF_SQL_PB_FRAMINGS_H
#define PROTOBUF_SQL_PB_FRAMINGS_H

#include "fmgr.h"

#include "core/protobuf/pb_framing.h"

extern PGDLLEXPORT Datum gpu_pb_unframe(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum gpu_pb_split(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum gpu_pb_confluent_payload(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum gpu_pb_confluent_message(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum gpu_pb_confluent_index(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum gpu_pb_confluent_schema_id(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum gpu_pb_confluent_schema_guid(PG_FUNCTION_ARGS);

/* Takes a detoasted word. False unless it names a framing that has a length. */
extern bool pb_parse_sized_framing(const text *word, PbFraming *framing);

extern const char *pb_framing_word(PbFraming framing);

/* If the function is one of those above, fails on a constant argument that no row could accept. */
extern void pb_check_framing_call(PGFunction function, List *args);

#endif /* PROTOBUF_SQL_PB_FRAMINGS_H */
