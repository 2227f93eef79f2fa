/*
 * pb_walk.c
 *	  Fuzzes the protobuf walker. An input is a path's text, a NUL, and a message.
 *
 * Links: test/fuzz/support/[a-z]*.c src/functions/pbpath_*.c
 */
#include "postgres.h"

#include "core/protobuf.h"
#include "support/getters.h"
#include "support/server.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PbBytes input = {data, size};
	const char *text = fuzz_take_text(&input);
	PbBytes path = fuzz_parse(text);
	PbBytes message = fuzz_copy(input.bytes, input.length);
	PbResult payload = pb_get_confluent(message.bytes, message.length);

	CHECK(payload.status != PB_OK ||
		  payload.value.bytes + payload.value.length == message.bytes + message.length);
	if (path.bytes != NULL)
		check_getters(message, path);
	fuzz_reset();
	return 0;
}
