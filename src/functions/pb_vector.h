/*
 * pb_vector.h
 *	  Lists for the protobuf code, which also runs outside the server.
 */
#ifndef FUNCTIONS_PB_VECTOR_H
#define FUNCTIONS_PB_VECTOR_H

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

#endif /* FUNCTIONS_PB_VECTOR_H */
