/*
 * pb_link.c
 *	  Joining protobuf files into a pool, where each field points to its type.
 *
 * An import may be missing if none of its types is used, as when it only supplies options. Several
 * files may define one name, as when a file is renamed: a reference then means the definition in
 * its own file, else in one that it imports, else the newest.
 */
#include "protobuf/schema/pb_schema.h"

static PbTypeDef *
nearest_definition(const PbPool *pool, const PbFile *file, const char *name)
{
	PbTypeDef *best = pb_type_by_name(pool, name);

	for (uint32_t i = best != NULL ? best->position + 1 : pool->types.count; i < pool->types.count;
		 i++)
	{
		PbTypeDef *other = pool->types.items[i];

		if (best->file == file || !pb_type_is_hidden(other))
			break;
		if (other->file == file ||
			(pb_file_imports(file, other->file->name) && !pb_file_imports(file, best->file->name)))
			best = other;
	}
	return best;
}

/* A name with no leading dot is looked for in the scope, then in each one around it. */
static PbTypeDef *
look_up(const PbPool *pool, const PbFile *file, const char *scope, const char *name)
{
	char full[2 * PB_MAX_NAME_BYTES + 2];
	size_t end = *name == '.' ? 0 : strlen(scope);

	pb_poll();
	memcpy(full, scope, end + 1);
	for (; end > 0; end--)
		if (scope[end] == '.' || scope[end] == '\0')
		{
			full[end] = '.';
			memcpy(full + end + 1, name, strlen(name) + 1);

			PbTypeDef *type = nearest_definition(pool, file, full);

			if (type != NULL)
				return type;
		}
	return nearest_definition(pool, file, name + (*name == '.'));
}

static __attribute__((noreturn)) void
refuse_unknown(const PbPool *pool, const PbFile *file, const char *name)
{
	const char *use = pb_format("File \"%s\" uses type \"%s\"", file->name, name + (*name == '.'));
	const char *missing = NULL;

	for (uint32_t i = 0; i < file->imports.count; i++)
	{
		const char *import = file->imports.items[i];

		/* Google's files, such as descriptor.proto, define only Google's types. */
		if (pb_file_by_name(&pool->files, import) != NULL ||
			(strstr(import, "google/protobuf/") == import && strstr(name, PB_GOOGLE) == NULL))
			continue;
		if (missing == NULL)
			missing = pb_format("\"%s\"", import);
		else if (strlen(missing) < PB_MAX_NAME_BYTES)
			missing = pb_format("%s, \"%s\"", missing, import);
	}
	if (missing != NULL)
		pb_refuse(pb_format("%s, and imports what is not registered: %s.", use, missing),
				  "Run protoc with --include_imports, or register the imports first.");
	pb_refuse(pb_format("%s, which no file defines.", use),
			  "Register matching versions of the files together, or unregister that file.");
}

static void
link_field(const PbPool *pool, const PbFile *file, PbFieldDef *field, bool in_map_entry)
{
	if (field->type_name != NULL)
	{
		field->target = look_up(pool, file, field->scope, field->type_name);
		if (field->target == NULL)
			refuse_unknown(pool, file, field->type_name);

		PbType type = field->target->is_enum ? PB_TYPE_ENUM : PB_TYPE_MESSAGE;

		if ((field->type != 0 && field->type != type) ||
			(field->target->is_map_entry && !(field->flags & PB_FIELD_REPEATED)))
			pb_refuse_in(file, "Field", field->name,
						 pb_format("cannot have type \"%s\"", field->target->name));
		field->type = type;
	}
	if (field->type != PB_TYPE_MESSAGE || in_map_entry || pb_is_map(field))
		field->flags &= ~PB_FIELD_GROUP;
	if (field->flags & PB_FIELD_REPEATED)
		field->default_text = (PbBytes){0};
	else if (field->type == PB_TYPE_MESSAGE || field->oneof != 0 || field->extendee != NULL)
		field->flags |= PB_FIELD_PRESENCE;
	if (field->default_text.bytes != NULL && !pb_read_default(field))
		pb_refuse_in(file, "Field", field->name, "has a default that is not of its type");
}

static int
compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* For a message that has no extensions yet. */
static void
check_fields_differ(PbTypeDef *message)
{
	PbVector names = {0};

	for (uint32_t i = 0; i < message->declared.count; i++)
		pb_append(&names, ((PbFieldDef *) message->declared.items[i])->name);
	pb_sort(&names, compare_names);
	for (uint32_t i = 1; i < names.count; i++)
		if (compare_names(names.items[i - 1], names.items[i]) == 0)
			pb_refuse_in(message->file, "Message", message->name,
						 pb_format("has two fields named \"%s\"", (char *) names.items[i]));
	if (message->by_number.count != message->declared.count)
		pb_refuse_in(message->file, "Message", message->name, "has two fields with one number");
}

static void
link_type(const PbPool *pool, PbTypeDef *type)
{
	if (pb_type_is_hidden(type) &&
		((PbTypeDef *) pool->types.items[type->position - 1])->file == type->file)
		pb_refuse_in(type->file, "Type", type->name, "is defined twice");
	pb_sort_by_number(type);
	if (type->is_enum)
		return;
	check_fields_differ(type);
	for (uint32_t i = 0; i < type->declared.count; i++)
		link_field(pool, type->file, type->declared.items[i], type->is_map_entry);
	if (type->is_map_entry && !pb_has_entry_shape(type))
		pb_refuse_in(type->file, "Map entry", type->name, "is not a key and a value");
}

static void
link_extension(const PbPool *pool, const PbFile *file, PbFieldDef *field)
{
	PbTypeDef *message = look_up(pool, file, field->scope, field->extendee);

	/* A custom option, in a set made without descriptor.proto. */
	if (message == NULL && strstr(field->extendee, PB_GOOGLE) != NULL)
		return;
	if (message == NULL)
		refuse_unknown(pool, file, field->extendee);
	if (message->is_enum || message->is_map_entry)
		pb_refuse_in(file, "Extension", field->name,
					 pb_format("cannot extend \"%s\"", message->name));
	link_field(pool, file, field, false);
	pb_append(&message->declared, field);
}

/* Of extensions that share a number, keeps the first, which is from the newest file. */
static void
settle_extensions(PbTypeDef *message)
{
	uint32_t kept = 0;

	pb_sort_by_number(message);
	for (uint32_t i = 0; i < message->declared.count; i++)
	{
		PbFieldDef *field = message->declared.items[i];

		if (pb_field_by_number(message, field->number) == field)
			message->declared.items[kept++] = field;
	}
	message->declared.count = kept;
}

PbPool *
pb_link(PbVector files)
{
	PbPool *pool = pb_allocate(sizeof(PbPool));
	PbVector built_in = pb_built_in_files();

	for (uint32_t i = 0; i < built_in.count; i++)
		if (pb_file_by_name(&files, ((PbFile *) built_in.items[i])->name) == NULL)
			pb_append(&pool->files, built_in.items[i]);
	for (uint32_t i = 0; i < files.count; i++)
		pb_append(&pool->files, files.items[i]);

	for (uint32_t f = pool->files.count; f-- > 0;)
	{
		const PbFile *file = pool->files.items[f];

		for (uint32_t i = 0; i < file->types.count; i++)
			pb_append(&pool->types, file->types.items[i]);
	}
	pb_sort_types(pool);
	for (uint32_t i = 0; i < pool->types.count; i++)
		link_type(pool, pool->types.items[i]);

	for (uint32_t f = pool->files.count; f-- > 0;)
	{
		const PbFile *file = pool->files.items[f];

		for (uint32_t i = 0; i < file->extensions.count; i++)
			link_extension(pool, file, file->extensions.items[i]);
	}
	for (uint32_t i = 0; i < pool->types.count; i++)
	{
		PbTypeDef *type = pool->types.items[i];

		if (!type->is_enum && type->declared.count != type->by_number.count)
			settle_extensions(type);
		type->known = pb_classify(type);
	}
	return pool;
}
