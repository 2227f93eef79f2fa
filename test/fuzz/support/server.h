/*
 * server.h
 *	  Running the code that reads a gpu.pbpath without a server.
 */
#ifndef FUZZ_SERVER_H
#define FUZZ_SERVER_H

#include "protobuf/path/pbpath.h"

#define CHECK(condition) ((condition) ? (void) 0 : fuzz_fail(#condition, __FILE__, __LINE__))

extern _Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* A copy that AddressSanitizer guards to the byte. */
extern PbBytes fuzz_copy(const uint8 *bytes, size_t length);

/* Takes what is before the first NUL, and the NUL. Gives "" unless that is UTF-8. */
extern const char *fuzz_take_text(PbBytes *input);

/* The bytes are NULL if the text is refused. */
extern PbBytes fuzz_parse(const char *text);

/* Frees all that palloc() has given. */
extern void fuzz_reset(void);

#endif /* FUZZ_SERVER_H */
