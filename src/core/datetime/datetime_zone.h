/*
 * datetime_zone.h
 *	  A time zone, as a sorted table of its transitions.
 *
 * The table reaches one era past ZONE_CYCLE_START. By then a zone follows yearly rules, which
 * repeat with the calendar, so any later time is looked up at its place in that era.
 */
#ifndef CORE_DATETIME_DATETIME_ZONE_H
#define CORE_DATETIME_DATETIME_ZONE_H

#include "core/datetime/datetime_calendar.h"

#define ZONE_CYCLE_START (INT64_C(36525) * DAY_SECONDS) /* 2100-01-01 */
#define ZONE_CYCLE_SECONDS ((int64_t) ERA_DAYS * DAY_SECONDS)

/* Offsets are seconds east of Greenwich. One of this size added to a timestamp cannot overflow. */
#define ZONE_MAX_OFFSET (8 * DAY_SECONDS)

/* The second at which an offset comes into force, above the offset. They sort as integers. */
typedef int64_t Transition;

#define TRANSITION_OFFSETS (1 << 24)
#define TRANSITION_ALWAYS (INT64_MIN / TRANSITION_OFFSETS)

/* Followed by its transitions. The first is at TRANSITION_ALWAYS. */
typedef struct Zone
{
	int64_t first_second; /* the table says nothing of times outside these */
	int64_t last_second;
	int32_t min_offset;
	int32_t max_offset;
	uint32_t n_transitions;
	uint32_t rounds_to_zero; /* an instant belongs to the whole second nearer to 2000-01-01 */
} Zone;

CORE_FN Transition
transition_make(int64_t second, int32_t offset)
{
	return second * TRANSITION_OFFSETS + (offset + TRANSITION_OFFSETS / 2);
}

CORE_FN int64_t
transition_second(Transition transition)
{
	return transition >> 24;
}

CORE_FN int32_t
transition_offset(Transition transition)
{
	return (int32_t) (transition & (TRANSITION_OFFSETS - 1)) - TRANSITION_OFFSETS / 2;
}

CORE_FN const Transition *
zone_transitions(const Zone *zone)
{
	return (const Transition *) (zone + 1);
}

CORE_FN size_t
zone_size(const Zone *zone)
{
	return sizeof(Zone) + zone->n_transitions * sizeof(Transition);
}

/* Moves a time into the years of the table. */
CORE_FN int64_t
zone_fold(int64_t second)
{
	if (second < ZONE_CYCLE_START + ZONE_CYCLE_SECONDS)
		return second;
	return ZONE_CYCLE_START +
		   (int64_t) ((uint64_t) (second - ZONE_CYCLE_START) % (uint64_t) ZONE_CYCLE_SECONDS);
}

/* The position of the last transition at or before a folded time. */
CORE_FN uint32_t
zone_find(const Zone *zone, int64_t second)
{
	const Transition *transitions = zone_transitions(zone);
	Transition next_second = (second + 1) * TRANSITION_OFFSETS;
	uint32_t found = 0;

	for (uint32_t left = zone->n_transitions; left > 1; left -= left / 2)
	{
		if (transitions[found + left / 2] < next_second)
			found += left / 2;
	}
	return found;
}

/*
 * The offset at an instant, or at a reading of the local clock. False if the table does not say.
 *
 * For a local time PostgreSQL considers one transition, the first since a day before. It takes the
 * new offset if by that offset the transition has happened: so a skipped time has the old offset,
 * and a repeated time the new.
 */
CORE_FN bool
zone_offset(const Zone *zone, int64_t micros, bool is_local, int32_t *offset)
{
	const Transition *transitions = zone_transitions(zone);
	int64_t second = micros_to_second(
		zone->rounds_to_zero && micros < 0 ? micros + (SECOND_MICROS - 1) : micros);

	if (second < zone->first_second || second > zone->last_second)
		return false;
	second = zone_fold(second - (is_local ? DAY_SECONDS : 0));

	uint32_t found = zone_find(zone, second);

	if (is_local && found + 1 < zone->n_transitions)
	{
		Transition next = transitions[found + 1];

		found += second + DAY_SECONDS - transition_offset(next) >= transition_second(next);
	}
	*offset = transition_offset(transitions[found]);
	return true;
}

/* True if these bytes are a zone whose offsets are within its stated limits. */
CORE_FN bool
zone_is_valid(const Zone *zone, size_t length)
{
	if (length < sizeof(Zone) || length != zone_size(zone) || zone->n_transitions == 0 ||
		zone->min_offset < -ZONE_MAX_OFFSET || zone->max_offset > ZONE_MAX_OFFSET)
		return false;
	for (uint32_t i = 0; i < zone->n_transitions; i++)
	{
		int32_t offset = transition_offset(zone_transitions(zone)[i]);

		if (offset < zone->min_offset || offset > zone->max_offset)
			return false;
	}
	return true;
}

#endif /* CORE_DATETIME_DATETIME_ZONE_H */
