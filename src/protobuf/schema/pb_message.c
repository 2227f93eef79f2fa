/*
 * pb_message.c
 *	  Reading a whole protobuf message by its schema, as upb does.
 *
 * One pass checks every byte, including those that later fields replace, and needs no memory. After
 * it, a message's fields are gathered one level at a time, so no tree of the whole is ever built.
 */
#include "protobuf/schema/pb_message.h"

static bool
fail(PbInput *input, PbStatus status, uint32_t offset)
{
	input->status = status;
	input->offset = offset;
	return false;
}

static bool
is_packed(const PbFieldDef *field, uint32_t wire)
{
	return wire == PB_WIRE_LENGTH && (field->flags & PB_FIELD_REPEATED) &&
		   !pb_type_in(field->type, PB_TYPES_DELIMITED);
}

/* NULL for an unknown field, which includes one of the wrong wire type. */
static const PbFieldDef *
field_of_tag(const PbTypeDef *type, uint32_t tag)
{
	const PbFieldDef *field = type != NULL ? pb_field_by_number(type, pb_tag_field(tag)) : NULL;

	if (field == NULL || is_packed(field, pb_tag_wire(tag)))
		return field;

	PbWire wire = field->flags & PB_FIELD_GROUP ? PB_WIRE_GROUP : pb_type_wire(field->type);

	return pb_tag_wire(tag) == wire ? field : NULL;
}

static bool
check_value(PbInput *input, const PbFieldDef *field, PbField found, uint32_t depth)
{
	PbStatus status = PB_OK;
	uint32_t at = found.begin;

	if (field->type == PB_TYPE_MESSAGE)
		return pb_check_message(input, field->target, (PbSpan){at, found.end}, depth + 1);
	if (field->type == PB_TYPE_STRING && (field->flags & PB_FIELD_UTF8))
		status = pb_check_string(input->bytes, &at, found.end, true);
	else if (is_packed(field, pb_tag_wire(found.tag)))
		for (uint32_t next = at; status == PB_OK && next < found.end;)
		{
			pb_poll();
			at = next;
			status = pb_skip_number(input->bytes, &next, found.end, pb_type_wire(field->type));
		}
	return status == PB_OK || fail(input, status, at);
}

/* Reads to the end of the span, or of the group with this number. An unknown group has no type. */
static bool
check_fields(PbInput *input, const PbTypeDef *type, PbSpan *left, uint32_t depth, uint32_t group,
			 uint32_t group_start)
{
	while (left->begin < left->end)
	{
		uint32_t start = left->begin;
		PbField found = pb_read_flat_field(input->bytes, start, left->end);
		uint32_t wire = pb_tag_wire(found.tag);

		pb_poll();
		if (found.status != PB_OK)
			return fail(input, found.status, start);
		left->begin = found.next;
		if (wire == PB_WIRE_GROUP_END)
			return pb_tag_field(found.tag) == group || fail(input, PB_STRAY_GROUP_END, start);

		const PbFieldDef *field = field_of_tag(type, found.tag);

		if (depth >= PB_MAX_DEPTH &&
			(wire == PB_WIRE_GROUP || (field != NULL && field->type == PB_TYPE_MESSAGE)))
			return fail(input, PB_TOO_DEEP, start);
		if (wire == PB_WIRE_GROUP ? !check_fields(input, field != NULL ? field->target : NULL, left,
												  depth + 1, pb_tag_field(found.tag), start)
								  : field != NULL && !check_value(input, field, found, depth))
			return false;
	}
	return group == 0 || fail(input, PB_TRUNCATED, group_start);
}

bool
pb_check_message(PbInput *input, const PbTypeDef *type, PbSpan piece, uint32_t depth)
{
	if (depth > PB_MAX_DEPTH)
		return fail(input, PB_TOO_DEEP, piece.begin);
	return check_fields(input, type, &piece, depth, 0, 0);
}

int64_t
pb_item_integer(const PbInput *input, const PbItem *item)
{
	uint32_t length = item->end - item->begin;

	return length > 0 ? pb_integer(input->bytes + item->begin, length, item->field->type) : 0;
}

double
pb_item_float(const PbInput *input, const PbItem *item)
{
	PbSpan span = {item->begin, item->end};

	return span.end > span.begin ? pb_scalar(input->bytes, span, item->field->type).f : 0;
}

bool
pb_item_is_known(const PbInput *input, const PbItem *item)
{
	const PbTypeDef *target = item->field->target;

	return target == NULL || !target->is_closed || item->is_packed ||
		   pb_value_by_number(target, (int32_t) pb_item_integer(input, item)) != NULL;
}

/* Takes the next field. If it is unknown, the item's is NULL. */
static PbItem
take_item(const PbInput *input, const PbTypeDef *type, PbSpan *left)
{
	PbField found = pb_read_flat_field(input->bytes, left->begin, left->end);

	pb_poll();
	for (uint32_t open = pb_tag_wire(found.tag) == PB_WIRE_GROUP; open > 0;)
	{
		PbField inner = pb_read_flat_field(input->bytes, found.next, left->end);

		pb_poll();
		open += pb_tag_wire(inner.tag) == PB_WIRE_GROUP;
		open -= pb_tag_wire(inner.tag) == PB_WIRE_GROUP_END;
		found.end = found.next;
		found.next = inner.next;
	}
	left->begin = found.next;

	PbItem item = {field_of_tag(type, found.tag), found.begin, found.end, false};

	item.is_packed = item.field != NULL && is_packed(item.field, pb_tag_wire(found.tag));
	if (item.field != NULL && !pb_item_is_known(input, &item))
		item.field = NULL;
	return item;
}

/* Keeps of each oneof the last member, from where it last took over. */
static void
settle_oneofs(const PbTypeDef *type, PbItem *items, uint32_t count)
{
	/* A member's number; then UINT32_MAX, once an earlier sibling has been passed. */
	uint32_t *last = pb_allocate((type->oneofs.count + 1) * sizeof(uint32_t));

	while (count-- > 0)
	{
		const PbFieldDef *field = items[count].field;

		if (field->oneof == 0)
			continue;
		if (last[field->oneof] == 0)
			last[field->oneof] = field->number;
		else if (last[field->oneof] != field->number)
		{
			last[field->oneof] = UINT32_MAX;
			items[count].field = NULL;
		}
	}
	pb_release(last);
}

typedef struct Entry
{
	PbItem *item;
	PbBytes string;
	int64_t integer;
} Entry;

static int
compare_keys(const void *a, const void *b)
{
	const Entry *left = a;
	const Entry *right = b;

	if (left->integer != right->integer)
		return left->integer < right->integer ? -1 : 1;
	return left->string.length > 0
			   ? memcmp(left->string.bytes, right->string.bytes, left->string.length)
			   : 0;
}

/* False for an entry with an unknown field, which is itself unknown. */
static bool
read_key(const PbInput *input, Entry *entry)
{
	for (PbSpan left = {entry->item->begin, entry->item->end}; left.begin < left.end;)
	{
		PbItem half = take_item(input, entry->item->field->target, &left);

		if (half.field == NULL)
			return false;
		if (half.field->number != 1)
			continue;
		if (half.field->type == PB_TYPE_STRING)
		{
			entry->string = (PbBytes){input->bytes + half.begin, half.end - half.begin};
			entry->integer = entry->string.length;
		}
		else
			entry->integer = pb_item_integer(input, &half);
	}
	return true;
}

/* Keeps the last entry for each key. */
static void
settle_map(const PbInput *input, PbRun run)
{
	Entry *entries = pb_allocate(run.count * sizeof(Entry));
	PbVector sorted = {(void **) pb_allocate(run.count * sizeof(void *)), 0, run.count};

	for (uint32_t i = 0; i < run.count; i++)
	{
		entries[i].item = run.items[i];
		if (read_key(input, &entries[i]))
			pb_append(&sorted, &entries[i]);
		else
			entries[i].item->field = NULL;
	}
	pb_sort(&sorted, compare_keys);
	for (uint32_t i = 1; i < sorted.count; i++)
		if (compare_keys(sorted.items[i - 1], sorted.items[i]) == 0)
			((Entry *) sorted.items[i - 1])->item->field = NULL;
	pb_release(sorted.items);
	pb_release(entries);
}

static int
compare_items(const void *a, const void *b)
{
	return (int) ((const PbItem *) a)->field->number - (int) ((const PbItem *) b)->field->number;
}

/* Gives the number of known fields, and if there is storage, stores them. */
static uint32_t
take_items(const PbInput *input, const PbTypeDef *type, PbRun pieces, PbItem *storage)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < pieces.count; i++)
	{
		const PbItem *piece = pieces.items[i];

		for (PbSpan left = {piece->begin, piece->end}; left.begin < left.end;)
		{
			PbItem item = take_item(input, type, &left);

			if (item.field != NULL && storage != NULL)
				storage[count] = item;
			count += item.field != NULL;
		}
	}
	return count;
}

PbContents
pb_gather(const PbInput *input, const PbTypeDef *type, PbRun pieces)
{
	uint32_t count = take_items(input, type, pieces, NULL);
	PbContents contents = {{(void **) pb_allocate(count * sizeof(void *)), 0, count},
						   pb_allocate(count * sizeof(PbItem))};
	PbVector *items = &contents.items;
	uint32_t kept = 0;

	(void) take_items(input, type, pieces, contents.storage);
	if (type->oneofs.count > 0 && count > 1)
		settle_oneofs(type, contents.storage, count);
	for (uint32_t i = 0; i < count; i++)
		if (contents.storage[i].field != NULL)
			pb_append(items, &contents.storage[i]);
	pb_sort(items, compare_items);

	for (uint32_t i = 0; i < items->count;)
	{
		PbRun run = pb_run_at(&contents, i);

		if (pb_is_map(((PbItem *) run.items[0])->field))
			settle_map(input, run);
		for (uint32_t end = i + run.count; i < end; i++)
			if (((PbItem *) items->items[i])->field != NULL)
				items->items[kept++] = items->items[i];
	}
	items->count = kept;
	return contents;
}

void
pb_release_contents(PbContents *contents)
{
	pb_release(contents->items.items);
	pb_release(contents->storage);
}

PbRun
pb_run_at(const PbContents *contents, uint32_t position)
{
	PbRun run = {contents->items.items + position, 1};

	while (position + run.count < contents->items.count &&
		   compare_items(run.items[0], run.items[run.count]) == 0)
		run.count++;
	return run;
}

PbRun
pb_run_of(const PbContents *contents, uint32_t number)
{
	for (uint32_t i = 0; i < contents->items.count; i++)
		if (((PbItem *) contents->items.items[i])->field->number == number)
			return pb_run_at(contents, i);
	return (PbRun){0};
}

static uint32_t
count_required(const PbTypeDef *type)
{
	uint32_t count = 0;

	for (uint32_t i = 0; !type->is_enum && i < type->by_number.count; i++)
		count += (((PbFieldDef *) type->by_number.items[i])->flags & PB_FIELD_REQUIRED) != 0;
	return count;
}

bool
pb_pool_has_required(const PbPool *pool)
{
	for (uint32_t i = 0; i < pool->types.count; i++)
		if (count_required(pool->types.items[i]) > 0)
			return true;
	return false;
}

bool
pb_is_complete(const PbInput *input, const PbTypeDef *type, PbRun pieces)
{
	PbContents contents = pb_gather(input, type, pieces);
	uint32_t missing = count_required(type);
	bool complete = true;
	PbRun run;

	pb_poll();
	for (uint32_t i = 0; complete && i < contents.items.count; i += run.count)
	{
		run = pb_run_at(&contents, i);

		const PbFieldDef *field = ((PbItem *) run.items[0])->field;
		uint32_t merged = field->flags & PB_FIELD_REPEATED ? 1 : run.count;

		missing -= (field->flags & PB_FIELD_REQUIRED) != 0;
		for (uint32_t j = 0; complete && field->type == PB_TYPE_MESSAGE && j < run.count;
			 j += merged)
			complete = pb_is_complete(input, field->target, (PbRun){run.items + j, merged});
	}

	/* An entry with no value has an empty one. */
	const PbFieldDef *value = type->is_map_entry ? pb_field_by_number(type, 2) : NULL;

	if (value != NULL && value->type == PB_TYPE_MESSAGE && pb_run_of(&contents, 2).count == 0)
		missing += count_required(value->target);
	pb_release_contents(&contents);
	return complete && missing == 0;
}
