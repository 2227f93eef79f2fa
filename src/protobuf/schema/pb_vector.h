/*
 * pb_vector.h
 *	  Lists for the protobuf code, which also runs outside the server.
 */
#ifndef PROTOBUF_SCHEMA_PB_VECTOR_H
#define PROTOBUF_SCHEMA_PB_VECTOR_H

#include <stdint.h>

/* A growing array of pointers. All zeros is empty. */
typedef struct PbVector
{
	void **items;
	uint32_t count;
	uint32_t room;
} PbVector;

extern void pb_append(PbVector *list, const void *item);
extern void pb_sort(PbVector *list, int (*compare)(const void *, const void *));

#endif /* PROTOBUF_SCHEMA_PB_VECTOR_H */
