/*
 * pb_path.c
 *	  The parser of gpu.pbpath and the check of its stored bytes, on random input.
 */
#include "functions/pbpath_syntax.c" /* NOLINT(bugprone-suspicious-include) */

#include "core/protobuf.h"

#include "unit.h"

#define N_CASES 100000
#define MAX_BYTES 256

/* Text that parses is stored as valid bytes, and a fault is placed within the text. */
static void
test_random_text(void)
{
	static const char *const parts[] = {
		"1", "1", "2.", "2.", "0", "536870911", "2147483648", ".",		"[0]",		"[-1]", "[",
		"]", "-", "*",	"=",  " ", ":",			":string",	  ":INT32", ":message", "é"};
	uint32_t n_parsed = 0;
	bool passed = true;

	for (int i = 0; i < N_CASES && passed; i++)
	{
		char text[MAX_BYTES] = "";
		int length = 0;

		for (uint32_t n = random_below(7); n > 0; n--)
			length += snprintf(text + length, MAX_BYTES - length, "%s",
							   parts[random_below(LENGTH_OF(parts))]);

		char *copy = (char *) exact_copy(text, length + 1);
		const char *cursor = copy;
		ParsedPath path;
		uint8_t bytes[MAX_BYTES];

		if (pbpath_parse(&cursor, &path) == PATH_OK)
		{
			pb_path_write(bytes, path.type, path.steps, path.n_steps);
			passed = pb_path_is_valid(bytes, pb_path_step_offset(path.n_steps)) && *cursor == '\0';
			n_parsed++;
		}
		passed &= cursor >= copy && cursor <= copy + length;
		if (!passed)
			printf("# %s\n", text);
		free(copy);
	}
	ok(passed && n_parsed > 500, "random text");
}

/* Bytes are accepted only if they are what their steps would be written as. */
static void
test_damaged_bytes(void)
{
	static const PbStep steps[] = {{2, PB_SELECT_SINGULAR, 0, 0}, {1, PB_SELECT_INDEX, -1, 0}};
	uint32_t n_valid = 0;
	bool passed = true;

	for (int i = 0; i < N_CASES && passed; i++)
	{
		uint8_t bytes[MAX_BYTES] = {0};
		uint32_t length = pb_path_step_offset(LENGTH_OF(steps));

		pb_path_write(bytes, PB_TYPE_STRING, steps, LENGTH_OF(steps));
		bytes[random_below(length)] = (uint8_t) random_below(256);
		if (random_below(4) == 0)
			length = random_below(2 * length);

		uint8_t *path = exact_copy(bytes, length);

		if (pb_path_runs(path, length, PB_GET_HAS, 0, false))
		{
			PbStep read[PB_PATH_MAX_STEPS];

			for (uint32_t step = 0; step < pb_path_n_steps(path); step++)
				read[step] = pb_path_step(path, step);
			pb_path_write(bytes, pb_path_type(path), read, pb_path_n_steps(path));
			passed = memcmp(bytes, path, length) == 0 && pb_type_name(pb_path_type(path)) != NULL;
			n_valid++;
		}
		if (!passed)
			show("path", path, length);
		free(path);
	}
	ok(passed && n_valid > 500, "damaged bytes");
}

int
main(void)
{
	test_random_text();
	test_damaged_bytes();
	return done_testing();
}
