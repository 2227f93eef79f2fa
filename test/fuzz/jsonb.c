/*
 * jsonb.c
 *	  Fuzzes the reading of jsonb. An input is a path and a document with their lengths, and a
 *	  document.
 */
#include "core/json/json_match.h"
#include "core/json/json_values.h"
#include "support/values.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Value input = value_string(data, size);
	Value path = take_string(&input, false);
	Value other = take_string(&input, false);
	Value document = take_string(&input, true);
	Json json = json_path_runs(path.bytes, path.length) ? json_follow(document, path)
														: json_of_document(document);
	Value result;

	for (JsonUse use = 0; use < N_JSON_USES; use++)
		if (json_value(json, use, &result, fresh_arena()) && json_use_type(use) == VALUE_STRING)
			read_string(result);
	for (JsonUse use = JSON_AS_JSONB; use <= JSON_AS_TEXT; use++)
		if (json_elements(json, use, &result, fresh_arena()) && !result.is_null)
			for (uint32_t i = 0; i < result.length; i++)
				read_string(((const Value *) result.bytes)[i]);
	for (JsonTest test = JSON_EQUALS; test <= JSON_HAS_KEY && json.kind != JSON_MISSING; test++)
		CHECK(json_test(json, other, test) <= MATCH_FAILS);
	free_string(path);
	free_string(other);
	free_string(document);
	return 0;
}
