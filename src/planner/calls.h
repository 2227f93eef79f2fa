/*
 * calls.h
 *	  The parts of translate_expr() that deal with constants and calls.
 */
#ifndef PLANNER_CALLS_H
#define PLANNER_CALLS_H

#include "planner/translate.h"

extern int translate_constant(Translator *translator, Expr *expr);

/* A function, an operator, IS DISTINCT FROM or NULLIF. opno is invalid for a function. */
extern int translate_call(Translator *translator, Expr *call, Oid funcid, Oid opno, List *args);

extern int translate_list(Translator *translator, ScalarArrayOpExpr *test);

#endif /* PLANNER_CALLS_H */
