/*
 * group_batch.h
 *	  Rows of gpu.group_agg, gathered for the engine to add up.
 *
 * A batch keeps its rows until it is cleared, so the backend can always add them up itself.
 */
#ifndef FUNCTIONS_GROUP_BATCH_H
#define FUNCTIONS_GROUP_BATCH_H

#include "functions/group_agg.h"

typedef struct GroupBatch GroupBatch;

/* NULL if the engine is not to be used, or this process has enough batches already. */
extern GroupBatch *group_batch_create(MemoryContext parent, GroupAggKinds kinds);
extern void group_batch_free(GroupBatch *batch);

/* The batch must not be full. False, having added nothing, if the engine cannot take the row. */
extern bool group_batch_add(GroupBatch *batch, const GroupRow *row);
extern bool group_batch_is_full(const GroupBatch *batch);
extern uint32 group_batch_count(const GroupBatch *batch);

/* These two allocate in the current memory context. */
extern GroupRow group_batch_row(const GroupBatch *batch, uint32 position);

/* All the batch's groups, as GroupTotals; or NIL if the engine did not return them. */
extern List *group_batch_run(GroupBatch *batch);

extern void group_batch_clear(GroupBatch *batch);

#endif /* FUNCTIONS_GROUP_BATCH_H */
