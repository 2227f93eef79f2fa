/*
 * pruning.h
 *	  Which of a table's partitions one execution reads.
 */
#ifndef EXECUTOR_PRUNING_H
#define EXECUTOR_PRUNING_H

#include "nodes/execnodes.h"

/* Each takes an Offload's "partitions". The OIDs are of tables with storage. */
extern List *prune_partitions(Oid relid, List *level, ExprContext *econtext);
extern int count_partitions(List *level);

#endif /* EXECUTOR_PRUNING_H */
