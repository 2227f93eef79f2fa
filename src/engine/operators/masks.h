/*
 * masks.h
 *	  Hiding the rows of the cached pages that a query does not want.
 */
#ifndef ENGINE_OPERATORS_MASKS_H
#define ENGINE_OPERATORS_MASKS_H

#include "engine/storage/source.h"

/*
 * For each member of each part in turn, a bitmap on the device of all its rows to skip, or NULL if
 * there are none.
 */
extern const uint64_t **mask_unwanted_pages(const Source *source, Work *work);

#endif /* ENGINE_OPERATORS_MASKS_H */
