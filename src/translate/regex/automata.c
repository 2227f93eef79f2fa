/*
 * automata.c
 *	  Making the engine's deterministic automata from PostgreSQL's nondeterministic ones.
 *
 * Each state is a set of PostgreSQL's. There may be exponentially many, so the work is bounded.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"
#include "utils/hsearch.h"

#include "translate/regex/automata.h"

/* In arcs followed and moves written. It is some tens of milliseconds, and a megabyte of moves. */
#define MOST_WORK (1 << 21)
#define MOVE_WORK 8
#define MOST_NFA_STATES 2048

/* Classes such as \w are asked about each character up to here. */
#define LAST_CLASSIFIED 0x1FFFF

static uint32
color_of(Automata *automata, struct colormap *map, chr code)
{
	int *own = &automata->colors[GETCOLOR(map, code)];

	if (*own == 0)
		*own = (int) automata->header.n_colors++;
	return *own;
}

static void
add_range(Automata *automata, ColorRange range)
{
	const ColorRange *ranges = (const ColorRange *) automata->ranges.data;

	if (automata->header.n_ranges > 0 && ranges[automata->header.n_ranges - 1].color == range.color)
		return;
	appendBinaryStringInfo(&automata->ranges, (const char *) &range, sizeof(range));
	automata->header.n_ranges++;
}

void
automata_start(Automata *automata, struct colormap *map)
{
	bool utf8 = GetDatabaseEncoding() == PG_UTF8;
	bool is_uniform = map->hiarrayrows == 1 && map->hiarraycols == 1;
	chr last = !utf8 ? UCHAR_MAX : is_uniform ? MAX_SIMPLE_CHR + 1 : LAST_CLASSIFIED;

	*automata = (Automata){.header = {.n_colors = FIRST_COLOR, .utf8 = utf8},
						   .colors = palloc0((map->max + 1) * sizeof(int)),
						   .work = MOST_WORK};
	initStringInfo(&automata->ranges);
	initStringInfo(&automata->moves);
	for (chr code = 0; code < ASCII_CODES; code++)
		automata->header.ascii_colors[code] = color_of(automata, map, code);
	for (chr code = ASCII_CODES; code <= last; code++)
		add_range(automata, (ColorRange){code, color_of(automata, map, code)});
	if (last == LAST_CLASSIFIED)
		add_range(automata, (ColorRange){last + 1, COLOR_UNKNOWN});

	/* Row 0. */
	for (uint32 i = 0; i < automata->header.n_colors; i++)
		appendBinaryStringInfo(&automata->moves, (const char *) &(uint32){0}, sizeof(uint32));
	automata->header.n_moves = automata->header.n_colors;
}

typedef struct Subset
{
	Bitmapset *states;
	uint32 row;
} Subset;

typedef struct Construction
{
	Automata *automata;
	const struct cnfa *nfa;
	bool stops;
	HTAB *subsets;
	List *found; /* in the order of their rows */
} Construction;

/* Takes the set, and gives it a row if it is new. */
static uint32
move_to(Construction *construction, Bitmapset *states)
{
	Regex *header = &construction->automata->header;
	uint32 matched = bms_is_member(construction->nfa->post, states) ? STATE_MATCHED : 0;
	bool is_old;

	states = bms_del_member(states, construction->nfa->post);
	if (bms_is_empty(states) || (matched && construction->stops))
	{
		bms_free(states);
		return matched;
	}

	Subset *subset = hash_search(construction->subsets, (void *) &states, HASH_ENTER, &is_old);

	if (is_old)
		bms_free(states);
	else
	{
		subset->row = header->n_moves;
		header->n_moves += header->n_colors;
		construction->found = lappend(construction->found, states);
	}
	return subset->row | matched;
}

/*
 * A rainbow is every character. The start and the end of a line, as opposed to a string, never
 * come.
 */
static void
follow_arc(Construction *construction, const struct carc *arc, Bitmapset **next)
{
	Automata *automata = construction->automata;
	const struct cnfa *nfa = construction->nfa;
	uint32 first = FIRST_COLOR;
	uint32 end = automata->header.n_colors;

	if (arc->co != RAINBOW)
	{
		first = arc->co == nfa->bos[1]			 ? COLOR_START
				: arc->co == nfa->eos[1]		 ? COLOR_END
				: automata->colors[arc->co] != 0 ? (uint32) automata->colors[arc->co]
												 : COLOR_UNKNOWN;
		end = first + (first != COLOR_UNKNOWN);
	}
	for (uint32 own = first; own < end; own++)
		next[own] = bms_add_member(next[own], arc->to);
	automata->work -= 1 + end - first;
}

static void
add_row(Construction *construction, const Bitmapset *states)
{
	Automata *automata = construction->automata;
	Bitmapset **next = palloc0(automata->header.n_colors * sizeof(Bitmapset *));

	CHECK_FOR_INTERRUPTS();
	for (int state = -1; (state = bms_next_member(states, state)) >= 0;)
		for (const struct carc *arc = construction->nfa->states[state];
			 arc->co != COLORLESS && !automata_are_too_large(automata); arc++)
			follow_arc(construction, arc, next);
	for (uint32 own = 0; own < automata->header.n_colors; own++)
	{
		uint32 move = move_to(construction, next[own]);

		appendBinaryStringInfo(&automata->moves, (const char *) &move, sizeof(move));
		automata->work -= MOVE_WORK;
	}
	pfree((void *) next);
}

uint32
automata_add(Automata *automata, const struct cnfa *nfa, bool stops)
{
	HASHCTL control = {.keysize = sizeof(Bitmapset *),
					   .entrysize = sizeof(Subset),
					   .hash = bitmap_hash,
					   .match = bitmap_match,
					   .hcxt = CurrentMemoryContext};
	Construction construction = {.automata = automata, .nfa = nfa, .stops = stops};

	if (nfa->nstates > MOST_NFA_STATES)
		automata->work = -1;
	if (automata_are_too_large(automata))
		return 0;
	construction.subsets = hash_create("pg_gpu states", 64, &control,
									   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);

	uint32 start = move_to(&construction, bms_make_singleton(nfa->pre));

	for (int i = 0; i < list_length(construction.found) && !automata_are_too_large(automata); i++)
		add_row(&construction, list_nth(construction.found, i));
	hash_destroy(construction.subsets);
	return start;
}
