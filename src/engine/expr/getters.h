/*
 * getters.h
 *	  Finding the protobuf getters that can share a walk over their message.
 */
#ifndef ENGINE_EXPR_GETTERS_H
#define ENGINE_EXPR_GETTERS_H

#include "engine/expr/query.h"

/* False if the getter should walk by itself. Otherwise gives the instruction to go before it. */
extern bool getter_shares_walk(const Query *query, const ExprNode *getter,
							   Instruction *instruction);

#endif /* ENGINE_EXPR_GETTERS_H */
