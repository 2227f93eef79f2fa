/*
 * pbpath.c
 *	  The input and output functions of gpu.pbpath.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "libpq/pqformat.h"
#include "nodes/primnodes.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "core/protobuf/pb_path_check.h"
#include "protobuf/catalog/pb_datum.h"
#include "protobuf/path/pbpath.h"

PG_FUNCTION_INFO_V1(gpu_pbpath_in);
PG_FUNCTION_INFO_V1(gpu_pbpath_out);
PG_FUNCTION_INFO_V1(gpu_pbpath_recv);
PG_FUNCTION_INFO_V1(gpu_pbpath_send);

static void
refuse_bytes(void)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid binary value of type gpu.pbpath"),
			errdetail("The value is damaged, or comes from a later release of pg_gpu."));
}

PbBytes
pbpath_from_datum(Datum value)
{
	PbBytes path = pb_datum_bytes(value);

	if (!pb_path_is_valid(path.bytes, path.length))
		refuse_bytes();
	return path;
}

PbBytes
pbpath_named_constant(const Node *node)
{
	const Const *constant = (const Const *) node;

	if (!IsA(node, Const) || constant->constisnull ||
		constant->consttype != GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid,
											   CStringGetDatum("pbpath"),
											   ObjectIdGetDatum(get_namespace_oid("gpu", false))))
		return (PbBytes){0};

	PbBytes path = pbpath_from_datum(constant->constvalue);

	return pb_path_note(path.bytes, path.length, PB_NOTE_NAME).bytes != NULL ? path : (PbBytes){0};
}

Datum
gpu_pbpath_in(PG_FUNCTION_ARGS)
{
	return pb_bytes_datum(pbpath_from_cstring(PG_GETARG_CSTRING(0)));
}

Datum
gpu_pbpath_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(pbpath_to_cstring(pbpath_from_datum(PG_GETARG_DATUM(0))));
}

Datum
gpu_pbpath_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length = message->len - message->cursor;
	PbBytes path = {(const uint8 *) pq_getmsgbytes(message, length), length};

	if (!pbpath_is_sound(path))
		refuse_bytes();
	return pb_bytes_datum(path);
}

Datum
gpu_pbpath_send(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}
