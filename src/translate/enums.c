/*
 * enums.c
 *	  The order and the labels of enums.
 *
 * The cache holds OIDs, which labels that are added or renamed later leave alone. Each execution
 * reads pg_enum afresh, and so has every label that a row in its snapshot can have.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_enum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "translate/comparisons.h"
#include "translate/emit.h"

typedef struct Enum
{
	Oid type;
	List *oids; /* in the type's order */
	List *labels;
} Enum;

static Enum *
read_enum(Oid type)
{
	Enum *result = palloc0(sizeof(Enum));
	Relation catalog = table_open(EnumRelationId, AccessShareLock);
	Relation index = index_open(EnumTypIdSortOrderIndexId, AccessShareLock);
	ScanKeyData key;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_enum_enumtypid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(type));
	InvalidateCatalogSnapshot();

	SysScanDesc scan = systable_beginscan_ordered(catalog, index, NULL, 1, &key);

	result->type = type;
	while ((tuple = systable_getnext_ordered(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(tuple);

		result->oids = lappend_oid(result->oids, label->oid);
		result->labels = lappend(result->labels, pstrdup(NameStr(label->enumlabel)));
	}
	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
	table_close(catalog, AccessShareLock);
	return result;
}

/* One translation must see one order, whatever is added meanwhile. */
static const Enum *
find_enum(Translator *translator, Oid type)
{
	ListCell *cell;

	type = base_type(type);
	foreach (cell, translator->enums)
	{
		if (((Enum *) lfirst(cell))->type == type)
			return lfirst(cell);
	}
	translator->enums = lappend(translator->enums, read_enum(type));
	return llast(translator->enums);
}

/* The entry at a rank is its OID or its label. Ranks start at 1, so entry 0 stands for none. */
static TableEntry *
entries_by_rank(Translator *translator, const Enum *values, bool labels)
{
	TableEntry *entries = palloc0((list_length(values->oids) + 1) * sizeof(TableEntry));

	entries[0].state = ENTRY_FAILS;
	for (int i = 0; i < list_length(values->oids); i++)
	{
		const char *label = list_nth(values->labels, i);

		entries[i + 1] = labels ? string_entry(translator, label, strlen(label))
								: (TableEntry){.number = list_nth_oid(values->oids, i)};
	}
	return entries;
}

int
emit_enum_rank(Translator *translator, Oid type, int value)
{
	const Enum *values = find_enum(translator, type);
	ListCell *cell;

	if (translator_failed(translator))
		return NO_NODE;
	foreach (cell, values->oids)
	{
		const ExprNode *node = translator_node(translator, value);

		if (node->op == EXPR_CONST && node->number == lfirst_oid(cell))
			return emit_int(translator, foreach_current_index(cell) + 1);
	}
	return emit_table(translator, EXPR_SEARCH, VALUE_INT, value,
					  entries_by_rank(translator, values, false) + 1, list_length(values->oids));
}

int
emit_enum_value(Translator *translator, Oid type, int rank)
{
	const Enum *values = find_enum(translator, type);

	return emit_table(translator, EXPR_ELEMENT, VALUE_INT, rank,
					  entries_by_rank(translator, values, false), list_length(values->oids) + 1);
}

int
emit_enum_label(Translator *translator, Oid type, int rank)
{
	const Enum *values = find_enum(translator, type);

	return emit_table(translator, EXPR_ELEMENT, VALUE_STRING, rank,
					  entries_by_rank(translator, values, true), list_length(values->oids) + 1);
}
