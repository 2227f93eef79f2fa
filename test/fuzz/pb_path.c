/*
 * pb_path.c
 *	  Fuzzes the text and binary input of gpu.pbpath.
 *
 * An input is tried as a path's bytes, and as its text up to a NUL. Random bytes are seldom a path,
 * so what follows the NUL is a count and that many changes to the bytes that the text gave, each a
 * place and a value. The rest is a message, for whatever path is accepted.
 *
 * Links: test/fuzz/support/[a-z]*.c src/protobuf/path/pbpath_*.c
 */
#include "postgres.h"

#include "support/getters.h"
#include "support/server.h"

static bool
reads_as(const char *text, PbBytes path)
{
	PbBytes read = fuzz_parse(text);

	return read.bytes != NULL && read.length == path.length &&
		   memcmp(read.bytes, path.bytes, path.length) == 0;
}

static void
check_bytes(PbBytes path, PbBytes message)
{
	if (!pbpath_is_sound(path))
		return;
	CHECK(reads_as(pbpath_to_cstring(path), path));
	check_getters(fuzz_copy(message.bytes, message.length), path);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PbBytes input = {data, size};

	check_bytes(input, input);

	const char *text = fuzz_take_text(&input);
	PbBytes path = fuzz_parse(text);

	if (path.bytes != NULL)
	{
		uint32 n_changes = input.length > 0 ? Min(input.bytes[0] % 8u, (input.length - 1) / 2) : 0;
		uint32 used = Min(1 + 2 * n_changes, input.length);

		CHECK(pbpath_is_sound(path));
		CHECK(strchr(text, '@') != NULL || reads_as(pbpath_label(path), path));
		for (uint32 i = 1; i < used; i += 2)
			unconstify(uint8 *, path.bytes)[input.bytes[i] % path.length] = input.bytes[i + 1];
		check_bytes(path, (PbBytes){input.bytes + used, input.length - used});
	}
	fuzz_reset();
	return 0;
}
