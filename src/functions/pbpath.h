/*
 * pbpath.h
 *	  The type gpu.pbpath, as other code sees it. Its bytes are described in core/pb_path.h.
 */
#ifndef FUNCTIONS_PBPATH_H
#define FUNCTIONS_PBPATH_H

#include "core/pb_path.h"

/* A value's bytes. Fails if this release cannot read them. */
extern PbBytes pbpath_from_datum(Datum value);

/* As the input function. By name, it uses the schemas as they are registered now. */
extern PbBytes pbpath_from_cstring(const char *input);

/* The path as a user would write it, by name or by number. */
extern char *pbpath_label(PbBytes path);

extern const uint8 *pbpath_bytes(Datum value);
extern char *pbpath_to_cstring(const uint8 *path);

#endif /* FUNCTIONS_PBPATH_H */
