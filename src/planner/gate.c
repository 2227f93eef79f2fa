/*
 * gate.c
 *	  The tables of what may be offloaded.
 *
 * A row promises that the engine's operation gives what the function gives, for every input, or
 * else a row error. Functions are known by OID or by address, never by name.
 */
#include "postgres.h"

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#include "access/transam.h"
#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "catalog/pg_proc.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "core/protobuf.h"
#include "planner/gate.h"

extern Datum gpu_reverse(PG_FUNCTION_ARGS);
extern Datum gpu_pb_text(PG_FUNCTION_ARGS);
extern Datum gpu_pb_bytes(PG_FUNCTION_ARGS);
extern Datum gpu_pb_bigint(PG_FUNCTION_ARGS);
extern Datum gpu_pb_float8(PG_FUNCTION_ARGS);
extern Datum gpu_pb_bool(PG_FUNCTION_ARGS);
extern Datum gpu_pb_has(PG_FUNCTION_ARGS);

/* clang-format off */
#define BUILTIN(name, op_) {.builtin = F_##name, .op = (op_)}
#define ON_TEXT(name, op_, needs_) {.builtin = F_##name, .op = (op_), .needs = (needs_)}
#define GETTER(function, getter, needs_) \
	{.own = (function), .op = EXPR_PROTOBUF, .needs = (needs_), .detail = (getter)}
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
	BUILTIN(INT4_BOOL, EXPR_CAST),
	COMPARISONS(BOOL),
	COMPARISONS(DATE_), COMPARISONS(TIME_), COMPARISONS(TIMESTAMP_), COMPARISONS(TIMESTAMPTZ_),
	COMPARISONS(UUID_),
	COMPARISONS(BYTEA),
	BUILTIN(BYTEALIKE, EXPR_LIKE),
	{.builtin = F_BYTEANLIKE, .op = EXPR_LIKE, .negated = true},
	ON_TEXT(TEXTEQ, EXPR_EQ, NEEDS_EQUALITY),
	ON_TEXT(TEXTNE, EXPR_NE, NEEDS_EQUALITY),
	ON_TEXT(TEXT_LT, EXPR_LT, NEEDS_ORDER),
	ON_TEXT(TEXT_LE, EXPR_LE, NEEDS_ORDER),
	ON_TEXT(TEXT_GT, EXPR_GT, NEEDS_ORDER),
	ON_TEXT(TEXT_GE, EXPR_GE, NEEDS_ORDER),
	ON_TEXT(TEXTLIKE, EXPR_LIKE, NEEDS_EQUALITY | NEEDS_CHARACTERS),
	{.builtin = F_TEXTNLIKE, .op = EXPR_LIKE, .needs = NEEDS_EQUALITY | NEEDS_CHARACTERS,
	 .negated = true},
	ON_TEXT(REVERSE, EXPR_REVERSE, NEEDS_CHARACTERS),
	{.own = gpu_reverse, .op = EXPR_REVERSE, .needs = NEEDS_CHARACTERS},
	GETTER(gpu_pb_text, PB_GET_TEXT, NEEDS_UTF8),
	GETTER(gpu_pb_bytes, PB_GET_BYTES, NEEDS_NOTHING),
	GETTER(gpu_pb_bigint, PB_GET_BIGINT, NEEDS_NOTHING),
	GETTER(gpu_pb_float8, PB_GET_FLOAT8, NEEDS_NOTHING),
	GETTER(gpu_pb_bool, PB_GET_BOOL, NEEDS_NOTHING),
	GETTER(gpu_pb_has, PB_GET_HAS, NEEDS_NOTHING),
};

#define AGGREGATE(name, kind_, finish_) {.builtin = F_##name, .kind = (kind_), .finish = (finish_)}
#define FLOAT_SUM(name, finish_, limit) \
	{.builtin = F_##name, .kind = AGGREGATE_SUM, .finish = (finish_), .float_limit = (limit)}
#define EXTREMES(type, needs_) \
	{.builtin = F_MIN_##type, .kind = AGGREGATE_MIN, .needs = (needs_)}, \
	{.builtin = F_MAX_##type, .kind = AGGREGATE_MAX, .needs = (needs_)}

static const GateAggregate aggregates[] = {
	AGGREGATE(COUNT_, AGGREGATE_COUNT_ROWS, FINISH_NONE),
	AGGREGATE(COUNT_ANY, AGGREGATE_COUNT, FINISH_NONE),
	AGGREGATE(SUM_INT2, AGGREGATE_SUM, FINISH_NONE),
	AGGREGATE(SUM_INT4, AGGREGATE_SUM, FINISH_NONE),
	AGGREGATE(SUM_INT8, AGGREGATE_SUM, FINISH_NUMERIC_SUM),
	AGGREGATE(AVG_INT2, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	AGGREGATE(AVG_INT4, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	AGGREGATE(AVG_INT8, AGGREGATE_SUM, FINISH_NUMERIC_AVG),
	FLOAT_SUM(SUM_FLOAT4, FINISH_FLOAT4, 1e28),
	FLOAT_SUM(SUM_FLOAT8, FINISH_NONE, 1e298),
	FLOAT_SUM(AVG_FLOAT4, FINISH_FLOAT_AVG, FLOAT_AVG_LIMIT),
	FLOAT_SUM(AVG_FLOAT8, FINISH_FLOAT_AVG, FLOAT_AVG_LIMIT),
	EXTREMES(INT2, NEEDS_NOTHING), EXTREMES(INT4, NEEDS_NOTHING), EXTREMES(INT8, NEEDS_NOTHING),
	EXTREMES(FLOAT4, NEEDS_NOTHING), EXTREMES(FLOAT8, NEEDS_NOTHING),
	EXTREMES(DATE, NEEDS_NOTHING), EXTREMES(TIME, NEEDS_NOTHING),
	EXTREMES(TIMESTAMP, NEEDS_NOTHING), EXTREMES(TIMESTAMPTZ, NEEDS_NOTHING),
	EXTREMES(TEXT, NEEDS_ORDER),
	AGGREGATE(BOOL_AND, AGGREGATE_MIN, FINISH_NONE),
	AGGREGATE(EVERY, AGGREGATE_MIN, FINISH_NONE),
	AGGREGATE(BOOL_OR, AGGREGATE_MAX, FINISH_NONE),
};

/* Common functions that fail on no value, though they are not marked LEAKPROOF. */
static const Oid harmless_functions[] = {
	F_LOWER_TEXT, F_UPPER_TEXT, F_LENGTH_TEXT, F_OCTET_LENGTH_TEXT, F_OCTET_LENGTH_BYTEA,
	F_LENGTH_BYTEA, F_MD5_TEXT, F_MD5_BYTEA, F_TEXTCAT, F_LEFT, F_RIGHT, F_REVERSE, F_NOW,
	F_NUMERIC_INT2, F_NUMERIC_INT4, F_NUMERIC_INT8, F_ROUND_NUMERIC_INT4,
	F_NUMERIC_EQ, F_NUMERIC_NE, F_NUMERIC_LT, F_NUMERIC_LE, F_NUMERIC_GT, F_NUMERIC_GE,
};
/* clang-format on */

bool
gate_refuse(Refusal *refusal, const char *hint, const char *format, ...)
{
	char reason[512];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	refusal->reason = pnstrdup(reason, pg_mbcliplen(reason, (int) strlen(reason), 500));
	refusal->hint = hint;
	return false;
}

bool
gate_type(Oid type, ValueType *value_type, Refusal *refusal)
{
	return cache_value_type(type, value_type) ||
		   gate_refuse(refusal,
					   "Cast to an integer, float or text type, if that keeps the meaning.",
					   "type %s is not supported", format_type_be(type));
}

/*
 * The locale of a collation that the C library provides, else NULL. It reads the catalogs because
 * pg_locale.h needs ICU's headers, which PostgreSQL's own packages do not bring.
 */
static const char *
libc_locale(Oid collation)
{
	bool is_default = collation == DEFAULT_COLLATION_OID;
	int catalog = is_default ? DATABASEOID : COLLOID;
	HeapTuple tuple =
		SearchSysCache1(catalog, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
	const char *locale = NULL;
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for collation %u", collation);

	char provider = is_default ? ((Form_pg_database) GETSTRUCT(tuple))->datlocprovider
							   : ((Form_pg_collation) GETSTRUCT(tuple))->collprovider;
	Datum name = SysCacheGetAttr(
		catalog, tuple, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate,
		&is_null);

	if (provider == COLLPROVIDER_LIBC && !is_null)
		locale = TextDatumGetCString(name);
	ReleaseSysCache(tuple);
	return locale;
}

static bool
is_byte_order(Oid collation)
{
	const char *locale = libc_locale(collation);

	if (locale == NULL)
		return false;
#ifdef __GLIBC__
	/* Before 2.35, glibc's C.UTF-8 put some characters out of code point order. */
	if (pg_strcasecmp(locale, "C.UTF-8") == 0 || pg_strcasecmp(locale, "C.utf8") == 0)
		return strverscmp(gnu_get_libc_version(), "2.35") >= 0;
#endif
	return strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0;
}

bool
gate_strings(int needs, Oid collation, Refusal *refusal)
{
	const char *hint = "Add COLLATE \"C\", if comparing bytes will do.";
	int encoding = GetDatabaseEncoding();

	if (encoding != PG_UTF8 && ((needs & NEEDS_UTF8) || ((needs & NEEDS_CHARACTERS) &&
														 pg_encoding_max_length(encoding) > 1)))
		return gate_refuse(refusal, "Use a database with encoding UTF8.",
						   "the operation is not supported in encoding %s",
						   GetDatabaseEncodingName());
	if (!(needs & (NEEDS_EQUALITY | NEEDS_ORDER)))
		return true;
	if (!OidIsValid(collation))
		return gate_refuse(refusal, hint, "the collation could not be determined");
	if (!get_collation_isdeterministic(collation))
		return gate_refuse(refusal, hint, "collation \"%s\" is not deterministic",
						   get_collation_name(collation));
	if ((needs & NEEDS_ORDER) && !is_byte_order(collation))
		return gate_refuse(refusal, hint, "collation \"%s\" is not byte order",
						   get_collation_name(collation));
	return true;
}

const GateFunction *
gate_function(Oid function, Oid opno, Oid collation, Refusal *refusal)
{

	FmgrInfo info = {0};

	if (function >= FirstNormalObjectId)
		fmgr_info(function, &info);
	for (const GateFunction *row = functions; row < functions + lengthof(functions); row++)
	{
		if (row->own ? row->own == info.fn_addr : row->builtin == function)
			return gate_strings(row->needs, collation, refusal) ? row : NULL;
	}
	if (OidIsValid(opno))
		gate_refuse(refusal, REWRITE_HINT, "operator %s is not supported", format_operator(opno));
	else
		gate_refuse(refusal, REWRITE_HINT, "function %s is not supported",
					format_procedure(function));
	return NULL;
}

const GateAggregate *
gate_aggregate(const Aggref *aggref, Refusal *refusal)
{
	if (aggref->aggdistinct != NIL || aggref->aggorder != NIL)
	{
		gate_refuse(refusal, "Group by the argument in a subquery, and aggregate its rows.",
					"DISTINCT or ORDER BY inside an aggregate is not supported");
		return NULL;
	}
	for (const GateAggregate *row = aggregates; row < aggregates + lengthof(aggregates); row++)
	{
		if (row->builtin == aggref->aggfnoid)
			return gate_strings(row->needs, aggref->inputcollid, refusal) ? row : NULL;
	}
	gate_refuse(refusal,
				"The supported aggregates are count, sum, avg, min, max, bool_and and bool_or.",
				"aggregate %s is not supported", format_procedure(aggref->aggfnoid));
	return NULL;
}

static bool
gate_key(Expr *key, bool default_operator, Oid opno, int needs, Refusal *refusal)
{
	if (!default_operator)
		return gate_refuse(refusal, "Leave out USING.", "operator %s is not the type's default",
						   format_operator(opno));
	return !type_is_collatable(exprType((Node *) key)) ||
		   gate_strings(needs, exprCollation((Node *) key), refusal);
}

bool
gate_group_key(const SortGroupClause *clause, Expr *key, Refusal *refusal)
{
	TypeCacheEntry *type = lookup_type_cache(exprType((Node *) key), TYPECACHE_EQ_OPR);

	return gate_key(key, clause->eqop == type->eq_opr, clause->eqop, NEEDS_EQUALITY, refusal);
}

bool
gate_sort_key(const SortGroupClause *clause, Expr *key, bool *descending, Refusal *refusal)
{
	TypeCacheEntry *type =
		lookup_type_cache(exprType((Node *) key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	*descending = clause->sortop == type->gt_opr;
	return gate_key(key, *descending || clause->sortop == type->lt_opr, clause->sortop, NEEDS_ORDER,
					refusal);
}

static bool
function_may_fail(Oid function, void *context)
{
	for (size_t i = 0; i < lengthof(harmless_functions); i++)
	{
		if (harmless_functions[i] == function)
			return false;
	}
	return !get_func_leakproof(function) || func_volatile(function) == PROVOLATILE_VOLATILE;
}

bool
gate_is_harmless(Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_Var:
		case T_Const:
		case T_RelabelType:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_SQLValueFunction:
			return true;
		case T_ArrayExpr:
			return !((ArrayExpr *) node)->multidims;
		case T_Param:
			/* Any other kind may run a subquery when it is first read. */
			return ((Param *) node)->paramkind == PARAM_EXTERN;
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
			return !check_functions_in_node(node, function_may_fail, NULL);
		default:
			return false;
	}
}
