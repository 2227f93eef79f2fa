/*
 * choices.c
 *	  What to offer in place of an unknown name.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "common/choices.h"

#define MAX_LISTED 12
#define MAX_EDITS 3

/* Comparing takes the product of the lengths. */
#define COMPARED_BYTES 200

typedef struct Choice
{
	char *name;
	int distance; /* of its last part */
	int whole_distance;
} Choice;

/* Edits between two names, in either case. */
static int
distance(const char *a, const char *b)
{
	int a_length = pg_mbcliplen(a, (int) strlen(a), COMPARED_BYTES);
	int b_length = pg_mbcliplen(b, (int) strlen(b), COMPARED_BYTES);

	return varstr_levenshtein(asc_tolower(a, a_length), a_length, asc_tolower(b, b_length),
							  b_length, 1, 1, 1, true);
}

static const char *
last_part(const char *name, char separator)
{
	const char *end = strrchr(name, separator);

	return end != NULL ? end + 1 : name;
}

static int
compare_choices(const ListCell *a, const ListCell *b)
{
	const Choice *left = lfirst(a);
	const Choice *right = lfirst(b);

	if (left->distance != right->distance)
		return left->distance - right->distance;
	if (left->whole_distance != right->whole_distance)
		return left->whole_distance - right->whole_distance;
	return strcmp(left->name, right->name);
}

char *
enumerate_names(List *names, const char *conjunction)
{
	int listed = Min(list_length(names), MAX_LISTED);
	StringInfoData out;

	initStringInfo(&out);
	for (int i = 0; i < listed; i++)
	{
		if (i > 0)
			appendStringInfo(&out, i + 1 < list_length(names) ? ", " : " %s ", conjunction);
		appendStringInfo(&out, "\"%s\"", (char *) list_nth(names, i));
	}
	if (listed < list_length(names))
		appendStringInfo(&out, " %s %d more", conjunction, list_length(names) - listed);
	return out.data;
}

char *
suggest_names(const char *given, List *names, char separator)
{
	const char *given_end = last_part(given, separator);
	int tolerated = Min((int) strlen(given_end) / 2, MAX_EDITS);
	List *choices = NIL;
	List *near = NIL;
	List *all = NIL;
	ListCell *cell;

	foreach (cell, names)
	{
		Choice *choice = palloc(sizeof(Choice));

		CHECK_FOR_INTERRUPTS();
		choice->name = lfirst(cell);
		choice->distance = distance(given_end, last_part(choice->name, separator));
		choice->whole_distance = distance(given, choice->name);
		choices = lappend(choices, choice);
	}
	list_sort(choices, compare_choices);
	foreach (cell, choices)
	{
		const Choice *choice = lfirst(cell);

		if (all != NIL && strcmp(llast(all), choice->name) == 0)
			continue;
		all = lappend(all, choice->name);
		if (choice->distance <= tolerated)
			near = lappend(near, choice->name);
	}
	if (near != NIL)
		return psprintf("Perhaps you meant %s.", enumerate_names(near, "or"));
	return psprintf("The %s %s.", list_length(all) > 1 ? "choices are" : "only choice is",
					enumerate_names(all, "and"));
}
