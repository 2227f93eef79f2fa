/*
 * ranks.h
 *	  Sorting a dictionary's entries, or a function's results for them, in a collation.
 */
#ifndef EXECUTOR_RANKS_H
#define EXECUTOR_RANKS_H

#include "translate/strings/collation.h"

/* A RankSource, whose context is the node's EntryTables. */
extern const Ranks *supply_ranks(void *context, const EntryFunction *function, Oid collation,
								 Refusal *refusal);

#endif /* EXECUTOR_RANKS_H */
