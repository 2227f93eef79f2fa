/*
 * string_gate.c
 *	  What the engine may do with strings, given their collation and encoding.
 */
#include "postgres.h"

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "common/string_gate.h"

/*
 * The C library's locale with this collation's order, else NULL. Every collation of the builtin
 * provider compares bytes. It reads the catalogs because pg_locale.h needs ICU's headers, which
 * PostgreSQL's own packages do not bring.
 */
static const char *
libc_locale(Oid collation)
{
	bool is_default = collation == DEFAULT_COLLATION_OID;
	int catalog = is_default ? DATABASEOID : COLLOID;
	HeapTuple tuple =
		SearchSysCache1(catalog, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
	const char *locale = NULL;
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for collation %u", collation);

	char provider = is_default ? ((Form_pg_database) GETSTRUCT(tuple))->datlocprovider
							   : ((Form_pg_collation) GETSTRUCT(tuple))->collprovider;
	Datum name = SysCacheGetAttr(
		catalog, tuple, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate,
		&is_null);

	if (provider == COLLPROVIDER_LIBC && !is_null)
		locale = TextDatumGetCString(name);
	else if (provider == COLLPROVIDER_BUILTIN)
		locale = "C";
	ReleaseSysCache(tuple);
	return locale;
}

static bool
is_byte_order(Oid collation)
{
	const char *locale = libc_locale(collation);

	if (locale == NULL)
		return false;
#ifdef __GLIBC__
	/* Before 2.35, glibc's C.UTF-8 put some characters out of code point order. */
	if (pg_strcasecmp(locale, "C.UTF-8") == 0 || pg_strcasecmp(locale, "C.utf8") == 0)
		return strverscmp(gnu_get_libc_version(), "2.35") >= 0;
#endif
	return strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0;
}

bool
gate_strings(int needs, Oid collation, Refusal *refusal)
{
	const char *hint = "Add COLLATE \"C\", if comparing bytes will do.";
	int encoding = GetDatabaseEncoding();

	if (encoding != PG_UTF8 && ((needs & NEEDS_UTF8) || ((needs & NEEDS_CHARACTERS) &&
														 pg_encoding_max_length(encoding) > 1)))
		return gate_refuse(refusal, "Use a database with encoding UTF8.",
						   "the operation is not supported in encoding %s",
						   GetDatabaseEncodingName());
	if (!(needs & (NEEDS_EQUALITY | NEEDS_ORDER)))
		return true;
	if (!OidIsValid(collation))
		return gate_refuse(refusal, hint, "the collation could not be determined");
	if (!get_collation_isdeterministic(collation))
		return gate_refuse(refusal, hint, "collation \"%s\" is not deterministic",
						   get_collation_name(collation));
	if ((needs & NEEDS_ORDER) && !is_byte_order(collation))
		return gate_refuse(refusal, hint, "collation \"%s\" is not byte order",
						   get_collation_name(collation));
	return true;
}
