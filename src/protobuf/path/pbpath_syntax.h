/*
 * pbpath_syntax.h
 *	  What the files that read and print a gpu.pbpath share.
 *
 * Of the server they use only memory, errors, strings and encodings, so that they can be fuzzed.
 */
#ifndef PROTOBUF_PATH_PBPATH_SYNTAX_H
#define PROTOBUF_PATH_PBPATH_SYNTAX_H

#include "protobuf/path/pbpath_build.h"

extern const char *pb_type_name(PbType type);

/* Each reads as far as it can, and leaves the rest of the text to the caller. */
extern void read_numbered_path(PathReader *reader, PathDraft *draft);
extern void read_named_path(PathReader *reader, PathDraft *draft);

/* Reads an index or a "*", for a step whose "[" has been taken. */
extern void read_position(PathReader *reader, PbStep *step);

/* A literal as the key for a field of this type, which is no enum's name. */
extern PbBytes literal_key(const PathReader *reader, PathLiteral literal, PbType type);

extern void append_position(StringInfo out, PbStep step);
extern void append_key(StringInfo out, PbBytes key, PbType type);
extern void append_numbered_path(StringInfo out, const uint8 *path);

#endif /* PROTOBUF_PATH_PBPATH_SYNTAX_H */
