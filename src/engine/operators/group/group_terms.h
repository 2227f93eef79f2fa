/*
 * group_terms.h
 *	  Changing a grouping's terms into ones that are quicker to group by and to add up.
 */
#ifndef ENGINE_OPERATORS_GROUP_GROUP_TERMS_H
#define ENGINE_OPERATORS_GROUP_GROUP_TERMS_H

#include "engine/expr/rows.h"

/* A node for the column at this position. It passes for one of any of the rows' makers. */
extern int32_t add_column_node(const Rows *rows, Query *query, ValueType type, uint32_t position);

/* Each of the rest changes the operator's terms in the rows' own query. */

/* Evaluates parts of them for dictionaries' entries, where that pays. */
extern void terms_use_entries(Rows *rows, const QueryOperator *op);

/* Settles the rows, and makes the keys columns. */
extern void terms_store_keys(Rows *rows, const QueryOperator *op);

/* Leaves no aggregate DISTINCT: a value that its group has in another row becomes NULL. */
extern void terms_drop_repeats(Rows *rows, const QueryOperator *op);

#endif /* ENGINE_OPERATORS_GROUP_GROUP_TERMS_H */
