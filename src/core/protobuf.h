/*
 * protobuf.h
 *	  Reading one value out of a protobuf message.
 */
#ifndef CORE_PROTOBUF_H
#define CORE_PROTOBUF_H

#include "core/value.h"

typedef enum PbGetter
{
	PB_GET_TEXT,
	PB_GET_BYTES,
	PB_GET_BIGINT,
	PB_GET_FLOAT8,
	PB_GET_BOOL,
	PB_GET_HAS,
	PB_GETTER_COUNT
} PbGetter;

CORE_FN ValueType
pb_getter_type(PbGetter getter)
{
	if (getter == PB_GET_TEXT || getter == PB_GET_BYTES)
		return VALUE_STRING;
	return getter == PB_GET_FLOAT8 ? VALUE_FLOAT : VALUE_INT;
}

/* True if these bytes, at any alignment, are a pbpath that pb_evaluate() can run for the getter. */
bool pb_path_runs(const uint8_t *path, uint32_t length, PbGetter getter);

/*
 * Replaces *value, a message that is not NULL and has form 0, by what the getter gives. Returns
 * false if the SQL function would raise an error, or if the result cannot be given as a view.
 */
bool pb_evaluate(Value *value, const uint8_t *path, PbGetter getter, bool null_on_error);

#endif /* CORE_PROTOBUF_H */
