/*
 * case.c
 *	  Translating lower, upper and ILIKE.
 *
 * The engine's table of changes is found by applying PostgreSQL's own function to every character.
 * So it is exact in any provider and version.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "core/scalar/text_case.h"
#include "translate/calls.h"
#include "translate/emit.h"

/* No character of a later plane has a case. */
#define LAST_CASED 0x1FFFF
#define LAST_GREEK 0x1FFF

typedef struct KnownMap
{
	Oid collation;
	int form; /* FORM_LOWER or FORM_UPPER */
	StringInfoData bytes;
} KnownMap;

static char *
change_case(const char *string, size_t length, int form, Oid collation)
{
	return (form == FORM_LOWER ? str_tolower : str_toupper)(string, length, collation);
}

static bool
is_probed(pg_wchar code)
{
	return code != '\n' && !is_utf16_surrogate_first(code) && !is_utf16_surrogate_second(code);
}

static void
append_character(StringInfo string, pg_wchar code)
{
	enlargeStringInfo(string, MAX_MULTIBYTE_CHAR_LEN + 1);
	string->len += pg_wchar2mb_with_len(&code, string->data + string->len, 1);
}

/* What becomes of each character after the prefix: a line for each. */
static char *
probe(const KnownMap *map, const char *prefix, pg_wchar last)
{
	StringInfoData lines;

	initStringInfo(&lines);
	for (pg_wchar code = 1; code <= last; code++)
	{
		if (!is_probed(code))
			continue;
		appendStringInfoString(&lines, prefix);
		append_character(&lines, code);
		appendStringInfoChar(&lines, '\n');
	}
	CHECK_FOR_INTERRUPTS();
	return change_case(lines.data, lines.len, map->form, map->collation);
}

static const char *
next_line(char **lines)
{
	const char *line = strsep(lines, "\n");

	return line != NULL ? line : "";
}

/*
 * Sigma changes at the end of a word, a dot after an i does in Turkish and Lithuanian, and so may a
 * letter after a Greek accent. A character that changes otherwise after these is a row error.
 */
typedef struct Context
{
	pg_wchar last;
	char *changed; /* the prefix by itself */
	char *lines;
} Context;

static Context
probe_context(const KnownMap *map, const char *prefix, pg_wchar last)
{
	return (Context){last, change_case(prefix, strlen(prefix), map->form, map->collation),
					 probe(map, prefix, last)};
}

static bool
depends_on(Context *context, pg_wchar code, const char *alone)
{
	if (code > context->last)
		return false;

	const char *line = next_line(&context->lines);
	size_t length = strlen(context->changed);

	return strncmp(line, context->changed, length) != 0 || strcmp(line + length, alone) != 0;
}

static void
fill_map(KnownMap *known)
{
	bool utf8 = GetDatabaseEncoding() == PG_UTF8;
	pg_wchar last = utf8 ? LAST_CASED : UCHAR_MAX;
	CaseMap map = {.ascii_form = known->form, .utf8 = utf8};
	char *lines = probe(known, "", last);
	Context after_i = probe_context(known, known->form == FORM_LOWER ? "I" : "i", last);
	Context after_accent = probe_context(known, utf8 ? "\xCE\xAC" : "", utf8 ? LAST_GREEK : 0);
	StringInfoData character;

	initStringInfo(&character);
	initStringInfo(&known->bytes);
	appendStringInfoSpaces(&known->bytes, sizeof(map));
	for (pg_wchar code = 1; code <= last; code++)
	{
		if (!is_probed(code))
			continue;

		const char *changed = next_line(&lines);
		CaseChange change = {.code = code, .length = Min(strlen(changed), CASE_DEPENDS)};
		bool depends = depends_on(&after_i, code, changed);

		if (depends_on(&after_accent, code, changed) || depends || change.length > CASE_MAX_BYTES)
			change.length = CASE_DEPENDS;
		else
			memcpy(change.bytes, changed, change.length);
		if (code < 0x80 && (change.length != 1 || change.bytes[0] != in_case(code, known->form)))
			map.ascii_form = 0;
		resetStringInfo(&character);
		append_character(&character, code);
		if (change.length == CASE_DEPENDS || strcmp(changed, character.data) != 0)
		{
			appendBinaryStringInfo(&known->bytes, (const char *) &change, sizeof(change));
			map.n_changes++;
		}
	}
	memcpy(known->bytes.data, &map, sizeof(map));
}

/* Each takes some milliseconds to make, so the backend keeps them. */
static const KnownMap *
find_map(Oid collation, int form)
{
	static List *maps;
	KnownMap made = {.collation = collation, .form = form};
	ListCell *cell;

	foreach (cell, maps)
	{
		const KnownMap *map = lfirst(cell);

		if (map->collation == collation && map->form == form)
			return map;
	}

	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu case", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	fill_map(&made);
	MemoryContextSwitchTo(TopMemoryContext);
	made.bytes.data = memcpy(palloc(made.bytes.len), made.bytes.data, made.bytes.len);
	maps = lappend(maps, memcpy(palloc(sizeof(made)), &made, sizeof(made)));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return llast(maps);
}

/* The planner needs no map. */
static int
emit_in_case(Translator *translator, int string, int form, Oid collation)
{
	const KnownMap *map = translator->source != NULL ? find_map(collation, form) : NULL;

	return emit_binary(translator, EXPR_CHANGE_CASE, VALUE_STRING, 0, string,
					   map != NULL ? emit_string(translator, map->bytes.data, map->bytes.len)
								   : emit_int(translator, form));
}

/* The detail is FORM_LOWER or FORM_UPPER. */
int
translate_case_change(Translator *translator, const SqlCall *call)
{
	return emit_in_case(translator, translate_operand(translator, call, 0), call->function->detail,
						call->collation);
}

int
translate_ilike(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	Datum datum;

	if (!constant_argument(translator, lsecond(call->args), "the ILIKE pattern", VALUE_INT, &string,
						   &datum))
		return string;

	const text *pattern = DatumGetTextPP(datum);
	const char *lower =
		change_case(VARDATA_ANY(pattern), VARSIZE_ANY_EXHDR(pattern), FORM_LOWER, call->collation);

	return emit_like(translator, call->function,
					 emit_in_case(translator, string, FORM_LOWER, call->collation),
					 emit_string(translator, lower, strlen(lower)));
}
