/*
 * unit.h
 *	  TAP output, seeded random numbers, and buffers that AddressSanitizer guards to the byte.
 */
#ifndef UNIT_H
#define UNIT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH_OF(array) ((uint32_t) (sizeof(array) / sizeof((array)[0])))

static int n_tests;
static int n_failures;

static inline void
ok(bool passed, const char *name)
{
	printf("%sok %d - %s\n", passed ? "" : "not ", ++n_tests, name);
	n_failures += !passed;
}

/* The program's exit status. */
static inline int
done_testing(void)
{
	printf("1..%d\n", n_tests);
	return n_failures > 0;
}

/* Prints the input of a failing case. */
static inline void
show(const char *label, const uint8_t *bytes, uint32_t length)
{
	printf("# %s: ", label);
	for (uint32_t i = 0; i < length; i++)
		printf("%02x", bytes[i]);
	printf("\n");
}

static inline uint32_t
random_below(uint32_t limit)
{
	static unsigned short state[3] = {1, 2, 3};

	return (uint32_t) nrand48(state) % limit;
}

/* The caller frees it. */
static inline uint8_t *
exact_copy(const void *bytes, uint32_t length)
{
	uint8_t *copy = malloc(length); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */

	if (copy == NULL)
		abort();
	return memcpy(copy, bytes, length);
}

#endif /* UNIT_H */
