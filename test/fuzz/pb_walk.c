/*
 * pb_walk.c
 *	  Fuzzes the protobuf walker. An input is a path's text, a NUL, and a message.
 *
 * Links: test/fuzz/support/[a-z]*.c src/protobuf/path/pbpath_*.c
 */
#include "postgres.h"

#include "core/protobuf/protobuf.h"
#include "support/getters.h"
#include "support/server.h"

/* A payload ends the input, and a frame's own index is the one that it matches. */
static void
check_frames(PbBytes input, PbBytes any_text)
{
	uint8_t room[PB_MAX_INDEX_TEXT + 8];
	uint64_t used = 0;
	Arena arena = {room, &used, sizeof(room)};

	for (uint32_t mode = 0; mode <= UINT8_MAX; mode++)
	{
		if (!pb_mode_is_valid(mode))
			continue;

		PbResult part = pb_unframe(input, mode, any_text, &arena);

		CHECK(part.status != PB_NO_ROOM);
		CHECK(part.status != PB_OK || pb_mode_part(mode) > PB_PART_MESSAGE ||
			  part.value.bytes + part.value.length == input.bytes + input.length);
	}
	if (pb_read_confluent_frame(input).status == PB_OK)
	{
		PbBytes index = {room, pb_index_print(pb_index_reader(input), room)};

		CHECK(pb_index_text_is_valid(index) && pb_index_equals(pb_index_reader(input), index));
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PbBytes input = {data, size};
	const char *text = fuzz_take_text(&input);
	PbBytes path = fuzz_parse(text);
	PbBytes message = fuzz_copy(input.bytes, input.length);

	check_frames(message, (PbBytes){(const uint8_t *) text, strlen(text)});
	if (path.bytes != NULL)
		check_getters(message, path);
	fuzz_reset();
	return 0;
}
