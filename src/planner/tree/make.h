/*
 * make.h
 *	  Expressions that the planner writes, in order to say one operation in terms of others.
 */
#ifndef PLANNER_TREE_MAKE_H
#define PLANNER_TREE_MAKE_H

#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"

extern Expr *make_bigint(int64 value);
extern Expr *make_double(double value);
extern Expr *make_array(Oid type, List *elements);
extern Expr *make_null_like(const void *expr);

/* Of a built-in function that needs no collation. The second argument may be NULL. */
extern Expr *make_call(Oid function, void *first, void *second);
extern Expr *make_case(Expr *condition, Expr *then, Expr *otherwise);

/* Either may be NULL, which stands for true. */
extern Expr *make_both(Expr *first, Expr *second);

/* An aggregate or a window function. Strings are in byte order to it. The filter may be NULL. */
extern Aggref *make_aggref(Oid function, Oid type, List *arguments, Expr *filter);

#endif /* PLANNER_TREE_MAKE_H */
