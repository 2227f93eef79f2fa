/*
 * pb_host.h
 *	  All that the protobuf schema code needs from the program that it runs in.
 *
 * The server supplies these in pb_host.c, and the fuzz target supplies its own.
 */
#ifndef PROTOBUF_SCHEMA_PB_HOST_H
#define PROTOBUF_SCHEMA_PB_HOST_H

#include <stddef.h>

/* Zeroed. The host frees whatever is left. */
extern void *pb_allocate(size_t size);
extern void pb_release(void *memory);

extern char *pb_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Raises the error for an unusable descriptor set. Text is UTF-8; the hint may be NULL. */
extern void pb_refuse(const char *detail, const char *hint) __attribute__((noreturn));

/* Does not return if the user has cancelled. */
extern void pb_poll(void);

/* For the loops of core/, if this header comes before them. */
#ifndef PB_POLL
#define PB_POLL() pb_poll()
#endif

#endif /* PROTOBUF_SCHEMA_PB_HOST_H */
