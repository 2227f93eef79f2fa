/*
 * group_partial.h
 *	  The groups of gpu.group_agg as bytes, for parallel and partitionwise plans.
 */
#ifndef FUNCTIONS_GROUP_PARTIAL_H
#define FUNCTIONS_GROUP_PARTIAL_H

#include "lib/stringinfo.h"

#include "functions/group_agg.h"

extern void group_partial_put(StringInfo buffer, GroupAggKinds kinds, const GroupTotals *group);

/* Reads at the buffer's cursor, into the current memory context. */
extern GroupTotals group_partial_get(StringInfo buffer, GroupAggKinds kinds);

#endif /* FUNCTIONS_GROUP_PARTIAL_H */
