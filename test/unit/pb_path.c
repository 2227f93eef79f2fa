/*
 * pb_path.c
 *	  The check of a gpu.pbpath's stored bytes, on random input.
 */
#include "core/protobuf/protobuf.h"

#include "unit.h"

#define N_CASES 100000
#define MAX_BYTES 256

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

		pb_path_write(bytes, PB_TYPE_STRING, 0, steps, LENGTH_OF(steps));
		bytes[random_below(length)] = (uint8_t) random_below(256);
		if (random_below(4) == 0)
			length = random_below(2 * length);

		uint8_t *path = exact_copy(bytes, length);

		if (pb_path_runs(path, length, PB_GET_HAS, 0, false))
		{
			PbStep read[PB_PATH_MAX_STEPS];

			for (uint32_t step = 0; step < pb_path_n_steps(path); step++)
				read[step] = pb_path_step(path, step);
			pb_path_write(bytes, pb_path_type(path), 0, read, pb_path_n_steps(path));
			passed = memcmp(bytes, path, length) == 0;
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
	test_damaged_bytes();
	return done_testing();
}
