/*
 * protobuf.h
 *	  What the planner shares with the protobuf getters.
 *
 * The getters' C symbols are gpu_pb_text, gpu_pb_bytes, gpu_pb_bigint, gpu_pb_numeric,
 * gpu_pb_float8, gpu_pb_bool and gpu_pb_has. A gpu.pbpath is a varlena, whose bytes after the
 * header are what core/protobuf.h takes as a path.
 */
#ifndef FUNCTIONS_PROTOBUF_H
#define FUNCTIONS_PROTOBUF_H

/* Reads an on_error argument, which must be detoasted. False for an unknown word. */
extern bool pb_parse_on_error(const text *word, bool *null_on_error);

#endif /* FUNCTIONS_PROTOBUF_H */
