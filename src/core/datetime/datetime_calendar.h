/*
 * datetime_calendar.h
 *	  The Gregorian calendar, over the range of PostgreSQL's timestamps.
 *
 * Days and microseconds count from 2000-01-01. Year 0 is 1 BC.
 */
#ifndef CORE_DATETIME_DATETIME_CALENDAR_H
#define CORE_DATETIME_DATETIME_CALENDAR_H

#include "core/base/portable.h"

#define DAY_SECONDS 86400
#define SECOND_MICROS INT64_C(1000000)
#define MINUTE_MICROS (60 * SECOND_MICROS)
#define HOUR_MICROS (60 * MINUTE_MICROS)
#define DAY_MICROS (24 * HOUR_MICROS)

#define FIRST_YEAR (-4713)
#define LAST_YEAR 294276
#define FIRST_DAY (-2451545) /* Julian day 0, a Monday */
#define LAST_DAY 106751982
#define FIRST_MICRO (FIRST_DAY * DAY_MICROS)
#define LAST_MICRO ((LAST_DAY + 1) * DAY_MICROS - 1)
#define UNIX_EPOCH_DAY (-10957)

/* Dates and weekdays repeat after 400 years. */
#define ERA_DAYS 146097

/*
 * The arithmetic is unsigned, and counts from 1 March of a year that begins an era well before
 * FIRST_YEAR. A leap day then ends its year.
 */
#define BASE_YEAR (-6000)
#define BASE_DAY (31 + 29 - 20 * ERA_DAYS)

typedef struct CalendarDate
{
	int32_t year;
	int32_t month; /* from 0 */
	int32_t day;   /* from 0 */
} CalendarDate;

CORE_FN bool
micros_in_range(int64_t micros)
{
	return micros >= FIRST_MICRO && micros <= LAST_MICRO;
}

/* These two round down, and need micros_in_range(). */
CORE_FN int32_t
micros_to_day(int64_t micros)
{
	return (int32_t) (((uint64_t) micros - (uint64_t) FIRST_MICRO) / DAY_MICROS) + FIRST_DAY;
}

CORE_FN int64_t
micros_to_second(int64_t micros)
{
	return (int64_t) (((uint64_t) micros - (uint64_t) FIRST_MICRO) / SECOND_MICROS) +
		   FIRST_MICRO / SECOND_MICROS;
}

/* The day on which a month begins. Months count from January of year 0. */
CORE_FN int32_t
calendar_month_start(int32_t months)
{
	uint32_t since_base = (uint32_t) (months - BASE_YEAR * 12 - 2);
	uint32_t years = since_base / 12;

	/* From March on, every five months have 153 days. */
	return (int32_t) (years * 365 + years / 4 - years / 100 + years / 400 +
					  (since_base % 12 * 153 + 2) / 5) +
		   BASE_DAY;
}

/* Months and days count from 1 here. False unless the date exists, from 1 AD on. */
CORE_FN bool
calendar_day(int64_t year, int64_t month, int64_t day_of_month, int32_t *day)
{
	if (year < 1 || year > LAST_YEAR || month < 1 || month > 12 || day_of_month < 1 ||
		day_of_month > 31)
		return false;
	*day = calendar_month_start((int32_t) (year * 12 + month - 1)) + (int32_t) day_of_month - 1;
	return *day < calendar_month_start((int32_t) (year * 12 + month));
}

CORE_FN CalendarDate
calendar_date(int32_t day)
{
	/* In quarters of a day, a century and a year have whole average lengths. */
	uint32_t quarters = (uint32_t) (day - BASE_DAY) * 4 + 3;
	uint32_t in_century = quarters % ERA_DAYS | 3;
	uint32_t in_year = in_century % 1461 / 4;
	uint32_t since_march = (in_year * 5 + 2) / 153;
	bool next_year = since_march >= 10;
	CalendarDate date;

	date.year = (int32_t) (quarters / ERA_DAYS * 100 + in_century / 1461) + BASE_YEAR + next_year;
	date.month = (int32_t) since_march + (next_year ? -10 : 2);
	date.day = (int32_t) (in_year - (since_march * 153 + 2) / 5);
	return date;
}

/* 0 for Monday. */
CORE_FN int32_t
calendar_weekday(int32_t day)
{
	return (int32_t) ((uint32_t) (day - FIRST_DAY) % 7);
}

#endif /* CORE_DATETIME_DATETIME_CALENDAR_H */
