/*
 * icu.c
 *	  Sort keys from the ICU library that the server has loaded.
 *
 * The functions are found at run time, so the build needs neither ICU nor its headers. In a
 * tailored collation ICU's keys can disagree with its comparator, so any doubt about a collation
 * counts against it.
 */
#include "postgres.h"

#include <dlfcn.h>

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "cache/registry/sort_keys.h"
#include "common/compat.h"

/* ICU's symbols end in its major version. */
#define OLDEST_ICU 54
#define NEWEST_ICU 199

#define ICU_ACTUAL_LOCALE 0
#define ICU_ATTRIBUTES 8
#define REPLACEMENT_CHARACTER 0xFFFD

/* A buffer that one long string has stretched past this is not kept. */
#define KEEP_BUFFER_BYTES (1 << 20)

/* A status above 0 is a failure, and makes later calls do nothing. */
static struct
{
	void *(*open)(const char *locale, int *status);
	void (*close)(void *collator);
	const char *(*locale)(const void *collator, int type, int *status);
	const uint16 *(*rules)(const void *collator, int32 *length);
	int (*attribute)(const void *collator, int attribute, int *status);
	void (*version)(const void *collator, uint8 *version);
	void (*print_version)(const uint8 *version, char *text);
	int32 (*sort_key)(const void *collator, const uint16 *units, int32 n_units, uint8 *key,
					  int32 capacity);
	uint16 *(*from_utf8)(uint16 *units, int32 capacity, int32 *n_units, const char *string,
						 int32 length, int32 substitute, int32 *n_substituted, int *status);
	void *root; /* the collator; NULL if there is no ICU */
} icu;

static void *
find_symbol(const char *name, int version)
{
	char symbol[64];

	snprintf(symbol, sizeof(symbol), "%s_%d", name, version);
	return dlsym(RTLD_DEFAULT, symbol);
}

#define FIND(field, name) ((icu.field = find_symbol(name, version)) != NULL)

static bool
load_icu(void)
{
	static bool tried;

	for (int version = OLDEST_ICU; !tried && icu.root == NULL && version <= NEWEST_ICU; version++)
	{
		int status = 0;

		if (FIND(open, "ucol_open") && FIND(close, "ucol_close") &&
			FIND(locale, "ucol_getLocaleByType") && FIND(rules, "ucol_getRules") &&
			FIND(attribute, "ucol_getAttribute") && FIND(version, "ucol_getVersion") &&
			FIND(print_version, "u_versionToString") && FIND(sort_key, "ucol_getSortKey") &&
			FIND(from_utf8, "u_strFromUTF8WithSub"))
			icu.root = icu.open("", &status);
	}
	tried = true;
	return icu.root != NULL;
}

/* NULL unless ICU provides the collation, from a locale alone. */
static char *
icu_locale(Oid collation)
{
	bool is_default = collation == DEFAULT_COLLATION_OID;
	int catalog = is_default ? DATABASEOID : COLLOID;
	HeapTuple tuple =
		SearchSysCache1(catalog, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for collation %u", collation);

	bool usable =
		COLLPROVIDER_ICU == (is_default ? ((Form_pg_database) GETSTRUCT(tuple))->datlocprovider
										: ((Form_pg_collation) GETSTRUCT(tuple))->collprovider);
	usable &= !has_icu_rules(tuple, is_default);

	Datum name = SysCacheGetAttr(
		catalog, tuple, is_default ? Anum_pg_database_datlocale : Anum_pg_collation_colllocale,
		&is_null);
	char *locale = usable && !is_null ? TextDatumGetCString(name) : NULL;

	ReleaseSysCache(tuple);
	return locale;
}

/* Options follow an @, or a subtag of one letter. */
static bool
has_options(const char *locale)
{
	for (const char *c = locale; *c != '\0'; c++)
	{
		if (*c == '@' || (strchr("-_", *c) && c[1] != '\0' && strchr("-_", c[2])))
			return true;
	}
	return false;
}

static bool
is_root_order(const char *locale)
{
	int status = 0;
	void *collator = icu.open(locale, &status);
	int32 n_rules;

	if (collator == NULL)
		return false;

	const char *actual = icu.locale(collator, ICU_ACTUAL_LOCALE, &status);
	bool same = actual != NULL && (actual[0] == '\0' || strcmp(actual, "root") == 0);

	icu.rules(collator, &n_rules);
	for (int i = 0; i < ICU_ATTRIBUTES; i++)
		same &= icu.attribute(collator, i, &status) == icu.attribute(icu.root, i, &status);
	icu.close(collator);
	return same && n_rules == 0 && status <= 0;
}

/* Another library may have brought a second ICU into the process. */
static bool
server_has_same_version(Oid collation)
{
	Datum theirs =
		collation == DEFAULT_COLLATION_OID
			? DirectFunctionCall1(pg_database_collation_actual_version,
								  ObjectIdGetDatum(MyDatabaseId))
			: DirectFunctionCall1(pg_collation_actual_version, ObjectIdGetDatum(collation));
	uint8 version[4];
	char ours[20];

	icu.version(icu.root, version);
	icu.print_version(version, ours);
	return strcmp(ours, TextDatumGetCString(theirs)) == 0;
}

bool
collation_has_sort_keys(Oid collation)
{
	const char *locale = OidIsValid(collation) ? icu_locale(collation) : NULL;

	return locale != NULL && GetDatabaseEncoding() == PG_UTF8 &&
		   get_collation_isdeterministic(collation) && !has_options(locale) && load_icu() &&
		   is_root_order(locale) && server_has_same_version(collation);
}

static void
empty_buffer(StringInfo buffer)
{
	if (buffer->data != NULL && buffer->maxlen > KEEP_BUFFER_BYTES)
	{
		pfree(buffer->data);
		buffer->data = NULL;
	}
	if (buffer->data == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		initStringInfo(buffer);
		MemoryContextSwitchTo(caller);
	}
	resetStringInfo(buffer);
}

const StringInfoData *
make_sort_key(const char *string, uint32 length, bool padded)
{
	static StringInfoData units;
	static StringInfoData key;
	int32 n_units;
	int status = 0;

	if (length > SORT_KEY_MAX_STRING)
		return NULL;
	if (padded)
		length = bpchartruelen(unconstify(char *, string), (int) length);
	if (!load_icu())
		elog(ERROR, "ICU is not loaded");
	empty_buffer(&units);
	empty_buffer(&key);
	enlargeStringInfo(&units, (int) ((length + 1) * sizeof(uint16)));
	icu.from_utf8((uint16 *) units.data, (int32) length + 1, &n_units, string, (int32) length,
				  REPLACEMENT_CHARACTER, NULL, &status);

	/* The size counts the zero that ends ICU's key. */
	int32 size = 0;

	while (status <= 0 && (size = icu.sort_key(icu.root, (uint16 *) units.data, n_units,
											   (uint8 *) key.data, key.maxlen)) >= key.maxlen)
		enlargeStringInfo(&key, size);
	if (size == 0)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("ICU could not make a sort key"));
	key.len = size;
	appendBinaryStringInfo(&key, string, (int) length);
	return &key;
}
