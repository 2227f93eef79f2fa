/*
 * datetime_draft.c
 *	  Putting a recipe together.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "translate/datetime/datetime_draft.h"

StaticAssertDecl(FIRST_MICRO == MIN_TIMESTAMP && LAST_MICRO + 1 == END_TIMESTAMP,
				 "the engine's range of timestamps must be PostgreSQL's");

Draft
draft_begin(Translator *translator, Oid from, Oid to)
{
	TimeField field = to == DATEOID ? FIELD_DATE : FIELD_TIMESTAMP;

	if (to == TIMEOID && from != TIMEOID)
		field = FIELD_TIME;
	return (Draft){.translator = translator,
				   .recipe = {.from_date = from == DATEOID, .field = field, .type = VALUE_INT}};
}

void
draft_use_table(Draft *draft, const Zone *table)
{
	if (table == NULL)
		(void) REFUSE(draft->translator, "Use a time zone's full name, such as Europe/Paris.",
					  "the rules of the time zone are not supported");
	else if (table->n_transitions == 1 && draft->recipe.field < FIELD_OFFSET &&
			 table->first_second == INT64_MIN && table->last_second == INT64_MAX)
	{
		draft->zone = NULL;
		draft->offset = table->min_offset;
	}
	else
		draft->zone = table;
}

void
draft_use_session_zone(Draft *draft)
{
	draft_use_table(draft, zone_table(session_timezone));
}

void
draft_move(Draft *draft, MoveKind kind, int64 amount, int64 origin)
{
	if ((kind == MOVE_ADD || kind == MOVE_ADD_MONTHS) && amount == 0)
		return;
	Assert(draft->recipe.n_moves < RECIPE_MAX_MOVES);
	draft->recipe.moves[draft->recipe.n_moves++] = move_make(kind, amount, origin);
}

void
draft_move_in_zone(Draft *draft, MoveKind kind)
{
	if (draft->zone != NULL)
		draft_move(draft, kind, 0, 0);
	else
		draft_move(draft, MOVE_ADD,
				   draft->offset * (kind == MOVE_TO_LOCAL ? SECOND_MICROS : -SECOND_MICROS), 0);
}

void
draft_add_days(Draft *draft, int64 days)
{
	if (days < -LAST_DAY || days > LAST_DAY)
		(void) REFUSE(draft->translator, "Use fewer days.", "the number of days is out of range");
	else
		draft_move(draft, MOVE_ADD, days * DAY_MICROS, 0);
}

void
draft_cast(Draft *draft, Oid from, Oid to)
{
	if ((from == TIMESTAMPTZOID) == (to == TIMESTAMPTZOID))
		return;
	draft_use_session_zone(draft);
	draft_move_in_zone(draft, to == TIMESTAMPTZOID ? MOVE_TO_UTC : MOVE_TO_LOCAL);
}

int
draft_emit(const Draft *draft, int operand)
{
	const Recipe *recipe = &draft->recipe;
	bool needs_zone = false;
	StringInfoData bytes;

	if (recipe->n_moves == 0 && !recipe->finite_only &&
		recipe->field == (recipe->from_date ? FIELD_DATE : FIELD_TIMESTAMP))
		return operand;
	for (uint32 i = 0; i < recipe->n_moves; i++)
		needs_zone |= move_needs_zone((MoveKind) recipe->moves[i].kind);

	initStringInfo(&bytes);
	appendBinaryStringInfo(&bytes, (const char *) recipe, sizeof(Recipe));
	if (needs_zone)
		appendBinaryStringInfo(&bytes, (const char *) draft->zone, (int) zone_size(draft->zone));

	int constant = emit_string(draft->translator, bytes.data, bytes.len);

	pfree(bytes.data);
	return emit_binary(draft->translator, EXPR_DATETIME, recipe->type, 0, operand, constant);
}
