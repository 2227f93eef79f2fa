/*
 * datetime_draft.h
 *	  Putting a recipe together.
 *
 * A routine that meets something which no recipe can do refuses it in the draft's translator, so
 * callers need not check.
 */
#ifndef TRANSLATE_DATETIME_DATETIME_DRAFT_H
#define TRANSLATE_DATETIME_DATETIME_DRAFT_H

#include "datatype/timestamp.h"

#include "core/datetime/datetime_recipe.h"
#include "translate/datetime/datetime_zone.h"
#include "translate/emit.h"

typedef struct Draft
{
	Translator *translator;
	Recipe recipe;
	const Zone *zone; /* or NULL, for a fixed offset */
	int64 offset;	  /* in seconds east */
} Draft;

/* A recipe with no moves, from one of the date and time types to another. */
extern Draft draft_begin(Translator *translator, Oid from, Oid to);

/* Sets the zone for the moves that follow. A draft has only one. */
extern void draft_use_table(Draft *draft, const Zone *table);
extern void draft_use_session_zone(Draft *draft);

extern void draft_move(Draft *draft, MoveKind kind, int64 amount, int64 origin);
extern void draft_move_in_zone(Draft *draft, MoveKind kind);
extern void draft_add_days(Draft *draft, int64 days);

/* The moves that casting between these types takes, in the session's zone. */
extern void draft_cast(Draft *draft, Oid from, Oid to);

/* The node that applies the recipe to an operand. */
extern int draft_emit(const Draft *draft, int operand);

#endif /* TRANSLATE_DATETIME_DATETIME_DRAFT_H */
