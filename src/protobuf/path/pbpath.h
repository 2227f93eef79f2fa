/*
 * pbpath.h
 *	  The type gpu.pbpath, as other code sees it. Its bytes are described in
 *	  core/protobuf/pb_path.h.
 */
#ifndef PROTOBUF_PATH_PBPATH_H
#define PROTOBUF_PATH_PBPATH_H

#include "nodes/nodes.h"

#include "core/protobuf/pb_path.h"

/* A value's bytes. Fails if this release cannot read them. */
extern PbBytes pbpath_from_datum(Datum value);

/* The value of a constant that is a path by name. No bytes for any other node. */
extern PbBytes pbpath_named_constant(const Node *node);

/* As the input function. By name, it uses the schemas as they are registered now. */
extern PbBytes pbpath_from_cstring(const char *input);

/* The path as a user would write it, by name or by number. */
extern char *pbpath_label(PbBytes path);

/* A sentence, for an error, on what the path leads to. */
extern const char *pbpath_describe_target(PbBytes path);

/* As the output function. */
extern char *pbpath_to_cstring(PbBytes path);

typedef struct MapPaths
{
	PbBytes keys;
	PbBytes values;
	PbBytes value; /* for one key */
	PbType type;   /* of the values */
} MapPaths;

/* False unless the path leads to one map from strings to strings, integers or booleans. */
extern bool pbpath_into_map(PbBytes map, PbBytes key, MapPaths *paths);

/* Takes any bytes, and checks the schema that they carry too. */
extern bool pbpath_is_sound(PbBytes path);

#endif /* PROTOBUF_PATH_PBPATH_H */
