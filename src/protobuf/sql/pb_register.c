/*
 * pb_register.c
 *	  gpu.pb_register and gpu.pb_unregister.
 *
 * A file's name belongs to the role that registered it first. Other roles may hold copies, of any
 * version, for their own files to import.
 */
#include "postgres.h"

#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "protobuf/catalog/pb_catalog.h"
#include "common/choices.h"
#include "protobuf/catalog/pb_claims.h"
#include "protobuf/schema/pb_forms.h"
#include "protobuf/sql/pb_indexes.h"
#include "protobuf/sql/protobuf.h"

PG_FUNCTION_INFO_V1(gpu_pb_register);
PG_FUNCTION_INFO_V1(gpu_pb_unregister);

/* A descriptor of anything has control characters among its tags and numbers, so it is no text. */
static void
refuse_other_forms(PbBytes set)
{
	const char *compression = pb_compression_name(set);

	if (compression != NULL)
		pb_refuse(psprintf("It is %s data, and not a FileDescriptorSet.", compression),
				  "Decompress it, and register the result.");
	if (pb_looks_like_json(set))
		pb_refuse("It is JSON, and not a compiled FileDescriptorSet.",
				  "Register the binary form, as protoc -o or buf build -o schema.binpb writes it.");
	if (!pb_is_printable(set))
		return;

	const char *string = pb_copy_string(set);

	if (strpbrk(string, ";{") != NULL)
		pb_refuse(
			"It is text, such as a .proto file, and not a compiled FileDescriptorSet.",
			"Run protoc --include_imports -o schema.pb schema.proto, and register the bytes of schema.pb.");
	if (set.length > 0 && string[0] != '\n')
		pb_refuse(
			"It is text, such as base64 or a file's name, and not a compiled FileDescriptorSet.",
			"Pass the bytes that protoc -o writes, as in decode('...', 'base64').");
}

/* The oldest of these rows for a file, or NULL. */
static PbRow *
find_row(List *rows, const char *file)
{
	PbRow *oldest = NULL;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, rows)
	{
		PbRow *row = lfirst(cell);

		if (strcmp(row->file, file) == 0 && (oldest == NULL || row->created < oldest->created))
			oldest = row;
	}
	return oldest;
}

static PbBytes
descriptor_of(const PbRow *row)
{
	return find_row(pb_catalog_read(row->owner), row->file)->descriptor;
}

static const PbFile *
find_importer(const PbVector *files, const char *name)
{
	for (uint32 f = 0; f < files->count; f++)
		if (pb_file_imports(files->items[f], name))
			return files->items[f];
	return NULL;
}

static void
report_not_owner(const PbRow *row)
{
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("must be owner of protobuf file \"%s\"", pb_from_utf8(row->file)),
			errdetail("Role \"%s\" registered it.", pb_owner_name(row->owner)));
}

static void
report_two_owners(const PbRow *one, const PbRow *other)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("protobuf descriptor set changes files of several roles"),
			errdetail("File \"%s\" belongs to role \"%s\", and \"%s\" to \"%s\".",
					  pb_from_utf8(one->file), pb_owner_name(one->owner), pb_from_utf8(other->file),
					  pb_owner_name(other->owner)),
			errhint("Register each role's files separately."));
}

/*
 * The whole set is stored under one role: that whose files it changes; else one whose files it
 * repeats, if the caller has its privileges; else the caller.
 */
static Oid
choose_owner(const PbVector *set, List *all_rows)
{
	List *own_rows = pb_catalog_read(GetUserId());
	const PbRow *changed = NULL;
	const PbRow *repeated = NULL;

	for (uint32 i = 0; i < set->count; i++)
	{
		const PbFile *file = set->items[i];
		const PbRow *first = find_row(all_rows, file->name);

		/* A file that another in the set imports is taken as a copy. */
		if (first == NULL || find_importer(set, file->name) != NULL)
			continue;

		const PbRow *own = find_row(own_rows, file->name);
		const PbRow *row = own != NULL ? own : first;
		bool may_replace = has_privs_of_role(GetUserId(), first->owner);
		PbBytes original =
			own != NULL && own->owner == first->owner ? own->descriptor : descriptor_of(first);

		if (!may_replace && !pb_same_file(pb_read_file(original), file))
			report_not_owner(first);
		if (!pb_same_file(pb_read_file(own != NULL ? own->descriptor : original), file))
		{
			if (changed != NULL && changed->owner != row->owner)
				report_two_owners(changed, row);
			changed = row;
		}
		else if (repeated == NULL && own == NULL && may_replace)
			repeated = row;
	}

	const PbRow *chosen = changed != NULL ? changed : repeated;

	if (chosen == NULL || chosen->owner == GetUserId())
		return GetUserId();
	ereport(NOTICE, errmsg("protobuf file \"%s\" still belongs to role \"%s\"",
						   pb_from_utf8(chosen->file), pb_owner_name(chosen->owner)));
	return chosen->owner;
}

/* Adds to the set the imports that only other roles have registered. */
static void
copy_imports(PbVector *set, List *own_rows, List *all_rows)
{
	PbVector built_in = pb_built_in_files();

	for (uint32 f = 0; f < set->count; f++)
	{
		const PbFile *file = set->items[f];

		for (uint32 i = 0; i < file->imports.count; i++)
		{
			const char *name = file->imports.items[i];
			const PbRow *first = find_row(all_rows, name);

			if (first == NULL || find_row(own_rows, name) != NULL ||
				pb_file_by_name(set, name) != NULL || pb_file_by_name(&built_in, name) != NULL)
				continue;
			ereport(NOTICE, errmsg("copying imported protobuf file \"%s\" from role \"%s\"",
								   pb_from_utf8(name), pb_owner_name(first->owner)));
			pb_append(set, pb_read_file(descriptor_of(first)));
		}
	}
}

/* The files of these rows, but for those that have a namesake among "except". */
static PbVector
read_files(List *rows, const PbVector *except)
{
	PbVector files = {0};
	ListCell *cell;

	foreach (cell, rows)
	{
		const PbRow *row = lfirst(cell);

		if (pb_file_by_name(except, row->file) == NULL)
			pb_append(&files, pb_read_file(row->descriptor));
	}
	return files;
}

static void
warn_of_hiding(const PbFile *file)
{
	for (uint32 i = 0; i < file->types.count; i++)
	{
		const PbTypeDef *type = file->types.items[i];
		const PbVector *all = &type->pool->types;
		const PbTypeDef *older =
			type->position + 1 < all->count ? all->items[type->position + 1] : NULL;

		if (older == NULL || !pb_type_is_hidden(older))
			continue;
		ereport(WARNING, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("protobuf type \"%s\" is also defined in file \"%s\"", type->name,
					   pb_from_utf8(older->file->name)),
				errdetail("Paths now use the definition in file \"%s\".", pb_from_utf8(file->name)),
				errhint("If the file was renamed, unregister its old name."));
		return;
	}
}

Datum
gpu_pb_register(PG_FUNCTION_ARGS)
{
	PbBytes bytes = pb_datum_bytes(PG_GETARG_DATUM(0));

	if (bytes.length > (uint32) PB_MAX_SET_MEGABYTES << 20)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("protobuf descriptor set is larger than %d MB", PB_MAX_SET_MEGABYTES),
				errhint("Register fewer files at a time, and leave out --include_source_info."));
	refuse_other_forms(bytes);

	PbVector set = pb_read_set(bytes);

	pb_catalog_lock("gpu.pb_register()");

	List *all_rows = pb_catalog_read(InvalidOid);
	Oid owner = choose_owner(&set, all_rows);
	List *own_rows = pb_catalog_read(owner);

	copy_imports(&set, own_rows, all_rows);

	PbVector files = read_files(own_rows, &set);

	for (uint32 i = 0; i < set.count; i++)
		pb_append(&files, set.items[i]);

	const int64 *earlier = pb_earlier_claims(pb_link(files), own_rows);
	int64 now = all_rows != NIL ? ((PbRow *) llast(all_rows))->changed : 0;
	List *index_paths = pb_read_index_paths();

	for (uint32 i = 0; i < set.count; i++)
	{
		const PbFile *file = set.items[i];
		const PbRow *old = find_row(own_rows, file->name);
		PbRow row = old != NULL ? *old : (PbRow){owner, file->name, .created = now + 1};

		row.changed = ++now;
		row.claims = pb_make_claims(file, earlier, now);
		row.descriptor = file->descriptor;
		pb_catalog_store(&row);
		warn_of_hiding(file);
	}
	pb_warn_of_changed_paths(index_paths);
	PG_RETURN_VOID();
}

static void
report_unknown_file(const char *name, List *rows)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, rows)
		names = lappend(names, pb_from_utf8(((PbRow *) lfirst(cell))->file));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("protobuf file \"%s\" is not registered", name),
			names != NIL ? errhint("%s", suggest_names(name, names, '/')) : 0);
}

Datum
gpu_pb_unregister(PG_FUNCTION_ARGS)
{
	char *given = text_to_cstring(PG_GETARG_TEXT_PP(0));
	const char *name = pg_server_to_any(given, (int) strlen(given), PG_UTF8);

	pb_catalog_lock("gpu.pb_unregister()");

	List *all_rows = pb_catalog_read(InvalidOid);
	PbRow *row = find_row(pb_catalog_read(GetUserId()), name);

	if (row == NULL)
		row = find_row(all_rows, name);
	if (row == NULL)
		report_unknown_file(given, all_rows);
	else if (!has_privs_of_role(GetUserId(), row->owner))
		report_not_owner(row);
	else
	{
		PbVector leaving = {0};
		PbVector built_in = pb_built_in_files();

		pb_append(&leaving, &(PbFile){.name = name});

		PbVector rest = read_files(pb_catalog_read(row->owner), &leaving);
		const PbFile *importer = find_importer(&rest, name);

		if (importer != NULL && pb_file_by_name(&built_in, name) == NULL)
			ereport(
				ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot unregister protobuf file \"%s\" because another imports it", given),
				errhint("Unregister \"%s\" first.", pb_from_utf8(importer->name)));
		(void) pb_link(rest);
		pb_catalog_delete(row);
	}
	PG_RETURN_VOID();
}
