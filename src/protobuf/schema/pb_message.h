/*
 * pb_message.h
 *	  Reading a whole protobuf message by its schema, as upb does.
 */
#ifndef PROTOBUF_SCHEMA_PB_MESSAGE_H
#define PROTOBUF_SCHEMA_PB_MESSAGE_H

#include "protobuf/schema/pb_schema.h"

/* The outermost message, and the first fault found in it. */
typedef struct PbInput
{
	const uint8_t *bytes;
	PbStatus status;
	uint32_t offset;
} PbInput;

/* One occurrence of a field. */
typedef struct PbItem
{
	const PbFieldDef *field;
	uint32_t begin;
	uint32_t end : 31;
	uint32_t is_packed : 1;
} PbItem;

/* Consecutive members of a list of PbItems: a field's values, or the pieces of a message. */
typedef struct PbRun
{
	void *const *items;
	uint32_t count;
} PbRun;

/*
 * What parsing would leave of a message, in order of field number. Unknown fields, cleared members
 * of oneofs and replaced entries of maps are gone.
 */
typedef struct PbContents
{
	PbVector items;
	PbItem *storage;
} PbContents;

/* Takes any bytes. Every other routine needs pieces that have passed here. */
extern bool pb_check_message(PbInput *input, const PbTypeDef *type, PbSpan piece, uint32_t depth);

extern PbContents pb_gather(const PbInput *input, const PbTypeDef *type, PbRun pieces);
extern void pb_release_contents(PbContents *contents);

/* The items of the field whose first is at this position. */
extern PbRun pb_run_at(const PbContents *contents, uint32_t position);

/* For messages of a few fields. */
extern PbRun pb_run_of(const PbContents *contents, uint32_t number);

/* A number, as pb_integer() gives it; 0 if the item is empty. */
extern int64_t pb_item_integer(const PbInput *input, const PbItem *item);

/* A float or a double; 0 if the item is empty. */
extern double pb_item_float(const PbInput *input, const PbItem *item);

/* False for a number that a closed enum lacks. */
extern bool pb_item_is_known(const PbInput *input, const PbItem *item);

extern bool pb_pool_has_required(const PbPool *pool);

/* False if this message, or one in it, lacks a required field. */
extern bool pb_is_complete(const PbInput *input, const PbTypeDef *type, PbRun pieces);

#endif /* PROTOBUF_SCHEMA_PB_MESSAGE_H */
