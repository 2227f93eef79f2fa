/*
 * protobuf.h
 *	  What the planner and the other protobuf functions share with the getters.
 *
 * The C symbol of gpu.pb_NAME is gpu_pb_NAME. A gpu.pbpath is a varlena, whose bytes after the
 * header are what core/protobuf.h takes as a path.
 */
#ifndef FUNCTIONS_PROTOBUF_H
#define FUNCTIONS_PROTOBUF_H

#include "utils/builtins.h"

#include "compat.h"
#include "core/protobuf.h"

/* Of a bytea or a gpu.pbpath, which is detoasted if need be. */
static inline PbBytes
pb_datum_bytes(Datum datum)
{
	struct varlena *value = PG_DETOAST_DATUM_PACKED(datum);

	return (PbBytes){(const uint8 *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static inline Datum
pb_bytes_datum(PbBytes bytes)
{
	return PointerGetDatum(
		cstring_to_text_with_len((const char *) bytes.bytes, (int) bytes.length));
}

/* These read an argument, which must be detoasted. False for an unknown word. */
extern bool pb_word_is(const text *given, const char *word);
extern bool pb_parse_on_error(const text *word, bool *null_on_error);
extern bool pb_parse_unit(const text *word, PbUnit *unit);

/* True for 'null'. Fails on an unknown word. */
extern bool pb_null_on_error(const text *word);

/* As pb_get() and pb_get_confluent(), but they can be cancelled, and never lack room. */
extern PbResult pb_run(PbBytes message, PbBytes path, PbGetter getter, PbUnit unit);
extern PbResult pb_run_confluent(PbBytes framed);

/* Raises the error for a status other than PB_OK. The path's bytes may be NULL. */
extern void pb_report_fault(PbStatus status, uint32 offset, PbBytes path);

/*
 * Takes valid UTF-8 with no NUL. If the database's encoding lacks one of its characters, gives NULL
 * or raises an error.
 */
extern text *pb_utf8_to_text(PbBytes utf8, bool null_on_error);

#endif /* FUNCTIONS_PROTOBUF_H */
