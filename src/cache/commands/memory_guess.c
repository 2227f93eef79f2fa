/*
 * memory_guess.c
 *	  About how much of the cache a table would take, from what ANALYZE found.
 *
 * This follows the encodings of engine/storage/encode.c. A column with no statistics is taken to
 * need its type's full width.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_statistic.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "cache/commands/memory_guess.h"
#include "cache/registry/partitions.h"
#include "common/access.h"

#define WIDE_NUMERIC_BYTES 16
#define OFFSET_BYTES 4

/* A column gets a dictionary if each string comes about this many times. */
#define DICTIONARY_REPEATS 4

/* What a sample of a column's numbers spans. */
typedef struct Span
{
	double least;
	double greatest;
	int scale;		/* of the numerics, or -1 before the first */
	bool is_packed; /* false once numerics have had different scales, or none */
} Span;

static int
packed_bytes(double span)
{
	return span <= PG_UINT8_MAX ? 1 : span <= PG_UINT16_MAX ? 2 : span <= PG_UINT32_MAX ? 4 : 8;
}

static void
widen_span(Span *span, const CachedType *type, Datum datum)
{
	double number;

	if (type->value_type == VALUE_NUMERIC)
	{
		const char *digits = DatumGetCString(DirectFunctionCall1(numeric_out, datum));
		const char *point = strchr(digits, '.');
		int scale = point != NULL ? (int) strlen(point + 1) : 0;

		number = strtod(digits, NULL) * pow(10, scale);
		span->is_packed &= fabs(number) < 0x1p63 && (span->scale < 0 || span->scale == scale);
		span->scale = scale;
	}
	else
		number = (double) datum_to_value(type, datum).i;
	span->least = Min(span->least, number);
	span->greatest = Max(span->greatest, number);
}

/* For integers and numerics, which are stored as distances from the least. */
static double
number_bytes(const CachedType *type, HeapTuple statistics, int full_width)
{
	static const int kinds[] = {STATISTIC_KIND_MCV, STATISTIC_KIND_HISTOGRAM};
	Span span = {.least = INFINITY, .greatest = -INFINITY, .scale = -1, .is_packed = true};

	for (size_t k = 0; statistics != NULL && k < lengthof(kinds); k++)
	{
		AttStatsSlot slot;

		if (!get_attstatsslot(&slot, statistics, kinds[k], InvalidOid, ATTSTATSSLOT_VALUES))
			continue;
		for (int i = 0; i < slot.nvalues && getBaseType(slot.valuetype) == type->oid; i++)
			widen_span(&span, type, slot.values[i]);
		free_attstatsslot(&slot);
	}
	if (span.least > span.greatest || !span.is_packed)
		return full_width;
	return packed_bytes(span.greatest - span.least);
}

static double
string_bytes(Form_pg_attribute column, Form_pg_statistic found, double rows)
{
	if (found == NULL)
		return rows * (get_typavgwidth(column->atttypid, column->atttypmod) + OFFSET_BYTES);

	double n_values = rows * (1 - found->stanullfrac);
	double n_distinct = found->stadistinct < 0 ? -found->stadistinct * rows : found->stadistinct;

	/* The width counts a header, which the cache does not keep. */
	double length = Max(found->stawidth - (column->attlen < 0), 0);

	if (n_distinct > 0 && n_distinct * DICTIONARY_REPEATS <= n_values)
		return rows * packed_bytes(n_distinct) + n_distinct * (length + OFFSET_BYTES);
	return rows * OFFSET_BYTES + n_values * length;
}

static double
column_bytes(Form_pg_attribute column, HeapTuple statistics, double rows)
{
	Form_pg_statistic found = statistics != NULL ? (Form_pg_statistic) GETSTRUCT(statistics) : NULL;
	const CachedType *type = cached_type(column->atttypid);
	double nulls = found != NULL && found->stanullfrac > 0 ? rows / BITS_PER_BYTE : 0;

	if (type == NULL)
		return 0;
	if (type->value_type == VALUE_INT && column->attbyval)
		return nulls + rows * number_bytes(type, statistics, column->attlen);
	if (type->value_type == VALUE_NUMERIC)
		return nulls + rows * number_bytes(type, statistics, WIDE_NUMERIC_BYTES);
	if (column->attbyval)
		return nulls + rows * column->attlen;
	return nulls + string_bytes(column, found, rows);
}

/* Long values are in a table of their own, and statistics count only the pointers to them. */
static double
toasted_bytes(const FormData_pg_class *table)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table->reltoastrelid));

	return row != NULL ? (double) ((Form_pg_class) GETSTRUCT(row))->relpages * BLCKSZ : 0;
}

double
guess_memory(const FormData_pg_class *table, double rows, Oid seen_as)
{
	double bytes = toasted_bytes(table);

	for (AttrNumber attnum = 1; attnum <= table->relnatts; attnum++)
	{
		HeapTuple row = SearchSysCacheCopyAttNum(table->oid, attnum);
		Form_pg_attribute column = row != NULL ? (Form_pg_attribute) GETSTRUCT(row) : NULL;
		HeapTuple statistics = NULL;

		CHECK_FOR_INTERRUPTS();
		if (column == NULL || column->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
			continue;
		if (user_may_read_column(seen_as, partition_attnum(table->oid, attnum, seen_as)))
			statistics = SearchSysCacheCopy3(STATRELATTINH, ObjectIdGetDatum(table->oid),
											 Int16GetDatum(attnum), BoolGetDatum(false));
		bytes += column_bytes(column, statistics, rows);
	}
	return bytes;
}
