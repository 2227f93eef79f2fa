/*
 * getters.h
 *	  Finding the protobuf getters that can share a walk over their message.
 */
#ifndef ENGINE_GETTERS_H
#define ENGINE_GETTERS_H

#include "engine/query.h"

/* False if the getter should walk by itself. Otherwise gives the instruction to go before it. */
extern bool getter_shares_walk(const Query *query, const ExprNode *getter,
							   Instruction *instruction);

#endif /* ENGINE_GETTERS_H */
