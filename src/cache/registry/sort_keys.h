/*
 * sort_keys.h
 *	  Strings whose bytes sort as ICU's root collation does, and the hidden columns that hold them.
 *
 * A sort key is ICU's key, which has no zero byte, then a zero, then the string. So ties break as
 * in PostgreSQL, and the string can be read back. All root-order collations share the same keys.
 */
#ifndef CACHE_REGISTRY_SORT_KEYS_H
#define CACHE_REGISTRY_SORT_KEYS_H

#include "lib/stringinfo.h"
#include "utils/relcache.h"

/* ICU cannot be interrupted, and a key may be many times as long as its string. */
#define SORT_KEY_MAX_STRING (8u << 20)

/* What stands for a column's sort keys in a list of attribute numbers, and the reverse. */
#define SORT_KEYS_OF(attnum) ((AttrNumber) - (attnum))

struct CachedTable;

/* icu.c: true only if the collation is deterministic, and sorts exactly as the keys do. */
extern bool collation_has_sort_keys(Oid collation);

/*
 * icu.c: a string's key, valid until the next call; or NULL if the string is too long. Some
 * collation must have sort keys. If "padded", trailing spaces are left out.
 */
extern const StringInfoData *make_sort_key(const char *string, uint32 length, bool padded);

/* Lists a load's columns and then, as far as there is room, the hidden ones. Returns the count. */
extern int sort_keys_list(Relation rel, const struct CachedTable *table, AttrNumber *attnums);

/*
 * If the user may read the column, has its keys loaded in the background; or its ranks, in a
 * collation that has no keys.
 */
extern void request_order(Oid relid, AttrNumber attnum, Oid collation);

/* Makes that do nothing, while a plan is made that no query will use. */
extern bool order_requests_are_ignored;

#endif /* CACHE_REGISTRY_SORT_KEYS_H */
