/*
 * pb_fields.c
 *	  The view gpu.pb_fields.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "protobuf/catalog/pb_catalog.h"
#include "protobuf/path/pbpath_syntax.h"
#include "protobuf/sql/protobuf.h"

PG_FUNCTION_INFO_V1(gpu_pb_list_fields);

enum
{
	COLUMN_MESSAGE,
	COLUMN_FIELD,
	COLUMN_NUMBER,
	COLUMN_LABEL,
	COLUMN_TYPE,
	COLUMN_TYPE_NAME,
	COLUMN_ONEOF,
	COLUMN_DEFAULT,
	COLUMN_JSON_NAME,
	COLUMN_FILE,
	COLUMN_OWNER,
	N_COLUMNS
};

static const char *
label(const PbFieldDef *field)
{
	if (field->flags & PB_FIELD_REPEATED)
		return pb_is_map(field) ? "map" : "repeated";
	if (field->flags & PB_FIELD_REQUIRED)
		return "required";
	return field->flags & PB_FIELD_PRESENCE ? "optional" : "implicit";
}

static const char *
type_name(const PbFieldDef *field)
{
	if (pb_is_map(field))
		return psprintf("map<%s, %s>", type_name(pb_field_by_number(field->target, 1)),
						type_name(pb_field_by_number(field->target, 2)));
	return field->target != NULL ? field->target->name : pb_type_name(field->type);
}

static void
put_field(ReturnSetInfo *result, Oid owner, const PbTypeDef *message, const PbFieldDef *field)
{
	bool shows_default = field->default_text.bytes != NULL && pb_is_text(field->default_text);
	const char *strings[N_COLUMNS] = {
		[COLUMN_MESSAGE] = message->name,
		[COLUMN_FIELD] = field->extendee != NULL ? psprintf("(%s)", field->name) : field->name,
		[COLUMN_LABEL] = label(field),
		[COLUMN_TYPE] = field->flags & PB_FIELD_GROUP ? "group" : pb_type_name(field->type),
		[COLUMN_TYPE_NAME] = field->target != NULL ? type_name(field) : NULL,
		[COLUMN_ONEOF] = field->oneof != 0 ? message->oneofs.items[field->oneof - 1] : NULL,
		[COLUMN_DEFAULT] = shows_default ? pb_copy_string(field->default_text) : NULL,
		[COLUMN_JSON_NAME] = field->json_key,
		[COLUMN_FILE] = field->file->name,
	};
	Datum values[N_COLUMNS];
	bool nulls[N_COLUMNS];

	/* One name that the database's encoding lacks must not hide every schema. */
	for (int i = 0; i < N_COLUMNS; i++)
	{
		const char *string = strings[i];
		text *value = string != NULL
						  ? pb_utf8_to_text((PbBytes){(const uint8 *) string, strlen(string)}, true)
						  : NULL;

		values[i] = PointerGetDatum(value);
		nulls[i] = value == NULL;
	}
	values[COLUMN_NUMBER] = Int32GetDatum((int32) field->number);
	values[COLUMN_OWNER] = ObjectIdGetDatum(owner);
	nulls[COLUMN_NUMBER] = nulls[COLUMN_OWNER] = false;
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
gpu_pb_list_fields(PG_FUNCTION_ARGS)
{
	List *owners = pb_catalog_owners();
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, owners)
	{
		const PbPool *pool = pb_catalog_pool(lfirst_oid(cell));

		for (uint32 t = 0; t < pool->types.count; t++)
		{
			const PbTypeDef *type = pool->types.items[t];

			CHECK_FOR_INTERRUPTS();
			if (!pb_is_nameable_message(type) || type->file->descriptor.bytes == NULL)
				continue;
			for (uint32 i = 0; i < type->declared.count; i++)
				put_field((ReturnSetInfo *) fcinfo->resultinfo, lfirst_oid(cell), type,
						  type->declared.items[i]);
		}
	}
	return (Datum) 0;
}
