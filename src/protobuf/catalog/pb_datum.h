/*
 * pb_datum.h
 *	  Between Datums and the bytes that the protobuf code reads.
 */
#ifndef PROTOBUF_CATALOG_PB_DATUM_H
#define PROTOBUF_CATALOG_PB_DATUM_H

#include "fmgr.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "core/protobuf/protobuf.h"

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

#endif /* PROTOBUF_CATALOG_PB_DATUM_H */
