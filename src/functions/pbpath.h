/*
 * pbpath.h
 *	  The type gpu.pbpath, as the getters see it. Its bytes are described in core/pb_path.h.
 */
#ifndef FUNCTIONS_PBPATH_H
#define FUNCTIONS_PBPATH_H

/* A value's bytes. Fails if this release cannot read them. */
extern const uint8 *pbpath_bytes(Datum value);

extern char *pbpath_to_cstring(const uint8 *path);

#endif /* FUNCTIONS_PBPATH_H */
