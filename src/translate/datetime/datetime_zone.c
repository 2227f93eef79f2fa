/*
 * datetime_zone.c
 *	  Building and keeping the tables of time zones.
 *
 * Every table is read off PostgreSQL's own zone routines, and claims only the years over which it
 * was seen to agree with them. Like those routines' zones, tables are never freed or reloaded.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "translate/datetime/datetime_zone.h"

#define UNIX_SECONDS(second) ((second) - (int64) UNIX_EPOCH_DAY * DAY_SECONDS)

/* 1800, before any place set its clocks. Only a POSIX rule has earlier transitions. */
#define WALK_START (INT64CONST(-73048) * DAY_SECONDS)

/* Further than a lookup can reach from its time. */
#define MARGIN (ZONE_MAX_OFFSET + 2 * DAY_SECONDS)

typedef struct KeptZone
{
	const pg_tz *tz;
	const char *abbreviation; /* empty for the zone itself */
	bool to_utc;
	const Zone *table;
} KeptZone;

static List *kept_zones = NIL;

static const KeptZone *
find_kept(const pg_tz *tz, const char *abbreviation, bool to_utc)
{
	ListCell *cell;

	foreach (cell, kept_zones)
	{
		const KeptZone *kept = lfirst(cell);

		if (kept->tz == tz && kept->to_utc == to_utc &&
			strcmp(kept->abbreviation, abbreviation) == 0)
			return kept;
	}
	return NULL;
}

static const Zone *
keep(const pg_tz *tz, const char *abbreviation, bool to_utc, const Zone *table)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	KeptZone *kept = palloc(sizeof(KeptZone));

	*kept = (KeptZone){tz, pstrdup(abbreviation), to_utc,
					   table ? memcpy(palloc(zone_size(table)), table, zone_size(table)) : NULL};
	kept_zones = lappend(kept_zones, kept);
	MemoryContextSwitchTo(caller);
	return kept->table;
}

static void
begin_table(StringInfo table)
{
	Zone empty = {.first_second = INT64_MIN,
				  .last_second = INT64_MAX,
				  .min_offset = INT32_MAX,
				  .max_offset = INT32_MIN};

	initStringInfo(table);
	appendBinaryStringInfo(table, (const char *) &empty, sizeof(empty));
}

/* Returns the table, which may have moved. */
static Zone *
add_transition(StringInfo table, int64 second, int32 offset)
{
	Transition transition = transition_make(second, offset);

	appendBinaryStringInfo(table, (const char *) &transition, sizeof(transition));

	Zone *zone = (Zone *) table->data;

	zone->n_transitions++;
	zone->min_offset = Min(zone->min_offset, offset);
	zone->max_offset = Max(zone->max_offset, offset);
	return zone;
}

static int32
offset_at(const pg_tz *tz, int64 second)
{
	pg_time_t time = UNIX_SECONDS(second);
	const struct pg_tm *local = pg_localtime(&time, tz);

	return local ? (int32) local->tm_gmtoff : INT32_MAX;
}

/* The first transition after a time, or INT64_MAX; and the offset that holds until then. */
static int64
next_transition(const pg_tz *tz, int64 second, int32 *before)
{
	long before_offset = INT32_MIN;
	long after_offset;
	int is_dst;
	pg_time_t boundary;
	int found = 0;

	/* Asked at the very last transition that it stores, PostgreSQL does not look further. */
	for (pg_time_t time = UNIX_SECONDS(second); found == 0 && time <= UNIX_SECONDS(second) + 1;
		 time++)
		found = pg_next_dst_boundary(&time, &before_offset, &is_dst, &boundary, &after_offset,
									 &is_dst, tz);
	*before = (int32) before_offset;
	return found > 0 ? boundary - UNIX_SECONDS(0) : INT64_MAX;
}

/* Whether the second era from ZONE_CYCLE_START repeats the first. The table has both. */
static bool
zone_repeats(const Zone *zone)
{
	const Transition *transitions = zone_transitions(zone);
	uint32 first = zone_find(zone, ZONE_CYCLE_START - MARGIN);
	uint32 last = zone_find(zone, ZONE_CYCLE_START + ZONE_CYCLE_SECONDS + MARGIN);
	uint32 again = zone_find(zone, ZONE_CYCLE_START + ZONE_CYCLE_SECONDS - MARGIN);

	if (zone->n_transitions - 1 - again != last - first ||
		transition_offset(transitions[first]) != transition_offset(transitions[again]))
		return false;
	for (uint32 i = 1; i <= last - first; i++)
	{
		if (transitions[again + i] - transitions[first + i] !=
			ZONE_CYCLE_SECONDS * TRANSITION_OFFSETS)
			return false;
	}
	return true;
}

static Zone *
build_table(pg_tz *tz)
{
	StringInfoData table;
	Zone *zone = NULL;
	int32 offset;

	/* It refuses the zones that count leap seconds. */
	if (!pg_tz_acceptable(tz))
		return NULL;
	begin_table(&table);
	for (int64 second = WALK_START, next;
		 second <= ZONE_CYCLE_START + 2 * ZONE_CYCLE_SECONDS + MARGIN; second = next)
	{
		next = next_transition(tz, second, &offset);
		if (next <= second || offset != offset_at(tz, second) || abs(offset) > ZONE_MAX_OFFSET ||
			(next != INT64_MAX && offset != offset_at(tz, next - 1)))
			return NULL;
		zone = add_transition(&table, zone ? second : TRANSITION_ALWAYS, offset);
	}
	if (next_transition(tz, (int64) FIRST_DAY * DAY_SECONDS - MARGIN, &offset) <= WALK_START)
		zone->first_second = WALK_START + MARGIN;
	if (!zone_repeats(zone))
		zone->last_second = ZONE_CYCLE_START + ZONE_CYCLE_SECONDS - 1;
	zone->n_transitions = zone_find(zone, ZONE_CYCLE_START + ZONE_CYCLE_SECONDS + MARGIN) + 1;
	return zone;
}

const Zone *
zone_table(pg_tz *tz)
{
	const KeptZone *kept = find_kept(tz, "", false);

	return kept ? kept->table : keep(tz, "", false, build_table(tz));
}

/* False if the zone has never used the abbreviation; the offset is then left as it was. */
static bool
abbreviation_offset(const pg_tz *tz, const char *abbreviation, int64 second, int32 *offset)
{
	pg_time_t time = UNIX_SECONDS(second);
	long meaning;
	int is_dst;

	if (!pg_interpret_timezone_abbrev(abbreviation, &time, &meaning, &is_dst, tz))
		return false;
	*offset = (int32) meaning;
	return true;
}

/* Whether no lookup of a local time near this transition can find another instead. */
static bool
stands_alone(const Zone *zone, uint32 position)
{
	const Transition *transition = zone_transitions(zone) + position;
	int64 apart = (int64) 2 * DAY_SECONDS;

	return transition_second(transition[0]) - transition_second(transition[-1]) > apart &&
		   (position + 1 == zone->n_transitions ||
			transition_second(transition[1]) - transition_second(transition[0]) > apart);
}

/*
 * PostgreSQL takes the abbreviation's meaning at the instant, which it first finds by the zone's
 * rules if it has a local time. If the zone does not use the abbreviation, it takes the zone's
 * offset for the local time, which it first finds if it has an instant.
 */
static Zone *
build_abbreviation_table(const pg_tz *tz, const Zone *whole, const char *abbreviation, bool to_utc)
{
	const Transition *transitions = zone_transitions(whole);
	int32 meaning = transition_offset(transitions[0]);
	bool is_used = abbreviation_offset(tz, abbreviation, WALK_START, &meaning);
	StringInfoData table;

	begin_table(&table);

	Zone *zone = add_transition(&table, TRANSITION_ALWAYS, to_utc ? -meaning : meaning);

	for (uint32 i = 1; i < whole->n_transitions; i++)
	{
		int64 second = transition_second(transitions[i]);
		int32 before = transition_offset(transitions[i - 1]);
		int32 after = transition_offset(transitions[i]);
		int32 old_meaning = meaning;

		meaning = after;
		abbreviation_offset(tz, abbreviation, second, &meaning);
		if (meaning == old_meaning)
			continue;
		if (!stands_alone(whole, i) || (is_used && second >= ZONE_CYCLE_START - MARGIN))
			return NULL;
		if (to_utc)
			second += is_used ? Min(before, after) : after;
		else if (!is_used)
			second -= Max(before - after, 0);
		zone = add_transition(&table, second, to_utc ? -meaning : meaning);
	}
	zone->first_second = whole->first_second;
	zone->last_second = whole->last_second;
	zone->rounds_to_zero = is_used && !to_utc;
	return zone;
}

const Zone *
zone_table_of_abbreviation(pg_tz *tz, const char *abbreviation, bool to_utc)
{
	const char *upper = asc_toupper(abbreviation, strlen(abbreviation));
	const KeptZone *kept = find_kept(tz, upper, to_utc);
	const Zone *whole = zone_table(tz);

	if (kept != NULL)
		return kept->table;
	return whole ? keep(tz, upper, to_utc, build_abbreviation_table(tz, whole, upper, to_utc))
				 : NULL;
}

bool
zone_is_steady_at(const Zone *zone, int64 instant, int32 *offset)
{
	/*
	 * A local time over "widest" from the instant is on its own side of it under any offset.
	 * Looking up a nearer one considers transitions from a day before it to "widest" after it.
	 */
	int64 widest = Max(abs(zone->min_offset), abs(zone->max_offset));
	int64 reach = 2 * widest + DAY_SECONDS + 1;
	int64 second = micros_to_second(instant);

	if (second - reach < Max(zone->first_second, FIRST_MICRO / SECOND_MICROS) ||
		second + reach >= ZONE_CYCLE_START + ZONE_CYCLE_SECONDS)
		return false;

	uint32 position = zone_find(zone, second - reach);

	*offset = transition_offset(zone_transitions(zone)[position]);
	return position == zone_find(zone, second + reach);
}
