/*
 * translator.c
 *	  The state of a translation.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "translate/translate.h"

void
translator_init(Translator *translator, const Offload *offload)
{
	*translator = (Translator){.offload = offload,
							   .entries = {.allowed = true, .preferred = true},
							   .input = NO_OPERATOR,
							   .grouping = NO_OPERATOR,
							   .reach = REACH_ANY_ROW,
							   .case_operand = NO_NODE};
	query_builder_init(&translator->query);
	initStringInfo(&translator->weights);
}

void
translator_read(Translator *translator, int input)
{
	translator->input = input;
	translator->grouping = offload_find(translator->offload, input, OPERATOR_AGGREGATE);
	translator->makers = offload_makers(translator->offload, input);
}

void
begin_trial(Translator *trial, const Offload *offload, int input)
{
	translator_init(trial, offload);
	translator_read(trial, input);
}

void
end_trial(Translator *trial)
{
	query_builder_free(&trial->query);
	pfree(trial->weights.data);
}

OperatorState *
operator_state(Translator *translator, int position)
{
	Assert(position >= 0 && position < QUERY_MAX_OPERATORS);
	if (translator->states[position] == NULL)
		translator->states[position] = palloc0(sizeof(OperatorState));
	return translator->states[position];
}

int
count_table_columns(const Translator *translator)
{
	int count = 0;

	for (int position = 0; position <= translator->input; position++)
		if (translator->states[position] != NULL)
			count += list_length(translator->states[position]->attnums);
	return count;
}

const char *
column_name(const Translator *translator, const Var *column)
{
	List *names = offload_operator(translator->offload, column_maker(column))->names;

	if (names == NIL)
		return get_attname(scan_of(translator, column)->relid, column->varattno, false);
	return strVal(list_nth(names, column->varattno));
}
