/*
 * datetime_fields.h
 *	  The fields of a timestamp in range.
 */
#ifndef CORE_DATETIME_DATETIME_FIELDS_H
#define CORE_DATETIME_DATETIME_FIELDS_H

#include "core/datetime/datetime_recipe.h"

/* After this, the microseconds since 1970 overflow. */
#define LAST_EPOCH_MICRO (INT64_MAX + UNIX_EPOCH_DAY * DAY_MICROS - 1)

/* Years, centuries and millennia go from -1 to 1. */
CORE_FN int32_t
skip_zero(int32_t n)
{
	return n > 0 ? n : n - 1;
}

CORE_FN int32_t
field_of_day(TimeField field, int32_t day)
{
	/* An ISO week belongs to the year that has its Thursday. */
	if (field == FIELD_WEEK || field == FIELD_ISO_YEAR)
		day += 3 - calendar_weekday(day);

	CalendarDate date = calendar_date(day);
	int32_t since_base = date.year - BASE_YEAR;

	switch (field)
	{
		case FIELD_DAY:
			return date.day + 1;
		case FIELD_MONTH:
			return date.month + 1;
		case FIELD_QUARTER:
			return date.month / 3 + 1;
		case FIELD_DAY_OF_YEAR:
			return day - calendar_month_start(date.year * 12) + 1;
		case FIELD_WEEK:
			return (day - calendar_month_start(date.year * 12)) / 7 + 1;
		case FIELD_DECADE:
			return since_base / 10 + BASE_YEAR / 10;
		case FIELD_CENTURY:
			return skip_zero((since_base + 99) / 100 + BASE_YEAR / 100);
		case FIELD_MILLENNIUM:
			return skip_zero((since_base + 999) / 1000 + BASE_YEAR / 1000);
		default:
			return skip_zero(date.year);
	}
}

/* The field's digits, of which field_scale() are decimals. FIELD_EPOCH has its own limit. */
CORE_FN int64_t
field_digits(TimeField field, int64_t micros, int32_t offset)
{
	int32_t day = micros_to_day(micros);
	uint64_t time = (uint64_t) (micros - day * DAY_MICROS);

	switch (field)
	{
		case FIELD_TIMESTAMP:
		case FIELD_TIME_EPOCH:
			return micros;
		case FIELD_DATE:
			return day;
		case FIELD_EPOCH:
			return micros - UNIX_EPOCH_DAY * DAY_MICROS;
		case FIELD_DATE_EPOCH:
			return (int64_t) (day - UNIX_EPOCH_DAY) * DAY_SECONDS;
		case FIELD_TIME_HOUR:
			return micros / HOUR_MICROS;
		case FIELD_JULIAN:
			return day - FIRST_DAY;
		case FIELD_TIME:
			return (int64_t) time;
		case FIELD_MICROSECOND:
		case FIELD_MILLISECOND:
		case FIELD_SECOND:
			return (int64_t) (time % MINUTE_MICROS);
		case FIELD_MINUTE:
			return (uint32_t) (time / MINUTE_MICROS) % 60;
		case FIELD_HOUR:
			return (int64_t) (time / HOUR_MICROS);
		case FIELD_DAY_OF_WEEK:
			return calendar_weekday(day + 1);
		case FIELD_ISO_DAY_OF_WEEK:
			return calendar_weekday(day) + 1;
		case FIELD_OFFSET:
			return offset;
		case FIELD_OFFSET_HOUR:
			return offset / 3600;
		case FIELD_OFFSET_MINUTE:
			return offset / 60 % 60;
		default:
			return field_of_day(field, day);
	}
}

/* PostgreSQL converts whole seconds and their fraction apart, and that decides the last bit. */
CORE_FN double
field_float(TimeField field, int64_t digits, int64_t micros)
{
	if (field == FIELD_EPOCH || field == FIELD_TIME_EPOCH)
		return (double) digits / 1e6;
	if (field != FIELD_SECOND && field != FIELD_MILLISECOND && field != FIELD_JULIAN)
		return (double) digits;

	int64_t time = field == FIELD_JULIAN ? micros - (digits + FIRST_DAY) * DAY_MICROS : digits;
	int64_t whole = time / SECOND_MICROS;
	double fraction = (double) (time % SECOND_MICROS) / (field == FIELD_MILLISECOND ? 1e3 : 1e6);
	double sum = (double) (field == FIELD_MILLISECOND ? whole * 1000 : whole) + fraction;

	return field == FIELD_JULIAN ? (double) digits + sum / DAY_SECONDS : sum;
}

/* The least and greatest digits of a cyclic field. */
CORE_FN int64_t
field_least(TimeField field)
{
	if (field >= FIELD_OFFSET)
		return field == FIELD_OFFSET_MINUTE ? -59 : field_digits(field, 0, -ZONE_MAX_OFFSET);
	return field >= FIELD_DAY && field != FIELD_DAY_OF_WEEK;
}

CORE_FN int64_t
field_greatest(TimeField field)
{
	switch (field)
	{
		case FIELD_DAY:
			return 31;
		case FIELD_DAY_OF_WEEK:
			return 6;
		case FIELD_ISO_DAY_OF_WEEK:
			return 7;
		case FIELD_DAY_OF_YEAR:
			return 366;
		case FIELD_WEEK:
			return 53;
		case FIELD_MONTH:
			return 12;
		case FIELD_QUARTER:
			return 4;
		case FIELD_OFFSET_MINUTE:
			return 59;
		default:
			return field_digits(field, DAY_MICROS - 1, ZONE_MAX_OFFSET);
	}
}

#endif /* CORE_DATETIME_DATETIME_FIELDS_H */
