/*
 * pbpath_text.c
 *	  Between the text of a gpu.pbpath and its bytes.
 *
 * Dumps hold the printed form, so whatever is printed here must read back in every later release,
 * with no schema registered. A path by number prints as it is written. A path by name prints as its
 * name, "@", and then in base64 the bytes before its name's note and a CRC-32C of all of its bytes.
 * The CRC is there so that editing the name cannot leave a path that reads some other field.
 */
#include "postgres.h"

#include "common/base64.h"
#include "port/pg_crc32c.h"

#include "core/protobuf/pb_getter.h"
#include "core/protobuf/pb_path_check.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/path/pbpath_syntax.h"

#define CRC_SIZE 4

static uint32
checksum(PbBytes path)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, path.bytes, path.length);
	FIN_CRC32C(crc);
	return crc;
}

bool
pbpath_is_sound(PbBytes path)
{
	if (!pb_path_is_valid(path.bytes, path.length))
		return false;

	PbBytes schema = pb_path_note(path.bytes, path.length, PB_NOTE_SCHEMA);
	PbBytes name = pb_path_note(path.bytes, path.length, PB_NOTE_NAME);

	if (name.bytes == NULL)
		return true;
	if (name.bytes[0] == ' ' || name.bytes[name.length - 1] == ' ')
		return false;
	return pb_path_type(path.bytes) != PB_TYPE_MESSAGE ||
		   (schema.bytes != NULL && pb_schema_note_is_valid(schema));
}

char *
pbpath_label(PbBytes path)
{
	PbBytes name = pb_path_note(path.bytes, path.length, PB_NOTE_NAME);
	StringInfoData out;

	if (name.bytes != NULL)
		return pnstrdup((const char *) name.bytes, name.length);
	initStringInfo(&out);
	append_numbered_path(&out, path.bytes);
	return out.data;
}

const char *
pbpath_describe_target(PbBytes path)
{
	uint32 wraps = pb_path_wraps(path.bytes);

	if (pb_path_is_oneof(path.bytes))
		return "The path gives the name of a oneof's member.";
	if (wraps == PB_WRAPS_TIMESTAMP)
		return "The field is a Timestamp.";
	if (wraps != 0)
		return psprintf("The field is a wrapper of type %s.", pb_type_name(wraps));
	return psprintf("The field has type %s.", pb_type_name(pb_path_type(path.bytes)));
}

char *
pbpath_to_cstring(PbBytes path)
{
	PbBytes name = pb_path_note(path.bytes, path.length, PB_NOTE_NAME);
	StringInfoData data;

	if (name.bytes == NULL)
		return pbpath_label(path);
	initStringInfo(&data);
	appendBinaryStringInfo(&data, (const char *) path.bytes,
						   (int) (name.bytes - path.bytes) - PB_NOTE_HEADER_SIZE);
	append_uint32(&data, checksum(path));

	int room = pg_b64_enc_len(data.len);
	char *encoded = palloc(room + 1);

	encoded[pg_b64_encode((const void *) data.data, data.len, encoded, room)] = '\0';
	return psprintf("%s@%s", pbpath_label(path), encoded);
}

/* The printed form of a path by name, whose "@" is here. */
static PbBytes
read_printed(PathReader *reader, const char *mark)
{
	PbBytes name = {(const uint8 *) reader->at, mark - reader->at};
	int length = (int) strlen(mark + 1);
	StringInfoData path;

	while (strchr(PBPATH_SPACES, mark[length]) != NULL)
		length--;
	initStringInfo(&path);
	enlargeStringInfo(&path, pg_b64_dec_len(length));
	path.len =
		pg_b64_decode(mark + 1, length, (void *) path.data, pg_b64_dec_len(length)) - CRC_SIZE;
	if (path.len > 0)
	{
		uint32 expected = pb_fixed32((uint8 *) path.data + path.len);

		append_note(&path, PB_NOTE_NAME, 0, name);
		if (checksum(string_bytes(&path)) == expected && pbpath_is_sound(string_bytes(&path)))
			return string_bytes(&path);
	}
	path_refuse(
		reader,
		"What follows the \"@\" does not belong to this path, or comes from a later release of pg_gpu.",
		"Remove the \"@\" and all after it, to look the path up in the registered schemas.");
}

PbBytes
pbpath_from_cstring(const char *input)
{
	PathReader reader = {input, input};
	bool is_numbered = path_at_digit(&reader);
	const char *mark = strrchr(input, '@');

	/* Any other "@" is inside a string. */
	if (mark != NULL && strchr(mark, '"') == NULL && strchr(mark, ']') == NULL)
		return read_printed(&reader, mark);

	PathDraft *draft = palloc0(sizeof(PathDraft));

	if (is_numbered)
		read_numbered_path(&reader, draft);
	else
		read_named_path(&reader, draft);
	if (path_peek(&reader) != '\0')
		path_refuse_token(&reader, "nothing more");
	return draft_finish(draft, &reader);
}
