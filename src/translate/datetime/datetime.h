/*
 * datetime.h
 *	  Translating the date and time functions that the gate lists.
 *
 * Recipes hold the session's time zone as it is when they are translated, so a translation serves
 * one execution.
 */
#ifndef TRANSLATE_DATETIME_DATETIME_H
#define TRANSLATE_DATETIME_DATETIME_H

#include "translate/calls.h"

/* The detail of a GateFunction for translate_datetime(). Its signature says the rest. */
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

CALL_TRANSLATOR(datetime);
CALL_TRANSLATOR(epoch_time);

/* Between the date and time types, in the session's zone. */
extern int emit_datetime_cast(Translator *translator, Oid from, Oid to, int operand);

/* Converts an operand without a zone, and is a row error unless it is finite and in range. */
extern int emit_finite(Translator *translator, Oid from, Oid to, int operand);

/*
 * Replaces the operands of a comparison between two of date, timestamp and timestamptz by nodes
 * that compare, as integers and with the same operator, to the same effect. NULLs stay NULL.
 */
extern void unify_datetimes(Translator *translator, const GateFunction *comparison, int *left,
							int *right);

#endif /* TRANSLATE_DATETIME_DATETIME_H */
