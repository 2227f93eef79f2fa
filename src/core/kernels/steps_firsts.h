/*
 * steps_firsts.h
 *	  The step that finds, among rows with equal values in some columns, the first to arrive.
 *
 * A hash table holds a word for each. If the values are the digits of a number, the word is that
 * number, and few enough numbers need only a bitmap. Otherwise it is half a hash and the row's id,
 * and values are compared where they lie. A word is written once, so it may be read from a stale
 * cache.
 */
#ifndef CORE_KERNELS_STEPS_FIRSTS_H
#define CORE_KERNELS_STEPS_FIRSTS_H

#include "core/kernels/steps_packed_keys.h"

/* So many rows probe in step with one another. A device would spill the registers of more. */
#define JOINT_ROWS 4

/* NOLINTNEXTLINE(bugprone-macro-parentheses): r is declared */
#define FOR_JOINT_ROWS(r) CORE_UNROLL for (int r = 0; r < JOINT_ROWS; r++)

/* They try so many slots in that way. Few need more. */
#define JOINT_PROBES 4

typedef struct ComparedColumn
{
	uint32_t position;
	uint16_t type;		/* ValueType */
	uint16_t is_packed; /* equal values are equal integers in a strip */
	uint64_t min;		/* this and the radix are as a GroupKey's */
	uint64_t radix;
} ComparedColumn;

typedef struct FirstsStep
{
	RowSource source;
	const ComparedColumn *columns;
	uint32_t n_columns;
	bool has_digits;
	uint32_t *met;	 /* a bitmap by number; or NULL, and then... */
	uint64_t *words; /* ...the hash table */
	uint32_t n_slots;
	uint32_t max_probes;
	uint32_t *faults;
	bool skips_nulls; /* a row whose last column is NULL is left out, as a hidden one is */

	/* These are filled, by id, unless they are NULL. */
	uint8_t *is_first;	/* a bitmap */
	StripSlots *firsts; /* each row's; there must be no digits */
} FirstsStep;

CORE_COLD uint64_t
hash_any_value(uint64_t hash, Value value, ValueType type)
{
	return value_hash(hash, value, type);
}

/* Gives each row its number or hash. Returns a bit for each whose last column is not NULL. */
CORE_FN uint32_t
summarize_strip(const FirstsStep *step, Row first, uint32_t shown, uint64_t *words)
{
	uint32_t valid = 0;

	for (uint32_t c = 0; c < step->n_columns; c++)
	{
		const ComparedColumn compared = step->columns[c];
		const ColumnView *column = &first.columns[compared.position];

		if (compared.is_packed)
		{
			Strip values = strip_of_column(column, first.index);

			valid = values.valid;
			FOR_STRIP_ROWS (r)
			{
				uint64_t digit =
					(valid >> r & 1) ? values.at[r] - compared.min : compared.radix - 1;

				words[r] = step->has_digits ? words[r] * compared.radix + digit
											: hash_mix(words[r], digit);
			}
			continue;
		}
		valid = 0;
		FOR_STRIP_ROWS (r)
		{
			Value value = (shown >> r & 1) ? column_value(column, first.index + r) : value_null();

			words[r] = hash_any_value(words[r], value, (ValueType) compared.type);
			valid |= (uint32_t) !value.is_null << r;
		}
	}
	return valid;
}

/* Likewise, but it returns a bit for each row that is not left out. The words come as 0. */
CORE_FN uint32_t
take_strip(const FirstsStep *step, uint64_t strip, uint64_t *words)
{
	Tile tile = source_tile(&step->source, (uint32_t) (strip / TILE_STRIPS));
	uint32_t shown = strip_shown(&tile, strip % TILE_STRIPS);

	if (shown == 0)
		return 0;

	uint32_t valid =
		summarize_strip(step, tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS), shown, words);

	return step->skips_nulls ? shown & valid : shown;
}

CORE_FN bool
rows_are_equal(const FirstsStep *step, uint32_t id, uint32_t other_id)
{
	Row row = source_row(&step->source, id);
	Row other = source_row(&step->source, other_id);

	for (const ComparedColumn *c = step->columns; c < step->columns + step->n_columns; c++)
	{
		Layout as = c->is_packed ? LAYOUT_CODE : LAYOUT_VALUE;

		if (!value_same(column_copy(&row.columns[c->position], row.index, as),
						column_copy(&other.columns[c->position], other.index, as),
						c->is_packed ? VALUE_INT : (ValueType) c->type))
			return false;
	}
	return true;
}

CORE_FN uint64_t
hashed_word(uint64_t hash, uint32_t id)
{
	return hash >> 32 << 32 | (id + 1);
}

CORE_FN uint32_t
home_slot(const FirstsStep *step, uint64_t hash)
{
	return (uint32_t) ((uint64_t) (uint32_t) hash * step->n_slots >> 32);
}

CORE_FN uint32_t
next_slot(const FirstsStep *step, uint32_t slot)
{
	return slot + 1 == step->n_slots ? 0 : slot + 1;
}

/* Returns the word that was there for the row's values, or 0 if it has put its own there. */
CORE_COLD uint64_t
place_first(const FirstsStep *step, uint64_t word, uint32_t slot, uint64_t seen)
{
	for (uint32_t probe = 0; probe < step->max_probes; probe++)
	{
		if (seen == 0 && (seen = compare_swap64(&step->words[slot], 0, word)) == 0)
			return 0;
		if (step->has_digits ? seen == word
							 : seen >> 32 == word >> 32 &&
								   rows_are_equal(step, (uint32_t) word - 1, (uint32_t) seen - 1))
			return seen;
		slot = next_slot(step, slot);
		seen = load_cached64(&step->words[slot]);
	}
	raise_fault(step->faults, FAULT_TABLE_FULL);
	return 0;
}

CORE_FN uint32_t
find_in_bitmap(const FirstsStep *step, const uint64_t *numbers, uint32_t shown)
{
	uint32_t is_first = 0;

	FOR_STRIP_ROWS (r)
		if (shown >> r & 1)
			is_first |=
				(uint32_t) !(load_shared32(&step->met[numbers[r] / 32]) >> numbers[r] % 32 & 1)
				<< r;
	FOR_STRIP_ROWS (r)
		if (is_first >> r & 1)
			is_first ^= (atomic_or32(&step->met[numbers[r] / 32], 1u << numbers[r] % 32) >>
							 numbers[r] % 32 &
						 1)
						<< r;
	return is_first;
}

/* A row's search of the table. */
typedef struct Probe
{
	uint64_t word;
	uint64_t seen; /* at the slot: 0 if the row has put its word there */
	uint32_t slot;
} Probe;

/*
 * Moves these rows on until each has claimed a slot or may have found its values, or the joint
 * probes run out. In loops of their own, the reads do not wait for one another, nor do the claims.
 */
CORE_FN void
probe_jointly(const FirstsStep *step, Probe *probes, uint32_t left)
{
	uint64_t telling = step->has_digits ? UINT64_MAX : ~(uint64_t) UINT32_MAX;
	Probe at[JOINT_ROWS];

	FOR_JOINT_ROWS(r)
	at[r] = probes[r];
	CORE_NO_UNROLL
	for (int n = 0; n < JOINT_PROBES && left != 0; n++)
	{
		FOR_JOINT_ROWS(r)
		{
			if (!(left >> r & 1))
				continue;
			at[r].slot = n > 0 ? next_slot(step, at[r].slot) : at[r].slot;
			at[r].seen = load_cached64(&step->words[at[r].slot]);
		}
		FOR_JOINT_ROWS(r)
		if ((left >> r & 1) && at[r].seen == 0)
			at[r].seen = compare_swap64(&step->words[at[r].slot], 0, at[r].word);
		FOR_JOINT_ROWS(r)
		left &= ~((uint32_t) (at[r].seen == 0 || ((at[r].seen ^ at[r].word) & telling) == 0) << r);
	}
	FOR_JOINT_ROWS(r)
	probes[r] = at[r];
}

CORE_FN uint32_t
find_in_table(const FirstsStep *step, const uint64_t *words, uint32_t shown, uint64_t strip)
{
	Probe probes[STRIP_ROWS];
	uint32_t unsure = 0;
	uint32_t is_first = 0;
	StripSlots firsts;

	FOR_STRIP_ROWS (r)
	{
		uint64_t hash = step->has_digits ? hash_mix(0, words[r]) : words[r];

		probes[r].slot = home_slot(step, hash);
		probes[r].seen = probes[r].word =
			step->has_digits ? words[r] + 1 : hashed_word(hash, (uint32_t) strip * STRIP_ROWS + r);
	}
	CORE_NO_UNROLL
	for (int r = 0; r < STRIP_ROWS; r += JOINT_ROWS)
		probe_jointly(step, &probes[r], shown >> r & ((1u << JOINT_ROWS) - 1));
	FOR_STRIP_ROWS (r)
		unsure |= (uint32_t) (probes[r].seen != 0 && probes[r].seen != probes[r].word) << r;

	/* Every lane takes its next such row at the same time, whichever that is. */
	for (; unsure != 0; unsure &= unsure - 1)
	{
		Probe *probe = &probes[lowest_bit(unsure)];

		probe->seen = place_first(step, probe->word, probe->slot, probe->seen);
	}
	FOR_STRIP_ROWS (r)
	{
		is_first |= (uint32_t) (probes[r].seen == 0) << r;
		firsts.at[r] = (uint32_t) (probes[r].seen == 0 ? probes[r].word : probes[r].seen) - 1;
	}
	if (step->firsts != NULL)
		step->firsts[strip] = firsts;
	return is_first & shown;
}

/* For each strip of ids. */
CORE_FN void
step_find_firsts(const FirstsStep *step, uint64_t strip)
{
	uint64_t words[STRIP_ROWS] = {0};
	bool has_room = step->max_probes == step->n_slots || load_shared32(step->faults) == 0;
	uint32_t taken = has_room ? take_strip(step, strip, words) : 0;
	uint32_t is_first = 0;

	if (taken != 0)
		is_first = step->met != NULL ? find_in_bitmap(step, words, taken)
									 : find_in_table(step, words, taken, strip);
	if (step->is_first != NULL)
		step->is_first[strip] = (uint8_t) is_first;
}

#endif /* CORE_KERNELS_STEPS_FIRSTS_H */
