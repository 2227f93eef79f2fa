/*
 * datetime_zone.h
 *	  PostgreSQL's time zones as the tables that a recipe carries.
 *
 * A table lasts as long as the backend. NULL means that no table can describe the zone.
 */
#ifndef TRANSLATE_DATETIME_DATETIME_ZONE_H
#define TRANSLATE_DATETIME_DATETIME_ZONE_H

#include "pgtime.h"

#include "core/datetime/datetime_zone.h"

extern const Zone *zone_table(pg_tz *tz);

/*
 * What AT TIME ZONE adds for an abbreviation whose meaning has changed in its zone, such as MSK.
 * The table is for MOVE_TO_LOCAL, whichever way it converts.
 */
extern const Zone *zone_table_of_abbreviation(pg_tz *tz, const char *abbreviation, bool to_utc);

/*
 * True if the offset is the same for so long around an instant that every local time is ordered
 * against the instant as it would be under that offset alone.
 */
extern bool zone_is_steady_at(const Zone *zone, int64 instant, int32 *offset);

#endif /* TRANSLATE_DATETIME_DATETIME_ZONE_H */
