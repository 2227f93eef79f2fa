/*
 * pb_json.h
 *	  Protobuf's canonical JSON, as a stream of tokens.
 */
#ifndef PROTOBUF_SCHEMA_PB_JSON_H
#define PROTOBUF_SCHEMA_PB_JSON_H

#include "protobuf/schema/pb_message.h"

typedef enum PbToken
{
	PB_JSON_OBJECT,
	PB_JSON_OBJECT_END,
	PB_JSON_ARRAY,
	PB_JSON_ARRAY_END,
	PB_JSON_KEY,
	PB_JSON_STRING,
	PB_JSON_NUMBER, /* its text ends with a NUL, which its length leaves out */
	PB_JSON_TRUE,
	PB_JSON_FALSE,
	PB_JSON_NULL
} PbToken;

typedef struct PbJson
{
	PbInput input;

	/* Text is UTF-8 with no NUL, and lasts only for the call. False stops the stream. */
	bool (*put)(struct PbJson *json, PbToken token, PbBytes text);

	/* Why a sound message has no JSON, if the input's status is PB_OK. Its offset says where. */
	const char *complaint;
	const char *remedy;
} PbJson;

/*
 * Each takes checked pieces that lie this deep, and returns false on a fault. pb_json_entry()
 * gives a map entry's key and then its value.
 */
extern bool pb_json_message(PbJson *json, const PbTypeDef *type, PbRun pieces, uint32_t depth);
extern bool pb_json_entry(PbJson *json, const PbTypeDef *type, PbRun pieces, uint32_t depth);

extern bool pb_json_token(PbJson *json, PbToken token);

/* The rest is for pb_json.c and pb_json_known.c alone. */
extern bool pb_json_word(PbJson *json, PbToken token, const char *word);
extern bool pb_json_text(PbJson *json, PbToken token, const PbItem *item);
extern bool pb_json_value(PbJson *json, const PbFieldDef *field, PbRun run, uint32_t depth);
extern bool pb_json_repeated(PbJson *json, const PbFieldDef *field, PbRun run, uint32_t depth);
extern bool pb_json_fields(PbJson *json, const PbContents *contents, uint32_t depth);
extern bool pb_json_known(PbJson *json, const PbTypeDef *type, const PbContents *contents,
						  uint32_t depth);

/* The last of a scalar field's items; if there is none, one that reads as zero. */
extern PbItem pb_last_item(const PbFieldDef *field, PbRun run);

#endif /* PROTOBUF_SCHEMA_PB_JSON_H */
