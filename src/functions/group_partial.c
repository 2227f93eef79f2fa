/*
 * group_partial.c
 *	  The groups of gpu.group_agg as bytes, for parallel and partitionwise plans.
 *
 * The bytes pass only between processes of one server, and are never stored.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "functions/group_partial.h"

static void
put(StringInfo buffer, const void *data, size_t length)
{
	group_agg_check_size(buffer->len + length);
	appendBinaryStringInfoNT(buffer, data, (int) length);
}

static void
put_datum(StringInfo buffer, Datum value, bool is_varlena)
{
	if (!is_varlena)
	{
		put(buffer, &value, sizeof(value));
		return;
	}

	uint32 length = VARSIZE_ANY_EXHDR(DatumGetPointer(value));

	put(buffer, &length, sizeof(length));
	put(buffer, VARDATA_ANY(DatumGetPointer(value)), length);
}

static void
get(StringInfo buffer, void *data, size_t length)
{
	pq_copymsgbytes(buffer, data, (int) length);
}

static Datum
get_datum(StringInfo buffer, bool is_varlena)
{
	Datum value;
	int length;

	if (!is_varlena)
	{
		get(buffer, &value, sizeof(value));
		return value;
	}
	get(buffer, &length, sizeof(length));
	return PointerGetDatum(cstring_to_text_with_len(pq_getmsgbytes(buffer, length), length));
}

void
group_partial_put(StringInfo buffer, GroupAggKinds kinds, const GroupTotals *group)
{
	bool is_numeric = kinds.value == GROUP_VALUE_NUMERIC;

	CHECK_FOR_INTERRUPTS();
	put(buffer, &group->key_is_null, sizeof(bool));
	if (!group->key_is_null)
		put_datum(buffer, group->key, kinds.key == GROUP_KEY_TEXT);
	put(buffer, &group->n_rows, sizeof(int64));
	put(buffer, &group->n_values, sizeof(int64));
	if (group->n_values == 0)
		return;
	put_datum(buffer, group->min, is_numeric);
	put_datum(buffer, group->max, is_numeric);
	if (is_numeric)
		put_datum(buffer, group->numeric_sum, true);
	else
		put(buffer, &group->int_sum, sizeof(int128)); /* or the two floats that lie there */
}

GroupTotals
group_partial_get(StringInfo buffer, GroupAggKinds kinds)
{
	bool is_numeric = kinds.value == GROUP_VALUE_NUMERIC;
	GroupTotals group = {0};

	CHECK_FOR_INTERRUPTS();
	get(buffer, &group.key_is_null, sizeof(bool));
	if (!group.key_is_null)
		group.key = get_datum(buffer, kinds.key == GROUP_KEY_TEXT);
	get(buffer, &group.n_rows, sizeof(int64));
	get(buffer, &group.n_values, sizeof(int64));
	if (group.n_values == 0)
		return group;
	group.min = get_datum(buffer, is_numeric);
	group.max = get_datum(buffer, is_numeric);
	if (is_numeric)
		group.numeric_sum = get_datum(buffer, true);
	else
		get(buffer, &group.int_sum, sizeof(int128));
	return group;
}
