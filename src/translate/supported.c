/*
 * supported.c
 *	  The tables of the functions and aggregates that may be offloaded.
 *
 * A row promises that the engine's operation gives what the function gives, for every input, or
 * else a row error. Functions are known by OID or by address, never by name.
 */
#include "postgres.h"

#include <float.h>

#include "access/transam.h"
#include "utils/fmgroids.h"

#include "common/compat.h"
#include "core/protobuf/protobuf.h"
#include "core/scalar/text_ends.h"
#include "protobuf/sql/pb_framings.h"
#include "translate/arrays.h"
#include "translate/datetime/datetime.h"
#include "translate/datetime/intervals.h"
#include "translate/json.h"

extern Datum gpu_reverse(PG_FUNCTION_ARGS);
extern Datum gpu_reverse_utf8(PG_FUNCTION_ARGS);
extern Datum gpu_sort_key(PG_FUNCTION_ARGS);
extern Datum gpu_pb_text(PG_FUNCTION_ARGS), gpu_pb_text_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_bytes(PG_FUNCTION_ARGS), gpu_pb_bytes_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_bigint(PG_FUNCTION_ARGS), gpu_pb_bigint_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_numeric(PG_FUNCTION_ARGS), gpu_pb_numeric_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_float8(PG_FUNCTION_ARGS), gpu_pb_float8_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_bool(PG_FUNCTION_ARGS), gpu_pb_bool_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_timestamptz(PG_FUNCTION_ARGS), gpu_pb_timestamptz_array(PG_FUNCTION_ARGS);
extern Datum gpu_pb_has(PG_FUNCTION_ARGS);
extern Datum gpu_pb_count(PG_FUNCTION_ARGS);

/* clang-format off */
#define BUILTIN(name, op_) {.builtin = F_##name, .op = (op_)}
#define ON_TEXT(name, op_, needs_) {.builtin = F_##name, .op = (op_), .needs = (needs_)}
#define GETTER(function, op_, getter, needs_) \
	{.own = (function), .op = (op_), .needs = (needs_), .detail = (getter), \
	 .translate = translate_getter}
#define GETTERS(name, getter, needs_) \
	GETTER(gpu_pb_##name, EXPR_PROTOBUF, getter, needs_), \
	GETTER(gpu_pb_##name##_array, EXPR_PROTOBUF_LIST, getter, needs_)
#define UNFRAME(name, part) {.own = gpu_pb_##name, .translate = translate_unframe, .detail = (part)}
#define SPECIAL(name, how, needs_) {.builtin = F_##name, .translate = (how), .needs = (needs_)}
#define DETAILED(name, how, detail_) \
	{.builtin = F_##name, .translate = translate_##how, .detail = (detail_)}
#define ON_CHARACTERS(name, how, detail_, negated_) \
	{.builtin = F_##name, .translate = translate_##how, .needs = NEEDS_EQUALITY | NEEDS_CHARACTERS, \
	 .detail = (detail_), .negated = (negated_)}
#define MATCHING(type) \
	ON_CHARACTERS(type##LIKE, like, 0, false), ON_CHARACTERS(type##NLIKE, like, 0, true), \
	ON_CHARACTERS(type##ICLIKE, ilike, 0, false), ON_CHARACTERS(type##ICNLIKE, ilike, 0, true), \
	ON_CHARACTERS(type##REGEXEQ, regex_test, 0, false), \
	ON_CHARACTERS(type##REGEXNE, regex_test, 0, true), \
	ON_CHARACTERS(type##ICREGEXEQ, regex_test, 1, false), \
	ON_CHARACTERS(type##ICREGEXNE, regex_test, 1, true)
#define AT_ENDS(name, how, ends) \
	{.builtin = F_##name, .translate = translate_##how, .needs = NEEDS_CHARACTERS, .detail = (ends)}
#define ROUNDS(name, rounding) DETAILED(name, round, rounding)
#define OF_ANY(name, op_) {.builtin = F_##name, .op = EXPR_##op_, .takes_any_type = true}
#define ON_STRINGS(eq, order) \
	ON_TEXT(eq##EQ, EXPR_EQ, NEEDS_EQUALITY), ON_TEXT(eq##NE, EXPR_NE, NEEDS_EQUALITY), \
	ON_TEXT(order##LT, EXPR_LT, NEEDS_ORDER), ON_TEXT(order##LE, EXPR_LE, NEEDS_ORDER), \
	ON_TEXT(order##GT, EXPR_GT, NEEDS_ORDER), ON_TEXT(order##GE, EXPR_GE, NEEDS_ORDER)
#define SUBSTRINGS(type, needs) \
	SPECIAL(SUBSTRING_##type##_INT4, translate_substring, needs), \
	SPECIAL(SUBSTRING_##type##_INT4_INT4, translate_substring, needs), \
	SPECIAL(SUBSTR_##type##_INT4, translate_substring, needs), \
	SPECIAL(SUBSTR_##type##_INT4_INT4, translate_substring, needs)
#define LENGTHS(type) \
	SPECIAL(LENGTH_##type, translate_length, NEEDS_CHARACTERS), \
	SPECIAL(CHAR_LENGTH_##type, translate_length, NEEDS_CHARACTERS), \
	SPECIAL(CHARACTER_LENGTH_##type, translate_length, NEEDS_CHARACTERS), \
	BUILTIN(OCTET_LENGTH_##type, EXPR_LENGTH)
#define COMPARISONS(types) \
	BUILTIN(types##EQ, EXPR_EQ), BUILTIN(types##NE, EXPR_NE), BUILTIN(types##LT, EXPR_LT), \
	BUILTIN(types##LE, EXPR_LE), BUILTIN(types##GT, EXPR_GT), BUILTIN(types##GE, EXPR_GE)
#define NUMBERS(types) \
	COMPARISONS(types), BUILTIN(types##PL, EXPR_ADD), BUILTIN(types##MI, EXPR_SUBTRACT), \
	BUILTIN(types##MUL, EXPR_MULTIPLY), BUILTIN(types##DIV, EXPR_DIVIDE)
#define SIGNS(type) \
	BUILTIN(type##UM, EXPR_NEGATE), BUILTIN(type##ABS, EXPR_ABS), BUILTIN(ABS_##type, EXPR_ABS)
#define REMAINDERS(type) BUILTIN(type##MOD, EXPR_MODULO), BUILTIN(MOD_##type##_##type, EXPR_MODULO)
#define CASTS(to, a, b, c, d) \
	BUILTIN(to##_##a, EXPR_CAST), BUILTIN(to##_##b, EXPR_CAST), \
	BUILTIN(to##_##c, EXPR_CAST), BUILTIN(to##_##d, EXPR_CAST)
#define DATETIME(name, call) DETAILED(name, datetime, DATETIME_##call)
#define MIXED(a, op_, b) {.builtin = F_##a##_##op_##_##b, .op = EXPR_##op_, .mixes_datetimes = true}
#define CONVERSIONS(a, b) \
	DATETIME(a##_##b, CAST), MIXED(a, EQ, b), MIXED(a, NE, b), MIXED(a, LT, b), MIXED(a, LE, b), \
	MIXED(a, GT, b), MIXED(a, GE, b)
#define FIELDS(type) DATETIME(EXTRACT_TEXT_##type, EXTRACT), DATETIME(DATE_PART_TEXT_##type, EXTRACT)
#define TIMESTAMPS(type) \
	CONVERSIONS(type, DATE), CONVERSIONS(DATE, type), DATETIME(TIME_##type, CAST), FIELDS(type), \
	DATETIME(type##_##type##_INT4, PRECISION), DATETIME(ISFINITE_##type, IS_FINITE), \
	DATETIME(type##_PL_INTERVAL, PLUS), DATETIME(type##_MI_INTERVAL, MINUS), \
	DATETIME(DATE_TRUNC_TEXT_##type, TRUNC), DATETIME(DATE_BIN_INTERVAL_##type##_##type, BIN), \
	DETAILED(type##_MI, time_difference, 0), \
	DATETIME(TIMEZONE_TEXT_##type, AT_ZONE), DATETIME(TIMEZONE_INTERVAL_##type, AT_ZONE)

static const GateFunction functions[] = {
	NUMBERS(INT4), NUMBERS(INT8), NUMBERS(INT2),
	NUMBERS(INT48), NUMBERS(INT84), NUMBERS(INT24), NUMBERS(INT42), NUMBERS(INT28), NUMBERS(INT82),
	NUMBERS(FLOAT8), NUMBERS(FLOAT4), NUMBERS(FLOAT48), NUMBERS(FLOAT84),
	SIGNS(INT2), SIGNS(INT4), SIGNS(INT8), SIGNS(FLOAT4), SIGNS(FLOAT8),
	REMAINDERS(INT2), REMAINDERS(INT4), REMAINDERS(INT8),
	CASTS(INT2, INT4, INT8, FLOAT4, FLOAT8),
	CASTS(INT4, INT2, INT8, FLOAT4, FLOAT8),
	CASTS(INT8, INT2, INT4, FLOAT4, FLOAT8),
	CASTS(FLOAT4, INT2, INT4, INT8, FLOAT8),
	CASTS(FLOAT8, INT2, INT4, INT8, FLOAT4),
	BUILTIN(INT4_BOOL, EXPR_CAST), BUILTIN(SQRT_FLOAT8, EXPR_SQRT), BUILTIN(DSQRT, EXPR_SQRT),
	COMPARISONS(BOOL),
	COMPARISONS(DATE_), COMPARISONS(TIME_), COMPARISONS(TIMESTAMP_), COMPARISONS(TIMESTAMPTZ_),
	TIMESTAMPS(TIMESTAMP), TIMESTAMPS(TIMESTAMPTZ), FIELDS(TIME),
	CONVERSIONS(TIMESTAMP, TIMESTAMPTZ), CONVERSIONS(TIMESTAMPTZ, TIMESTAMP),
	DATETIME(DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, TRUNC), DATETIME(TIME_TIME_INT4, PRECISION),
	DATETIME(EXTRACT_TEXT_DATE, EXTRACT), DATETIME(ISFINITE_DATE, IS_FINITE),
	DATETIME(DATE_PLI, PLUS), DATETIME(DATE_MII, MINUS), DATETIME(DATE_MI, MINUS),
	DATETIME(DATE_PL_INTERVAL, PLUS), DATETIME(DATE_MI_INTERVAL, MINUS),
	DATETIME(DATETIME_PL, PLUS), DATETIME(TIMESTAMP_DATE_TIME, PLUS),
	DETAILED(TIME_MI_TIME, time_difference, 0), DETAILED(TO_TIMESTAMP_FLOAT8, epoch_time, 0),
	BUILTIN(MAKE_DATE, EXPR_MAKE_DATE),
	COMPARISONS(INTERVAL_), DETAILED(INTERVAL_UM, interval_arithmetic, EXPR_NEGATE),
	DETAILED(INTERVAL_PL, interval_arithmetic, EXPR_ADD),
	DETAILED(INTERVAL_MI, interval_arithmetic, EXPR_SUBTRACT),
	DETAILED(INTERVAL_MUL, interval_multiple, 0), DETAILED(MUL_D_INTERVAL, interval_multiple, 0),
	DETAILED(INTERVAL_DIV, interval_multiple, 1),
	DETAILED(EXTRACT_TEXT_INTERVAL, interval_extract, 0),
	DETAILED(DATE_PART_TEXT_INTERVAL, interval_extract, 0),
	COMPARISONS(UUID_), COMPARISONS(ENUM_), COMPARISONS(NUMERIC_),
	BUILTIN(NUMERIC_ADD, EXPR_ADD), BUILTIN(NUMERIC_SUB, EXPR_SUBTRACT),
	BUILTIN(NUMERIC_MUL, EXPR_MULTIPLY), BUILTIN(NUMERIC_DIV, EXPR_DIVIDE),
	BUILTIN(NUMERIC_MOD, EXPR_MODULO), BUILTIN(MOD_NUMERIC_NUMERIC, EXPR_MODULO),
	BUILTIN(NUMERIC_UMINUS, EXPR_NEGATE),
	BUILTIN(NUMERIC_ABS, EXPR_ABS), BUILTIN(ABS_NUMERIC, EXPR_ABS),
	BUILTIN(NUMERIC_INT2, EXPR_CAST), BUILTIN(NUMERIC_INT4, EXPR_CAST),
	BUILTIN(NUMERIC_INT8, EXPR_CAST), BUILTIN(INT2_NUMERIC, EXPR_CAST),
	BUILTIN(INT4_NUMERIC, EXPR_CAST), BUILTIN(INT8_NUMERIC, EXPR_CAST),
	BUILTIN(FLOAT4_NUMERIC, EXPR_CAST), BUILTIN(FLOAT8_NUMERIC, EXPR_CAST),
	DETAILED(NUMERIC_FLOAT4, float_digits, FLT_DIG), DETAILED(NUMERIC_FLOAT8, float_digits, DBL_DIG),
	BUILTIN(SQRT_NUMERIC, EXPR_DECIMAL_SQRT), BUILTIN(NUMERIC_SQRT, EXPR_DECIMAL_SQRT),
	DETAILED(DPOW, power, 0), DETAILED(POW_FLOAT8_FLOAT8, power, 0),
	DETAILED(POWER_FLOAT8_FLOAT8, power, 0),
	DETAILED(WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, width_bucket, 0),
	DETAILED(WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4, width_bucket, 0),
	SPECIAL(NUMERIC_NUMERIC_INT4, translate_numeric_typmod, NEEDS_NOTHING),
	ROUNDS(ROUND_NUMERIC, ROUND_HALF_AWAY), ROUNDS(ROUND_NUMERIC_INT4, ROUND_HALF_AWAY),
	ROUNDS(TRUNC_NUMERIC, ROUND_TOWARD_ZERO), ROUNDS(TRUNC_NUMERIC_INT4, ROUND_TOWARD_ZERO),
	ROUNDS(FLOOR_NUMERIC, ROUND_DOWN),
	ROUNDS(CEIL_NUMERIC, ROUND_UP), ROUNDS(CEILING_NUMERIC, ROUND_UP),
	/* The round() of a float takes a half to the even side; see emit_float_round(). */
	ROUNDS(ROUND_FLOAT8, ROUND_HALF_AWAY), ROUNDS(TRUNC_FLOAT8, ROUND_TOWARD_ZERO),
	ROUNDS(FLOOR_FLOAT8, ROUND_DOWN),
	ROUNDS(CEIL_FLOAT8, ROUND_UP), ROUNDS(CEILING_FLOAT8, ROUND_UP),
	COMPARISONS(BYTEA), ON_STRINGS(TEXT, TEXT_), ON_STRINGS(BPCHAR, BPCHAR),
	DETAILED(BYTEALIKE, like, 0),
	{.builtin = F_BYTEANLIKE, .translate = translate_like, .negated = true},
	MATCHING(TEXT), MATCHING(BPCHAR),
	ON_CHARACTERS(REGEXP_LIKE_TEXT_TEXT, regex_test, 0, false),
	ON_CHARACTERS(REGEXP_LIKE_TEXT_TEXT_TEXT, regex_test, 0, false),
	ON_CHARACTERS(REGEXP_SUBSTR_TEXT_TEXT, regex_extract, 0, false),
	ON_CHARACTERS(SUBSTRING_TEXT_TEXT, regex_extract, 1, false),
	ON_CHARACTERS(REGEXP_REPLACE_TEXT_TEXT_TEXT, regex_replace, 0, false),
	ON_CHARACTERS(REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT, regex_replace, 0, false),
	ON_CHARACTERS(LOWER_TEXT, case_change, FORM_LOWER, false),
	ON_CHARACTERS(UPPER_TEXT, case_change, FORM_UPPER, false),
	AT_ENDS(BTRIM_TEXT, strip, AT_START | AT_END), AT_ENDS(BTRIM_TEXT_TEXT, strip, AT_START | AT_END),
	AT_ENDS(LTRIM_TEXT, strip, AT_START), AT_ENDS(LTRIM_TEXT_TEXT, strip, AT_START),
	AT_ENDS(RTRIM_TEXT_TEXT, strip, AT_END),
	AT_ENDS(LPAD_TEXT_INT4, pad, AT_START), AT_ENDS(LPAD_TEXT_INT4_TEXT, pad, AT_START),
	AT_ENDS(RPAD_TEXT_INT4, pad, AT_END), AT_ENDS(RPAD_TEXT_INT4_TEXT, pad, AT_END),
	DETAILED(CONCAT, concat, 0), DETAILED(CONCAT_WS, concat, 1),
	BUILTIN(MD5_TEXT, EXPR_MD5), BUILTIN(MD5_BYTEA, EXPR_MD5),
	ON_TEXT(STARTS_WITH, EXPR_STARTS_WITH, NEEDS_EQUALITY),
	BUILTIN(TEXT_BPCHAR, EXPR_TRIM), BUILTIN(RTRIM_TEXT, EXPR_TRIM),
	SPECIAL(VARCHAR_VARCHAR_INT4_BOOL, translate_varchar_typmod, NEEDS_CHARACTERS),
	SUBSTRINGS(TEXT, NEEDS_CHARACTERS), SUBSTRINGS(BYTEA, NEEDS_NOTHING),
	LENGTHS(TEXT), LENGTHS(BPCHAR),
	BUILTIN(LENGTH_BYTEA, EXPR_LENGTH), BUILTIN(OCTET_LENGTH_BYTEA, EXPR_LENGTH),
	ON_TEXT(REVERSE_TEXT, EXPR_REVERSE, NEEDS_CHARACTERS),
	{.own = gpu_reverse, .op = EXPR_REVERSE, .needs = NEEDS_CHARACTERS},
	{.own = gpu_reverse_utf8, .op = EXPR_REVERSE_UTF8},
	{.own = gpu_sort_key, .translate = translate_key_words},
	SPECIAL(LEFT, translate_left, NEEDS_CHARACTERS),
	SPECIAL(RIGHT, translate_right, NEEDS_CHARACTERS),
	SPECIAL(SPLIT_PART, translate_split_part, NEEDS_EQUALITY | NEEDS_CHARACTERS),
	ON_TEXT(REPLACE, EXPR_REPLACE, NEEDS_EQUALITY | NEEDS_CHARACTERS),
	ON_TEXT(STRPOS, EXPR_POSITION, NEEDS_EQUALITY | NEEDS_CHARACTERS),
	ON_TEXT(POSITION_TEXT_TEXT, EXPR_POSITION, NEEDS_EQUALITY | NEEDS_CHARACTERS),
	BUILTIN(POSITION_BYTEA_BYTEA, EXPR_POSITION),
	BUILTIN(TEXTCAT, EXPR_CONCAT), BUILTIN(BYTEACAT, EXPR_CONCAT),
	OF_ANY(ARRAY_EQ, EQ), OF_ANY(ARRAY_NE, NE), OF_ANY(ARRAY_LT, LT), OF_ANY(ARRAY_LE, LE),
	OF_ANY(ARRAY_GT, GT), OF_ANY(ARRAY_GE, GE),
	DETAILED(CARDINALITY, cardinality, 0), DETAILED(ARRAY_LENGTH, array_length, 0),
	DETAILED(ARRAY_UPPER, array_length, 0), DETAILED(ARRAYCONTAINS, containment, FIRST_CONTAINS),
	DETAILED(ARRAYCONTAINED, containment, SECOND_CONTAINS),
	DETAILED(ARRAYOVERLAP, containment, ARRAYS_OVERLAP),
	DETAILED(JSONB_OBJECT_FIELD, json_step, 0), DETAILED(JSONB_OBJECT_FIELD_TEXT, json_step, 0),
	DETAILED(JSONB_ARRAY_ELEMENT, json_step, 0), DETAILED(JSONB_ARRAY_ELEMENT_TEXT, json_step, 0),
	DETAILED(JSONB_EXTRACT_PATH, json_step, 0), DETAILED(JSONB_EXTRACT_PATH_TEXT, json_step, 0),
	DETAILED(JSONB_TYPEOF, json_use, JSON_AS_KIND),
	DETAILED(JSONB_ARRAY_LENGTH, json_use, JSON_AS_LENGTH),
	DETAILED(BOOL_JSONB, json_use, JSON_AS_BOOLEAN),
	DETAILED(NUMERIC_JSONB, json_use, JSON_AS_NUMERIC),
	DETAILED(INT2_JSONB, json_use, JSON_AS_NUMERIC), DETAILED(INT4_JSONB, json_use, JSON_AS_NUMERIC),
	DETAILED(INT8_JSONB, json_use, JSON_AS_NUMERIC), DETAILED(FLOAT4_JSONB, json_use, JSON_AS_NUMERIC),
	DETAILED(FLOAT8_JSONB, json_use, JSON_AS_NUMERIC),
	DETAILED(JSONB_EXISTS, json_test, JSON_HAS_KEY), DETAILED(JSONB_EQ, json_test, JSON_EQUALS),
	{.builtin = F_JSONB_NE, .translate = translate_json_test, .detail = JSON_EQUALS, .negated = true},
	DETAILED(JSONB_CONTAINS, json_test, JSON_CONTAINS), DETAILED(JSONB_CONTAINED, json_contained, 0),
	GETTERS(text, PB_GET_TEXT, NEEDS_UTF8),
	GETTERS(bytes, PB_GET_BYTES, NEEDS_NOTHING),
	GETTERS(bigint, PB_GET_BIGINT, NEEDS_NOTHING),
	GETTERS(numeric, PB_GET_NUMERIC, NEEDS_NOTHING),
	GETTERS(float8, PB_GET_FLOAT8, NEEDS_NOTHING),
	GETTERS(bool, PB_GET_BOOL, NEEDS_NOTHING),
	GETTERS(timestamptz, PB_GET_TIMESTAMPTZ, NEEDS_NOTHING),
	GETTER(gpu_pb_has, EXPR_PROTOBUF, PB_GET_HAS, NEEDS_NOTHING),
	GETTER(gpu_pb_count, EXPR_PROTOBUF, PB_GET_COUNT, NEEDS_NOTHING),
	UNFRAME(unframe, PB_PART_PAYLOAD), UNFRAME(confluent_payload, PB_PART_PAYLOAD),
	UNFRAME(confluent_message, PB_PART_MESSAGE), UNFRAME(confluent_index, PB_PART_INDEX),
	UNFRAME(confluent_schema_id, PB_PART_SCHEMA_ID),
	UNFRAME(confluent_schema_guid, PB_PART_SCHEMA_GUID),
};

#define AGGREGATE(name, kind_, finish_) {.builtin = F_##name, .kind = (kind_), .finish = (finish_)}
#define FLOAT_SUM(name, finish_, limit) \
	{.builtin = F_##name, .kind = AGGREGATE_SUM, .finish = (finish_), .float_limit = (limit)}
#define SPREAD(name, finish_, limit, sample_, root_) \
	{.builtin = F_##name, .finish = (finish_), \
	 .kind = (finish_) == FINISH_FLOAT_VARIANCE ? AGGREGATE_DEVIATIONS : AGGREGATE_SUM, \
	 .float_limit = (limit), .sample = (sample_), .root = (root_)}
#define SPREADS(type, finish, limit) \
	SPREAD(VAR_POP_##type, finish, limit, false, false), \
	SPREAD(VAR_SAMP_##type, finish, limit, true, false), \
	SPREAD(VARIANCE_##type, finish, limit, true, false), \
	SPREAD(STDDEV_POP_##type, finish, limit, false, true), \
	SPREAD(STDDEV_SAMP_##type, finish, limit, true, true), \
	SPREAD(STDDEV_##type, finish, limit, true, true)
#define EXTREMES(type, needs_) \
	{.builtin = F_MIN_##type, .kind = AGGREGATE_MIN, .needs = (needs_)}, \
	{.builtin = F_MAX_##type, .kind = AGGREGATE_MAX, .needs = (needs_)}
#define BITS(type) \
	AGGREGATE(BIT_AND_##type, AGGREGATE_BIT_AND, FINISH_NONE), \
	AGGREGATE(BIT_OR_##type, AGGREGATE_BIT_OR, FINISH_NONE)
#define PAIRS(name, finish_, sample_) \
	{.builtin = F_##name, .kind = AGGREGATE_CO_DEVIATIONS, .finish = FINISH_##finish_, \
	 .float_limit = FLOAT_AVG_LIMIT, .sample = (sample_)}

static const GateAggregate aggregates[] = {
	AGGREGATE(COUNT_, AGGREGATE_COUNT_ROWS, FINISH_NONE),
	AGGREGATE(COUNT_ANY, AGGREGATE_COUNT, FINISH_NONE),
	AGGREGATE(SUM_INT2, AGGREGATE_SUM, FINISH_NONE),
	AGGREGATE(SUM_INT4, AGGREGATE_SUM, FINISH_NONE),
	AGGREGATE(SUM_INT8, AGGREGATE_SUM, FINISH_NUMERIC_SUM),
	AGGREGATE(AVG_INT2, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	AGGREGATE(AVG_INT4, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	AGGREGATE(AVG_INT8, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	AGGREGATE(SUM_NUMERIC, AGGREGATE_SUM, FINISH_NONE),
	AGGREGATE(AVG_NUMERIC, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	SPREADS(INT2, FINISH_NUMERIC_VARIANCE, 0), SPREADS(INT4, FINISH_NUMERIC_VARIANCE, 0),
	SPREADS(INT8, FINISH_NUMERIC_VARIANCE, 0), SPREADS(NUMERIC, FINISH_NUMERIC_VARIANCE, 0),
	SPREADS(FLOAT4, FINISH_FLOAT_VARIANCE, FLOAT_AVG_LIMIT),
	SPREADS(FLOAT8, FINISH_FLOAT_VARIANCE, FLOAT_AVG_LIMIT),
	FLOAT_SUM(SUM_FLOAT4, FINISH_FLOAT4, 1e28),
	FLOAT_SUM(SUM_FLOAT8, FINISH_NONE, 1e298),
	FLOAT_SUM(AVG_FLOAT4, FINISH_FLOAT_AVG, FLOAT_AVG_LIMIT),
	FLOAT_SUM(AVG_FLOAT8, FINISH_FLOAT_AVG, FLOAT_AVG_LIMIT),
	EXTREMES(INT2, NEEDS_NOTHING), EXTREMES(INT4, NEEDS_NOTHING), EXTREMES(INT8, NEEDS_NOTHING),
	EXTREMES(FLOAT4, NEEDS_NOTHING), EXTREMES(FLOAT8, NEEDS_NOTHING),
	EXTREMES(DATE, NEEDS_NOTHING), EXTREMES(TIME, NEEDS_NOTHING),
	EXTREMES(TIMESTAMP, NEEDS_NOTHING), EXTREMES(TIMESTAMPTZ, NEEDS_NOTHING),
	EXTREMES(INTERVAL, NEEDS_NOTHING),
	AGGREGATE(SUM_INTERVAL, AGGREGATE_SUM, FINISH_INTERVAL_SUM),
	AGGREGATE(AVG_INTERVAL, AGGREGATE_SUM, FINISH_INTERVAL_AVG),
	EXTREMES(NUMERIC, NEEDS_NOTHING), EXTREMES(ANYENUM, NEEDS_NOTHING),
	EXTREMES(TEXT, NEEDS_EQUALITY), EXTREMES(BPCHAR, NEEDS_EQUALITY),
	AGGREGATE(BOOL_AND, AGGREGATE_MIN, FINISH_NONE),
	AGGREGATE(EVERY, AGGREGATE_MIN, FINISH_NONE),
	AGGREGATE(BOOL_OR, AGGREGATE_MAX, FINISH_NONE),
	BITS(INT2), BITS(INT4), BITS(INT8),
	PAIRS(REGR_COUNT, REGR_COUNT, false), PAIRS(REGR_AVGX, REGR_AVGX, false),
	PAIRS(REGR_AVGY, REGR_AVGY, false), PAIRS(REGR_SXX, REGR_SXX, false),
	PAIRS(REGR_SYY, REGR_SYY, false), PAIRS(REGR_SXY, REGR_SXY, false),
	PAIRS(COVAR_POP, COVARIANCE, false), PAIRS(COVAR_SAMP, COVARIANCE, true),
	PAIRS(CORR, CORR, false), PAIRS(REGR_R2, REGR_R2, false),
	PAIRS(REGR_SLOPE, REGR_SLOPE, false), PAIRS(REGR_INTERCEPT, REGR_INTERCEPT, false),

	/* planner/tree/ gives these a value, a fraction, and whether the order descends. */
	AGGREGATE(PERCENTILE_DISC_FLOAT8_ANYELEMENT, AGGREGATE_DISCRETE, FINISH_NONE),
	AGGREGATE(PERCENTILE_CONT_FLOAT8_FLOAT8, AGGREGATE_CONTINUOUS, FINISH_NONE),

	/* These are only for windows, and planner/tree/ gives each its frame. */
	AGGREGATE(ROW_NUMBER, AGGREGATE_COUNT_ROWS, FINISH_NONE),
	AGGREGATE(RANK_, AGGREGATE_COUNT_ROWS, FINISH_NONE),
	AGGREGATE(DENSE_RANK_, AGGREGATE_COUNT_PEERS, FINISH_NONE),
	AGGREGATE(FIRST_VALUE, AGGREGATE_FIRST, FINISH_NONE),
	AGGREGATE(LAST_VALUE, AGGREGATE_LAST, FINISH_NONE),
	AGGREGATE(LAG_ANYELEMENT, AGGREGATE_FIRST, FINISH_NONE),
	AGGREGATE(LEAD_ANYELEMENT, AGGREGATE_FIRST, FINISH_NONE),
	AGGREGATE(STRING_AGG_TEXT_TEXT, AGGREGATE_CONCAT, FINISH_STRINGS),
	AGGREGATE(STRING_AGG_BYTEA_BYTEA, AGGREGATE_CONCAT, FINISH_STRINGS),
};
/* clang-format on */

static const GateFunction *
find_function(Oid function)
{
	FmgrInfo info = {0};

	if (function >= FirstNormalObjectId)
		fmgr_info(function, &info);
	for (const GateFunction *row = functions; row < functions + lengthof(functions); row++)
	{
		if (row->own ? row->own == info.fn_addr : row->builtin == function)
			return row;
	}
	return NULL;
}

/*
 * The search is long, and a call is translated many times. A built-in function's row never changes.
 */
const GateFunction *
supported_function(Oid function)
{
	static struct
	{
		Oid function;
		const GateFunction *row;
	} recent[251];
	size_t slot = function % lengthof(recent);

	if (!OidIsValid(function) || function >= FirstNormalObjectId)
		return find_function(function);
	if (recent[slot].function != function)
	{
		recent[slot].function = function;
		recent[slot].row = find_function(function);
	}
	return recent[slot].row;
}

const GateAggregate *
supported_aggregate(Oid aggregate)
{
	for (const GateAggregate *row = aggregates; row < aggregates + lengthof(aggregates); row++)
	{
		if (row->builtin == aggregate)
			return row;
	}
	return NULL;
}
