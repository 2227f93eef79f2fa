/*
 * regex_calls.c
 *	  Translating the operators and functions that take a regular expression.
 */
#include "postgres.h"

#include "regex/regex.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "core/regex/groups.h"
#include "translate/calls.h"
#include "translate/emit.h"
#include "translate/regex/patterns.h"

#define WHOLE_MATCH 1

typedef struct RegexCall
{
	int string; /* or, if the settings are not all known, the node for the whole call */
	PatternKey key;
	Datum replacement;
	bool replaces_all;
} RegexCall;

/* Of the letters that change the syntax, none is supported. */
static void
read_flags(Translator *translator, RegexCall *regex, const char *letters)
{
	for (; *letters != '\0'; letters++)
	{
		if (*letters == 'i')
			regex->key.flags |= REG_ICASE;
		else if (*letters == 'c')
			regex->key.flags &= ~REG_ICASE;
		else if (*letters == 'g' && regex->replacement != 0)
			regex->replaces_all = true;
		else
			(void) REFUSE(translator,
						  "Use only c, i and g, or put the flag in the pattern, as (?n).",
						  "a flag of the regular expression is not supported");
	}
}

/* The arguments are the string, the pattern, perhaps a replacement, and perhaps flags. */
static bool
read_arguments(Translator *translator, const SqlCall *call, ValueType type, bool replaces,
			   RegexCall *regex)
{
	Datum value;

	*regex = (RegexCall){.string = translate_operand(translator, call, 0),
						 .key.collation = call->collation};
	if (!constant_argument(translator, lsecond(call->args), "the regular expression", type,
						   &regex->string, &value))
		return false;
	regex->key.text = DatumGetTextPP(value);
	if (replaces && !constant_argument(translator, lthird(call->args), "the replacement", type,
									   &regex->string, &regex->replacement))
		return false;
	if (list_length(call->args) == 2 + replaces)
		return true;
	if (!constant_argument(translator, llast(call->args), "a flag", type, &regex->string, &value))
		return false;
	read_flags(translator, regex, TextDatumGetCString(value));
	return true;
}

static int
emit_pattern(Translator *translator, PatternKey key, bool *has_groups)
{
	const Pattern *pattern =
		translator_failed(translator) ? NULL : compile_pattern(key, &translator->refusal);

	*has_groups = pattern != NULL && pattern->has_groups;
	return pattern != NULL ? emit_string(translator, pattern->bytes, pattern->length) : NO_NODE;
}

/* The detail is 1 to ignore case. */
int
translate_regex_test(Translator *translator, const SqlCall *call)
{
	RegexCall regex;
	bool unused;

	if (!read_arguments(translator, call, VALUE_INT, false, &regex))
		return regex.string;
	regex.key.flags |= REG_NOSUB | (call->function->detail ? REG_ICASE : 0);

	int node = emit_binary(translator, EXPR_MATCHES, VALUE_INT, 0, regex.string,
						   emit_pattern(translator, regex.key, &unused));

	return call->function->negated ? emit_not(translator, node) : node;
}

/* The detail is the group to give. A pattern that has none gives the whole match. */
int
translate_regex_extract(Translator *translator, const SqlCall *call)
{
	RegexCall regex;
	bool has_groups;

	if (!read_arguments(translator, call, VALUE_STRING, false, &regex))
		return regex.string;
	regex.key.flags |= call->function->detail == 0 ? REG_NOSUB : 0;
	regex.key.groups = WHOLE_MATCH | 1u << call->function->detail;

	int pattern = emit_pattern(translator, regex.key, &has_groups);

	return emit(translator,
				(ExprNode){.op = EXPR_EXTRACT,
						   .type = VALUE_STRING,
						   .args = {with_bytes(translator, regex.string), pattern, NO_NODE},
						   .number = has_groups ? call->function->detail : 0});
}

static uint32
named_groups(const text *replacement)
{
	Value string =
		value_string((const uint8 *) VARDATA_ANY(replacement), VARSIZE_ANY_EXHDR(replacement));
	uint32 groups = WHOLE_MATCH;

	for (uint32 at = 0; at < string.length; at += 1 + (string.bytes[at] == '\\'))
	{
		uint32 group = named_group(string, at);

		groups |= group <= MAX_GROUP ? 1u << group : 0;
	}
	return groups;
}

int
translate_regex_replace(Translator *translator, const SqlCall *call)
{
	RegexCall regex;
	bool unused;

	if (!read_arguments(translator, call, VALUE_STRING, true, &regex))
		return regex.string;
	regex.key.groups = named_groups(DatumGetTextPP(regex.replacement));
	regex.key.flags |= regex.key.groups == WHOLE_MATCH ? REG_NOSUB : 0;

	int pattern = emit_pattern(translator, regex.key, &unused);

	return emit(translator, (ExprNode){.op = EXPR_SUBSTITUTE,
									   .type = VALUE_STRING,
									   .args = {with_bytes(translator, regex.string), pattern,
												emit_bytes(translator, regex.replacement)},
									   .number = regex.replaces_all});
}
