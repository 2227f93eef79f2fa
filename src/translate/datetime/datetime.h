/*
 * datetime.h
 *	  Translating the date and time functions that the gate lists.
 *
 * Recipes hold the session's time zone as it is when they are translated, so a translation serves
 * one execution.
 */
#ifndef TRANSLATE_DATETIME_DATETIME_H
#define TRANSLATE_DATETIME_DATETIME_H

#include "translate/translate.h"

/* The detail of a GateFunction whose op is EXPR_DATETIME. Its signature says the rest. */
typedef enum DatetimeCall
{
	DATETIME_CAST,
	DATETIME_PRECISION,
	DATETIME_IS_FINITE,
	DATETIME_PLUS,
	DATETIME_MINUS,
	DATETIME_TRUNC,
	DATETIME_BIN,
	DATETIME_EXTRACT,
	DATETIME_AT_ZONE
} DatetimeCall;

extern int translate_datetime(Translator *translator, const GateFunction *function, List *args);

/*
 * Replaces the operands of a comparison between two of date, timestamp and timestamptz by nodes
 * that compare, as integers and with the same operator, to the same effect. NULLs stay NULL.
 */
extern void unify_datetimes(Translator *translator, const GateFunction *comparison, int *left,
							int *right);

#endif /* TRANSLATE_DATETIME_DATETIME_H */
