/*
 * constants.h
 *	  The values of one execution's subexpressions that read no column.
 */
#ifndef EXECUTOR_CONSTANTS_H
#define EXECUTOR_CONSTANTS_H

#include "executor/node.h"
#include "translate/translate.h"

typedef struct Constants
{
	GpuState *state;
	List *seen;	   /* of Constant */
	List *trapped; /* those that the latest translation replaced with traps, by the trap's number */
	bool saw_row;
} Constants;

/* The value lives in the current memory context. */
extern NullableDatum evaluate_constant(GpuState *state, Expr *expr);

/* Makes them the translator's ConstantSource. */
extern void constants_attach(Constants *constants, Translator *translator);

/*
 * Evaluates the constants whose traps rows have reached, given as a bit for each. False if only
 * the ordinary plan can tell whether one of them raises an error.
 */
extern bool constants_settle(Constants *constants, uint32 reached, Refusal *refusal);

#endif /* EXECUTOR_CONSTANTS_H */
