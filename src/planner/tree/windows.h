/*
 * windows.h
 *	  Collecting calls into window operators, one for each order that the rows must be in.
 *
 * Besides the query's own window functions, they serve whatever else is done on sorted groups:
 * DISTINCT ON, aggregates with an order, and set operations that count duplicates.
 */
#ifndef PLANNER_TREE_WINDOWS_H
#define PLANNER_TREE_WINDOWS_H

#include "planner/tree/make.h"
#include "planner/tree/tree.h"

#define WHOLE_PARTITION ((Frame){EDGE_PARTITION_FIRST, EDGE_PARTITION_LAST})

/* Bound expressions. */
typedef struct WindowKeys
{
	List *partition;
	List *order;
	List *flags; /* the TERM_ bits of each key of the order */
} WindowKeys;

/* No other operator may be added to the tree between the first call and windows_add(). */
typedef struct Windows
{
	Tree *tree;
	List *operators;
} Windows;

/* These add the clauses' members of a target list, and refuse the tree if they cannot be keys. */
extern void add_partition_keys(Tree *tree, WindowKeys *keys, List *clauses, List *tlist);
extern void add_order_keys(Tree *tree, WindowKeys *keys, List *clauses, List *tlist);

/* Refuses to put other calls in a function's place unless it has the default privileges. */
extern void check_replaceable(Tree *tree, Oid function);

/* The column that the call will have. It may read those of earlier calls, as may the keys. */
extern Expr *window_column(Windows *windows, const WindowKeys *keys, Aggref *call, Frame frame);

extern Expr *window_position(Windows *windows, const WindowKeys *keys);
extern Expr *window_is_first_row(Windows *windows, const WindowKeys *keys);

/* Unless it is 0, the caller will drop the rows that rank after last_rank in its only order. */
extern void windows_add(Windows *windows, int last_rank);

#endif /* PLANNER_TREE_WINDOWS_H */
