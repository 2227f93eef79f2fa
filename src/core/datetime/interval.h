/*
 * interval.h
 *	  Intervals, which are strings of PostgreSQL's own 16 bytes.
 *
 * The translator takes them apart and computes on their fields as integers, so only this much is
 * here.
 */
#ifndef CORE_DATETIME_INTERVAL_H
#define CORE_DATETIME_INTERVAL_H

#include "core/scalar/arithmetic.h"
#include "core/scalar/text.h"

typedef struct IntervalFields
{
	int64_t micros;
	int32_t days;
	int32_t months;
} IntervalFields;

typedef enum IntervalField
{
	INTERVAL_MONTHS,
	INTERVAL_DAYS,
	INTERVAL_MICROS,
	N_INTERVAL_FIELDS
} IntervalField;

/* An infinite interval has the least or the greatest count of months, and is a row error. */
CORE_FN bool
interval_fits(int64_t months, int64_t days)
{
	return months > INT32_MIN && months < INT32_MAX && int_fits(days, 4);
}

CORE_FN bool
interval_read(Value value, IntervalFields *fields)
{
	if (value.length != sizeof(IntervalFields) || value.form != 0)
		return false;

	uint64_t calendar = load_bytes(value.bytes + 8, 8);

	fields->micros = (int64_t) load_bytes(value.bytes, 8);
	fields->days = (int32_t) calendar;
	fields->months = (int32_t) (calendar >> 32);
	return interval_fits(fields->months, fields->days);
}

CORE_FN double
round_to_millionths(double f)
{
	return rint(f * 1e6) / 1e6;
}

/* What is left of a month becomes days, at 30 each, and what is left of a day becomes time. */
CORE_COLD bool
scale_interval(IntervalFields *fields, double factor, bool divides)
{
	double months = divides ? fields->months / factor : fields->months * factor;
	double days = divides ? fields->days / factor : fields->days * factor;
	double micros = divides ? (double) fields->micros / factor : (double) fields->micros * factor;

	if (!(fabs(months) < INT32_MAX - 1) || !(fabs(days) < INT32_MAX - 64))
		return false;

	double more_days = round_to_millionths((months - trunc(months)) * 30);
	double seconds =
		round_to_millionths((days - trunc(days) + more_days - trunc(more_days)) * 86400);
	double carried = trunc(seconds / 86400);

	fields->months = (int32_t) months;
	fields->days = (int32_t) days + (int32_t) carried + (int32_t) more_days;
	return float_to_int(micros + (seconds - carried * 86400) * 1e6, 8, &fields->micros);
}

#endif /* CORE_DATETIME_INTERVAL_H */
