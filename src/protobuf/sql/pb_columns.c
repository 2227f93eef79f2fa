/*
 * pb_columns.c
 *	  The columns that show a protobuf message as a table.
 *
 * A sub-message is spread over a column for each of its fields, since typed getters run on the
 * device and jsonb does not. What cannot be spread is one jsonb column, so that nothing is hidden.
 * A recursive message has both: the jsonb, and columns down to the next recursive message.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "protobuf/sql/pb_columns.h"

/* Levels of fields. Deeper messages are jsonb, and so are shallower ones if columns run out. */
#define MOST_LEVELS 16
#define MOST_FIELDS (10 * MaxHeapAttributeNumber)

typedef struct Layout
{
	List *columns;
	int room;
	int levels;
	bool spreads_recursive;
	int visited;
	uint8 *recursion; /* for each type of the pool, 0 until known, then 1 + whether it recurs */
} Layout;

/* A message or a field, and the way to it. */
typedef struct Place
{
	const char *name;
	const char *path;
	int depth;
	bool in_list; /* the path has a [*] */
	bool in_recursive;
} Place;

static bool
reaches_itself(const PbTypeDef *message)
{
	bool *seen = palloc0(message->pool->types.count);
	List *queue = list_make1(unconstify(PbTypeDef *, message));
	ListCell *cell;

	foreach (cell, queue)
	{
		const PbVector *fields = &((PbTypeDef *) lfirst(cell))->declared;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < fields->count; i++)
		{
			PbTypeDef *target = ((PbFieldDef *) fields->items[i])->target;

			if (target != NULL && !target->is_enum && !seen[target->position])
			{
				seen[target->position] = true;
				queue = lappend(queue, target);
			}
		}
	}

	bool result = seen[message->position];

	list_free(queue);
	pfree(seen);
	return result;
}

static bool
is_recursive(Layout *layout, const PbTypeDef *message)
{
	if (layout->recursion[message->position] == 0)
		layout->recursion[message->position] = 1 + reaches_itself(message);
	return layout->recursion[message->position] > 1;
}

static void
add_column(Layout *layout, Place place, const char *getter, Oid type)
{
	PbColumn *column = palloc(sizeof(PbColumn));

	*column = (PbColumn){place.name, getter, place.path, type, place.depth};
	if (place.in_list && type != JSONBOID)
	{
		column->getter = psprintf("%s_array", getter);
		column->type = get_array_type(type);
	}
	layout->columns = lappend(layout->columns, column);
}

static void
add_scalar(Layout *layout, Place place, PbType type)
{
	if (type == PB_TYPE_STRING || type == PB_TYPE_ENUM)
		add_column(layout, place, "pb_text", TEXTOID);
	else if (type == PB_TYPE_BYTES)
		add_column(layout, place, "pb_bytes", BYTEAOID);
	else if (type == PB_TYPE_BOOL)
		add_column(layout, place, "pb_bool", BOOLOID);
	else if (pb_type_in(type, PB_TYPES_FLOAT))
		add_column(layout, place, "pb_float8", FLOAT8OID);
	else if (pb_type_in(type, PB_TYPES_UNSIGNED64))
		add_column(layout, place, "pb_numeric", NUMERICOID);
	else
		add_column(layout, place, "pb_bigint", INT8OID);
}

static Place
enter(Place parent, const char *name, const char *step)
{
	return (Place){
		.name = parent.depth > 0 ? psprintf("%s_%s", parent.name, name) : name,
		.path = psprintf("%s%c%s", parent.path, parent.depth > 0 ? '.' : ':', step),
		.depth = parent.depth + 1,
		.in_list = parent.in_list,
		.in_recursive = parent.in_recursive,
	};
}

static void add_fields(Layout *layout, Place place, const PbTypeDef *message);

/* Within a list's elements, only arrays that line up get columns. The list's jsonb has the rest. */
static void
add_field(Layout *layout, Place parent, const PbFieldDef *field)
{
	const char *dot = strrchr(field->name, '.');
	const PbTypeDef *target = field->target;
	bool is_repeated = field->flags & PB_FIELD_REPEATED;
	Place place = enter(parent, dot != NULL ? dot + 1 : field->name,
						psprintf(field->extendee != NULL ? "(%s)%s" : "%s%s", field->name,
								 is_repeated ? "[*]" : ""));

	if (is_repeated && parent.in_list)
		return;
	place.in_list |= is_repeated;
	if (field->type != PB_TYPE_MESSAGE)
		add_scalar(layout, place, field->type);
	else if (target->known == PB_KNOWN_TIMESTAMP)
		add_column(layout, place, "pb_timestamptz", TIMESTAMPTZOID);
	else if (target->known == PB_KNOWN_WRAPPER)
		add_scalar(layout, place, pb_field_by_number(target, 1)->type);
	else if (target->declared.count == 0 && !place.in_list)
		add_column(layout, place, "pb_has", BOOLOID);
	else
	{
		bool recurs = is_recursive(layout, target);

		/* Struct, Value and ListValue stand for JSON, and their fields are no use as columns. */
		bool spreads = !target->is_map_entry && place.depth < layout->levels &&
					   (!recurs || (layout->spreads_recursive && !parent.in_recursive &&
									target->known == PB_KNOWN_NOT));

		if (!parent.in_list && (is_repeated || recurs || !spreads))
			add_column(layout, place, "pb_to_jsonb", JSONBOID);
		place.in_recursive |= recurs;
		if (spreads)
			add_fields(layout, place, target);
	}
}

/* A oneof's column comes before its first member's. */
static void
add_fields(Layout *layout, Place place, const PbTypeDef *message)
{
	Bitmapset *oneofs = NULL;

	for (uint32 i = 0; i < message->declared.count && list_length(layout->columns) <= layout->room;
		 i++)
	{
		const PbFieldDef *field = message->declared.items[i];

		/* Fields that get no column count too, or a lattice of messages would take for ever. */
		CHECK_FOR_INTERRUPTS();
		if (++layout->visited > MOST_FIELDS)
			return;
		if (field->oneof != 0 && !bms_is_member((int) field->oneof, oneofs))
		{
			const char *oneof = message->oneofs.items[field->oneof - 1];

			oneofs = bms_add_member(oneofs, (int) field->oneof);
			add_scalar(layout, enter(place, oneof, oneof), PB_TYPE_ENUM);
		}
		add_field(layout, place, field);
	}
}

static bool
lay_out(Layout *layout, const PbTypeDef *message, bool spreads_recursive)
{
	layout->columns = NIL;
	layout->visited = 0;
	layout->spreads_recursive = spreads_recursive;
	add_fields(layout, (Place){.path = message->name}, message);
	return list_length(layout->columns) <= layout->room && layout->visited <= MOST_FIELDS;
}

/* If columns run out, recursive messages lose theirs first, since their jsonb shows the same. */
List *
pb_columns(const PbTypeDef *message, int room)
{
	Layout layout = {.room = room, .recursion = palloc0(message->pool->types.count)};

	for (layout.levels = MOST_LEVELS; layout.levels > 0; layout.levels--)
		if (lay_out(&layout, message, true) || lay_out(&layout, message, false))
			return layout.columns;
	ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
			errmsg("protobuf message \"%s\" has too many fields for a view", message->name),
			errdetail("A view can have at most %d columns.", MaxHeapAttributeNumber),
			errhint("Write a view of the fields that you need."));
	pg_unreachable();
}
