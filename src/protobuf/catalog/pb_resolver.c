/*
 * pb_resolver.c
 *	  From the names in a path to the registered messages and fields.
 *
 * A message's name first chooses a role: the current one if it has a match, else the one whose
 * match is oldest. Whatever their age, a full name with a package comes before a short one, and
 * that before a short name of Google's. The rest is looked up among the chosen role's files.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "protobuf/catalog/pb_catalog.h"
#include "common/choices.h"
#include "protobuf/catalog/pb_resolver.h"

typedef enum Match
{
	MATCH_NONE,
	MATCH_GOOGLE, /* a short name for one of Google's types, which gives way to users' own */
	MATCH_SHORT,
	MATCH_FULL
} Match;

static Match
match(const char *full, const char *given)
{
	size_t full_length = strlen(full);
	size_t length = strlen(given);

	if (strcmp(full, given) == 0)
		return MATCH_FULL;
	if (length >= full_length || full[full_length - length - 1] != '.' ||
		strcmp(full + full_length - length, given) != 0)
		return MATCH_NONE;
	return strncmp(full, PB_GOOGLE, strlen(PB_GOOGLE)) == 0 ? MATCH_GOOGLE : MATCH_SHORT;
}

/* The best matches so far. */
typedef struct Matches
{
	Match best;
	List *names;
	const void *item;
} Matches;

static void
consider(Matches *matches, const char *full, const char *given, const void *item)
{
	Match found = match(full, given);

	if (found == MATCH_NONE || found < matches->best)
		return;
	if (found > matches->best)
		*matches = (Matches){found, NIL, item};
	matches->names = lappend(matches->names, unconstify(char *, full));
}

static const void *
only_match(const Matches *matches, const char *what, const char *given)
{
	if (list_length(matches->names) > 1 && matches->best != MATCH_FULL)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("protobuf %s name \"%s\" is ambiguous", what, given),
				errhint("Write %s.", enumerate_names(matches->names, "or")));
	return matches->item;
}

static Matches
match_messages(const PbPool *pool, const char *name)
{
	Matches matches = {0};

	for (uint32 i = 0; i < pool->types.count; i++)
	{
		const PbTypeDef *type = pool->types.items[i];

		if (pb_is_nameable_message(type))
			consider(&matches, type->name, name, type);
	}
	return matches;
}

/* The role whose claim to a name is the oldest, of those that match at least this well. */
static Oid
oldest_claimant(const char *name, Match least)
{
	List *rows = pb_catalog_rows();
	Oid owner = InvalidOid;
	int64 oldest = PG_INT64_MAX;
	ListCell *row;
	ListCell *cell;

	foreach (row, rows)
		foreach (cell, ((PbRow *) lfirst(row))->claims)
		{
			const PbClaim *claim = lfirst(cell);

			if (claim->since < oldest && match(claim->message, name) >= least)
			{
				oldest = claim->since;
				owner = ((PbRow *) lfirst(row))->owner;
			}
		}
	return owner;
}

static void
report_unknown_message(const char *name)
{
	List *rows = pb_catalog_rows();
	List *names = NIL;
	ListCell *row;
	ListCell *cell;

	foreach (row, rows)
		foreach (cell, ((PbRow *) lfirst(row))->claims)
			names = lappend(names, unconstify(char *, ((PbClaim *) lfirst(cell))->message));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("protobuf message \"%s\" is not registered", name),
			errhint("%s", names != NIL ? suggest_names(name, names, '.')
									   : "Register its schema with gpu.pb_register."));
}

static PbMessageInfo
describe_message(const PbTypeDef *message)
{
	PbMessageInfo info = {.name = message->name, .handle = message};

	if (message->known == PB_KNOWN_TIMESTAMP)
		info.wraps = PB_WRAPS_TIMESTAMP;
	else if (message->known == PB_KNOWN_WRAPPER)
		info.wraps = pb_field_by_number(message, 1)->type;
	return info;
}

PbMessageInfo
pb_resolve_message(const char *name)
{
	Matches matches = match_messages(pb_catalog_pool(GetUserId()), name);

	if (matches.best < MATCH_SHORT)
	{
		/* A bare word must not prefer a newcomer that has no package. */
		Oid owner = strchr(name, '.') != NULL ? oldest_claimant(name, MATCH_FULL) : InvalidOid;

		if (!OidIsValid(owner))
			owner = oldest_claimant(name, MATCH_SHORT);
		if (!OidIsValid(owner) && matches.best == MATCH_NONE)
			owner = oldest_claimant(name, MATCH_GOOGLE);
		if (OidIsValid(owner))
			matches = match_messages(pb_catalog_pool(owner), name);
	}

	const PbTypeDef *message = only_match(&matches, "message", name);

	if (message == NULL)
	{
		report_unknown_message(name);
		pg_unreachable();
	}
	return describe_message(message);
}

static PbFieldInfo
describe(const PbFieldDef *field)
{
	const PbTypeDef *target = field->target;
	PbFieldInfo info = {
		.name = field->name,
		.number = field->number,
		.type = field->type,
		.is_extension = field->extendee != NULL,
		.is_repeated = field->flags & PB_FIELD_REPEATED,
		.is_map = pb_is_map(field),
		.is_group = field->flags & PB_FIELD_GROUP,
		.has_presence = field->flags & PB_FIELD_PRESENCE,
		.checks_utf8 = field->flags & PB_FIELD_UTF8,
		.has_default = field->default_text.bytes != NULL,
		.default_integer = field->default_integer,
		.default_float = field->default_float,
		.default_bytes = field->default_bytes,
	};

	if (field->type == PB_TYPE_MESSAGE)
		info.message = describe_message(target);
	if (field->type == PB_TYPE_ENUM)
	{
		PbEnumValueInfo *values = palloc(target->declared.count * sizeof(PbEnumValueInfo));

		for (uint32 i = 0; i < target->declared.count; i++)
		{
			const PbValueDef *value = target->declared.items[i];

			values[i] = (PbEnumValueInfo){value->number, value->name};
		}
		info.is_closed = target->is_closed;
		info.values = values;
		info.n_values = (int) target->declared.count;
	}
	return info;
}

/* In order of number, so that moving a line in the schema leaves a path's bytes alone. */
static PbFieldInfo
with_members(PbFieldInfo info, const PbTypeDef *message, uint32 oneof)
{
	if (oneof == 0)
		return info;

	PbFieldInfo *members = palloc(message->by_number.count * sizeof(PbFieldInfo));

	for (uint32 i = 0; i < message->by_number.count; i++)
		if (((PbFieldDef *) message->by_number.items[i])->oneof == oneof)
			members[info.n_members++] = describe(message->by_number.items[i]);
	info.members = members;
	return info;
}

static const PbFieldDef *
find_extension(const PbTypeDef *message, const char *name)
{
	Matches matches = {0};

	for (uint32 i = 0; message != NULL && !message->is_enum && i < message->declared.count; i++)
	{
		const PbFieldDef *field = message->declared.items[i];

		if (field->extendee != NULL)
			consider(&matches, field->name, name, field);
	}
	return only_match(&matches, "extension", name);
}

/* An extension that the message's owner lacks may come from any role, since the path names it. */
static const PbFieldDef *
resolve_extension(const PbTypeDef *message, const char *name)
{
	const PbFieldDef *field = find_extension(message, name);
	List *owners = field == NULL ? lcons_oid(GetUserId(), pb_catalog_owners()) : NIL;

	for (int i = 0; field == NULL && i < list_length(owners); i++)
		field = find_extension(
			pb_type_by_name(pb_catalog_pool(list_nth_oid(owners, i)), message->name), name);
	return field;
}

static void
report_unknown_field(const PbTypeDef *message, const char *name, bool is_extension)
{
	List *names = NIL;

	for (uint32 i = 0; i < message->declared.count; i++)
	{
		const PbFieldDef *field = message->declared.items[i];

		names = lappend(names, psprintf(field->extendee != NULL ? "(%s)" : "%s", field->name));
	}
	for (uint32 i = 0; i < message->oneofs.count; i++)
		if (message->oneofs.items[i] != NULL)
			names = lappend(names, message->oneofs.items[i]);
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("protobuf message \"%s\" has no %s \"%s\"", message->name,
				   is_extension ? "extension" : "field", name),
			names != NIL ? errhint("%s", suggest_names(is_extension ? psprintf("(%s)", name) : name,
													   names, '.'))
						 : 0);
}

PbFieldInfo
pb_resolve_field(PbMessageInfo parent, const char *name, bool is_extension)
{
	const PbTypeDef *message = parent.handle;
	const PbFieldDef *extension = is_extension ? resolve_extension(message, name) : NULL;

	if (extension != NULL)
		return describe(extension);
	for (uint32 i = 0; !is_extension && i < message->declared.count; i++)
	{
		const PbFieldDef *field = message->declared.items[i];

		if (field->extendee == NULL && strcmp(field->name, name) == 0)
			return with_members(describe(field), message, field->oneof);
	}
	for (uint32 i = 0; !is_extension && i < message->oneofs.count; i++)
	{
		const char *oneof = message->oneofs.items[i];

		if (oneof != NULL && strcmp(oneof, name) == 0)
			return with_members((PbFieldInfo){.name = oneof}, message, i + 1);
	}
	report_unknown_field(message, name, is_extension);
	pg_unreachable();
}

PbBytes
pb_schema_note(PbMessageInfo message)
{
	return pb_write_carried(message.handle);
}

bool
pb_schema_note_is_valid(PbBytes note)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "protobuf schema check",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(scratch);
	bool is_valid = pb_read_carried(note) != NULL;

	MemoryContextSwitchTo(outer);
	MemoryContextDelete(scratch);
	return is_valid;
}
