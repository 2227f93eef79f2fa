/*
 * pb_view_framing.c
 *	  How a view of gpu.pb_create_view takes its messages out of their frames.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/syscache.h"

#include "protobuf/sql/pb_view_framing.h"

#include "protobuf/sql/pb_framings.h"
#include "protobuf/sql/protobuf.h"

#define NULL_ON_ERROR ", 'null'::pg_catalog.text"

static char *
text_literal(const char *string)
{
	return psprintf("%s::pg_catalog.text", quote_literal_cstr(string));
}

/* The library may be newer than the extension's SQL. */
static void
require_framing_functions(void)
{
	CatCList *found = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum("pb_unframe"));
	int count = found->n_members;

	ReleaseSysCacheList(found);
	if (count == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a view with framing needs a newer version of extension \"pg_gpu\""),
				errhint("Run ALTER EXTENSION pg_gpu UPDATE."));
}

static const char *
index_literal(const PbTypeDef *type)
{
	if (type->index == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the Confluent message index of \"%s\" is not known", type->name),
				errdetail("The type is built in, and the index is its position in its file."),
				errhint("Register file \"%s\", as protoc --include_imports gives it.",
						type->file->name));
	return text_literal(type->index);
}

PbViewSource
pb_view_source(const char *column, const PbTypeDef *type, const text *framing, bool null_on_error)
{
	PbViewSource source = {quote_identifier(column), null_on_error ? NULL_ON_ERROR : "", ""};
	const char *frame = source.message;
	PbFraming sized;

	if (pb_word_is(framing, "none"))
		return source;
	if (pb_parse_sized_framing(framing, &sized))
		source.message = psprintf("gpu.pb_unframe(%s, %s%s)", frame,
								  text_literal(pb_framing_word(sized)), source.on_error);
	else if (pb_word_is(framing, "confluent"))
		source.message = psprintf("gpu.pb_confluent_message(%s, %s%s)", frame, index_literal(type),
								  source.on_error);
	else if (pb_word_is(framing, "confluent_mixed"))
	{
		const char *index = index_literal(type);

		/*
		 * A query's own conditions may run before the view's, so the columns must not fail on
		 * another type. The view's condition is what reports a damaged frame. It keeps the rows
		 * whose index is NULL, as a tombstone's is, since they are of no other type.
		 */
		source.message =
			psprintf("gpu.pb_confluent_message(%s, %s" NULL_ON_ERROR ")", frame, index);
		source.where =
			psprintf("\nWHERE COALESCE(gpu.pb_confluent_index(%s%s), %s) OPERATOR(pg_catalog.=) %s",
					 frame, source.on_error, index, index);
	}
	else
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for framing: \"%s\"", text_to_cstring(framing)),
			errhint(
				"Use 'none', 'confluent', 'confluent_mixed', 'grpc', 'delimited' or 'length32'."));
	require_framing_functions();
	return source;
}
