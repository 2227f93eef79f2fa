/*
 * node_check.h
 *	  Checking one node of a query's expressions.
 */
#ifndef ENGINE_EXPR_NODE_CHECK_H
#define ENGINE_EXPR_NODE_CHECK_H

#include "engine/expr/query.h"

/*
 * The earlier nodes have passed. Whether a column exists is for the caller to find. It may fail the
 * job itself, with a better reason than the caller has.
 */
extern bool node_is_valid(Work *work, const Query *query, uint32_t number);

#endif /* ENGINE_EXPR_NODE_CHECK_H */
