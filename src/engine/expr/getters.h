/*
 * getters.h
 *	  The instructions that speed up a protobuf getter.
 */
#ifndef ENGINE_EXPR_GETTERS_H
#define ENGINE_EXPR_GETTERS_H

#include "engine/expr/query.h"

/* False if the getter should walk by itself. Otherwise gives the instruction to go before it. */
extern bool getter_shares_walk(const Query *query, const ExprNode *getter,
							   Instruction *instruction);

/* Likewise for the OP_SHORTCUT that comes just before the getter. */
extern bool getter_has_shortcut(const Query *query, const ExprNode *getter,
								Instruction *instruction);

#endif /* ENGINE_EXPR_GETTERS_H */
