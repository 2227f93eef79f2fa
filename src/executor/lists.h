/*
 * lists.h
 *	  Reading one of the engine's lists as a SQL array.
 */
#ifndef EXECUTOR_LISTS_H
#define EXECUTOR_LISTS_H

/* The bytes are as in core/scalar/list.h. The array is in the current memory context. */
extern Datum list_to_array(const uint8 *bytes, uint32 length, Oid array_type);
extern Datum items_to_array(const uint8 *bytes, uint32 length, Oid array_type);

#endif /* EXECUTOR_LISTS_H */
