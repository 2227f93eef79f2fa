/*
 * group_strip.h
 *	  The specialised loop for the commonest shape: bare columns, grouped without hashing.
 *
 * It runs no program, and decides what to do once for a strip of rows and not once for each.
 */
#ifndef CORE_GROUP_STRIP_H
#define CORE_GROUP_STRIP_H

#include "core/group.h"

typedef struct StripGroups
{
	uint32_t at[STRIP_ROWS]; /* each row's place in the cache, or its slot in the table */
	uint32_t in_cache;		 /* a bit for each row */
	uint32_t in_table;
} StripGroups;

/* Runs "action" for each row r of the strip whose bit is set in "rows", with its place and scope.
 */
#define FOR_STRIP_PLACES(groups, rows, action)                           \
	do                                                                   \
	{                                                                    \
		CORE_UNROLL                                                      \
		for (int r = 0; r < STRIP_ROWS; r++)                             \
		{                                                                \
			if (((rows) & (groups).in_cache) & (1u << r))                \
			{                                                            \
				const Scope scope = SCOPE_LOCAL;                         \
				Place place = cache_place(cache, (groups).at[r]);        \
				action;                                                  \
			}                                                            \
			else if (tagged && ((rows) & (groups).in_table) & (1u << r)) \
			{                                                            \
				const Scope scope = SCOPE_GLOBAL;                        \
				Place place = table_place(all, (groups).at[r]);          \
				action;                                                  \
			}                                                            \
		}                                                                \
	} while (0)

CORE_FN StripGroups
strip_groups(const Grouping *grouping, const GroupCache *cache, Row first, uint32_t shown,
			 bool tagged)
{
	StripGroups groups = {{0}, shown, 0};

	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		const ColumnView *column = &first.columns[key->column];
		uint32_t valid = strip_valid(column, first.index);
		uint32_t shift = (uint32_t) column->base - (uint32_t) key->min;
		uint32_t radix = key->radix;
		uint64_t distances[STRIP_ROWS];

		strip_read(column, first.index, distances);
		CORE_UNROLL
		for (int r = 0; r < STRIP_ROWS; r++)
			groups.at[r] = groups.at[r] * radix +
						   ((valid & (1u << r)) ? (uint32_t) distances[r] + shift : radix - 1);
	}

	CORE_UNROLL
	for (int r = 0; r < STRIP_ROWS; r++)
	{
		if (!tagged)
			groups.at[r] = groups.at[r] * cache->shape.replicas + cache->replica;
		else if (shown & (1u << r))
		{
			uint32_t found = cache_find(cache, groups.at[r]);

			if (found != NO_SLOT)
				groups.at[r] = found;
			else
				groups.in_table |= 1u << r;
		}
	}
	groups.in_cache &= ~groups.in_table;
	return groups;
}

/* "tagged" repeats the cache's shape as a constant. */
CORE_FN void
group_strip(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t strip,
			bool tagged)
{
	const Accumulators *all = &grouping->accumulators;
	uint32_t shown = grouping->kept
						 ? strip_bits(grouping->kept, tile->first_id + strip * STRIP_ROWS)
						 : strip_shown(tile, strip);

	if (shown == 0)
		return;

	Row first = tile_row(tile, strip * STRIP_ROWS);
	StripGroups groups = strip_groups(grouping, cache, first, shown, tagged);

	FOR_STRIP_PLACES(groups, shown, atomic_add(place.first, 1, scope));
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure measure = all->measures[m];
		const ColumnView *column = &first.columns[measure.column];
		uint32_t valid = strip_valid(column, first.index);
		uint64_t base = (uint64_t) column->base;
		uint64_t values[STRIP_ROWS];

		strip_read(column, first.index, values);
		if (valid != 0xFF)
			FOR_STRIP_PLACES(groups, ~valid, accumulate_null(&measure, place, scope));
		if (measure.type == VALUE_INT && measure.sum != NO_WORD &&
			(measure.sum_high | measure.min | measure.max) == NO_WORD)
			FOR_STRIP_PLACES(groups, valid,
							 atomic_add(place_word(place, measure.sum), values[r] + base, scope));
		else
			FOR_STRIP_PLACES(groups, valid,
							 accumulate_number(&measure, place,
											   value_int((int64_t) (values[r] + base)), scope,
											   grouping->input.faults));
	}
}

#endif /* CORE_GROUP_STRIP_H */
