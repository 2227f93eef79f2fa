/*
 * intervals.h
 *	  Translating what is done with intervals.
 */
#ifndef TRANSLATE_DATETIME_INTERVALS_H
#define TRANSLATE_DATETIME_INTERVALS_H

#include "core/datetime/interval.h"
#include "translate/calls.h"

extern int emit_interval(Translator *translator, int months, int days, int micros);

/* Its microseconds, at 30 days to a month. Intervals compare as these do. */
extern int emit_interval_span(Translator *translator, int interval);

/* A string that sorts as the interval does, and the interval back from that. */
extern int emit_ordered_interval(Translator *translator, int interval);
extern int emit_interval_of_ordered(Translator *translator, int ordered);

/* NULL or 0 if the interval is NULL. For the microseconds it is then always NULL. */
extern int emit_field_to_sum(Translator *translator, int interval, IntervalField field);

/* A date or a timestamp, of this type, plus or minus an interval that differs from row to row. */
extern int translate_shift(Translator *translator, const SqlCall *call, Oid type, bool subtracts);

/* Of two timestamps or two times. */
CALL_TRANSLATOR(time_difference);

/* The detail is EXPR_ADD, EXPR_SUBTRACT or EXPR_NEGATE. */
CALL_TRANSLATOR(interval_arithmetic);

/* By a float on either side. The detail is 1 to divide. */
CALL_TRANSLATOR(interval_multiple);

CALL_TRANSLATOR(interval_extract);

#endif /* TRANSLATE_DATETIME_INTERVALS_H */
