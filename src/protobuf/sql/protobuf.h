/*
 * protobuf.h
 *	  What the planner and the other protobuf functions share with the getters.
 *
 * The C symbol of gpu.pb_NAME is gpu_pb_NAME. A gpu.pbpath is a varlena, whose bytes after the
 * header are what core/protobuf/protobuf.h takes as a path.
 */
#ifndef PROTOBUF_SQL_PROTOBUF_H
#define PROTOBUF_SQL_PROTOBUF_H

#include "nodes/pg_list.h"

#include "protobuf/catalog/pb_datum.h"

#define PB_ON_ERROR_HINT "Pass on_error => 'null' to get NULL for such messages."

/* These read an argument, which must be detoasted. False for an unknown word. */
extern bool pb_word_is(const text *given, const char *word);
extern bool pb_parse_on_error(const text *word, bool *null_on_error);
extern bool pb_parse_unit(const text *word, PbUnit *unit);

/* True for 'null'. Fails on an unknown word. */
extern bool pb_null_on_error(const text *word);

/* False unless a call has an argument at this position, and it is a constant that is not NULL. */
extern bool pb_constant_argument(List *args, int position, Datum *value);

/*
 * If the function is a getter, or one that reads a whole message, these fail on a constant argument
 * that no row could accept.
 */
extern void pb_check_getter_call(PGFunction function, List *args);
extern void pb_check_message_call(PGFunction function, List *args);

/* As pb_get(), but it can be cancelled, and never lacks room. */
extern PbResult pb_run(PbBytes message, PbBytes path, PbGetter getter, PbUnit unit);

/* Raises the error for a status of pb_run() other than PB_OK. */
extern void pb_report_fault(PbStatus status, uint32 offset, PbBytes message, PbBytes path);

/*
 * Takes valid UTF-8 with no NUL. If the database's encoding lacks one of its characters, gives NULL
 * or raises an error.
 */
extern text *pb_utf8_to_text(PbBytes utf8, bool null_on_error);

#endif /* PROTOBUF_SQL_PROTOBUF_H */
