/*
 * columns.h
 *	  Which tables and columns can be cached, and how the engine knows them.
 */
#ifndef CACHE_REGISTRY_COLUMNS_H
#define CACHE_REGISTRY_COLUMNS_H

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"

#include "common/refusal.h"
#include "common/types.h"
#include "core/wire/protocol.h"

/* A set of attribute numbers that fits in shared memory. */
typedef struct ColumnSet
{
	uint64 words[MaxHeapAttributeNumber / 64 + 1];
} ColumnSet;

extern bool table_is_lasting(Relation rel, Refusal *refusal);
extern bool table_is_cacheable(Relation rel, Refusal *refusal);
extern bool class_is_cacheable(const FormData_pg_class *table);

extern ColumnSet columns_resolve(Relation rel, const List *names);
extern Bitmapset *columns_to_bitmapset(const ColumnSet *columns);
extern int columns_list(Relation rel, const ColumnSet *columns, AttrNumber *attnums);
extern uint64 columns_shape(Relation rel, const ColumnSet *columns);
extern ColumnKey column_key(Relation rel, AttrNumber attnum);
extern ColumnKey *column_keys(Relation rel, const AttrNumber *attnums, int n_columns);
extern TableKey table_key(Relation rel);

static inline bool
columns_contain(const ColumnSet *columns, AttrNumber attnum)
{
	return (columns->words[attnum / 64] >> (attnum % 64) & 1) != 0;
}

static inline void
columns_add(ColumnSet *columns, AttrNumber attnum)
{
	columns->words[attnum / 64] |= UINT64CONST(1) << (attnum % 64);
}

#endif /* CACHE_REGISTRY_COLUMNS_H */
