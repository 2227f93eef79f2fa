/*
 * constant_tables.h
 *	  A query's tables of constants, as the evaluators read them.
 */
#ifndef ENGINE_EXPR_CONSTANT_TABLES_H
#define ENGINE_EXPR_CONSTANT_TABLES_H

#include "engine/expr/rows.h"

/* The constant of the instruction for an EXPR_SEARCH, EXPR_ELEMENT, EXPR_RANK or EXPR_RANKED. */
extern Value table_constant(const Rows *rows, int32_t node);

/* Of an EXPR_RANK. */
extern Range rank_range(const Query *query, const ExprNode *node);

#endif /* ENGINE_EXPR_CONSTANT_TABLES_H */
