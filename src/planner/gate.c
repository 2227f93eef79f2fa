/*
 * gate.c
 *	  Which functions, aggregates, types and collations the engine may be given.
 */
#include "postgres.h"

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "planner/arrays.h"
#include "planner/gate.h"

/* clang-format off */
/* Common functions that fail on no value, though they are not marked LEAKPROOF. */
static const Oid harmless_functions[] = {
	F_LOWER_TEXT, F_UPPER_TEXT, F_LENGTH_TEXT, F_OCTET_LENGTH_TEXT, F_OCTET_LENGTH_BYTEA,
	F_LENGTH_BYTEA, F_MD5_TEXT, F_MD5_BYTEA, F_TEXTCAT, F_LEFT, F_RIGHT, F_REVERSE_TEXT, F_NOW,
	F_NUMERIC_INT2, F_NUMERIC_INT4, F_NUMERIC_INT8, F_ROUND_NUMERIC_INT4, F_ROUND_NUMERIC,
	F_ABS_NUMERIC, F_NUMERIC_UMINUS, F_TEXT_BPCHAR, F_LENGTH_BPCHAR,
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
	*value_type = VALUE_STRING; /* for the results of gpu.sort_key: see key_words.c */
	return type == INT8ARRAYOID || cache_value_type(type, value_type) ||
		   gate_refuse(refusal, "Cast to a supported type, if that keeps the meaning.",
					   "type %s is not supported", format_type_be(type));
}

/*
 * The C library's locale with this collation's order, else NULL. Every collation of the builtin
 * provider compares bytes. It reads the catalogs because pg_locale.h needs ICU's headers, which
 * PostgreSQL's own packages do not bring.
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
	else if (provider == COLLPROVIDER_BUILTIN)
		locale = "C";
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
	const GateFunction *row = supported_function(function);

	if (row != NULL)
		return gate_strings(row->needs, collation, refusal) ? row : NULL;
	if (OidIsValid(opno))
		gate_refuse(refusal, REWRITE_HINT, "operator %s is not supported", format_operator(opno));
	else
		gate_refuse(refusal, REWRITE_HINT, "function %s is not supported",
					format_procedure(function));
	return NULL;
}

static bool
gate_distinct(const Aggref *aggref, const GateAggregate *row, Refusal *refusal)
{
	Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;
	ValueType type = VALUE_STRING;

	if (row->kind == AGGREGATE_MIN || row->kind == AGGREGATE_MAX)
		return true;
	if (!is_list(argument) && !gate_type(exprType((Node *) argument), &type, refusal))
		return false;
	if (row->kind == AGGREGATE_COUNT ||
		(type == VALUE_INT && row->finish != FINISH_NUMERIC_VARIANCE))
		return gate_group_key(linitial(aggref->aggdistinct), argument, refusal);
	return gate_refuse(refusal, "Select the distinct values in a subquery, and aggregate its rows.",
					   "DISTINCT is not supported in aggregate %s",
					   format_procedure(aggref->aggfnoid));
}

const GateAggregate *
gate_aggregate(const Aggref *aggref, Refusal *refusal)
{
	const GateAggregate *row = supported_aggregate(aggref->aggfnoid);

	if (row == NULL)
		gate_refuse(refusal,
					"The supported aggregates are count, sum, avg, min, max, bool_and, bool_or, "
					"and the variances and standard deviations.",
					"aggregate %s is not supported", format_procedure(aggref->aggfnoid));
	else if (aggref->aggorder != NIL)
		gate_refuse(refusal, "Leave it out.", "ORDER BY inside an aggregate is not supported");
	else if (gate_strings(row->needs, aggref->inputcollid, refusal) &&
			 (aggref->aggdistinct == NIL || gate_distinct(aggref, row, refusal)))
		return row;
	return NULL;
}

static bool
gate_key(Expr *key, bool default_operator, Oid opno, int needs, Refusal *refusal)
{
	if (!default_operator)
		return gate_refuse(refusal, "Leave out USING.", "operator %s is not the type's default",
						   format_operator(opno));
	if (exprType((Node *) key) == FLOAT8ARRAYOID)
		return gate_refuse(refusal, "Unnest the array.", "arrays of floats cannot be compared");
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
	return gate_key(key, *descending || clause->sortop == type->lt_opr, clause->sortop,
					NEEDS_EQUALITY, refusal);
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

static bool
is_string_operand(Node *node, void *context)
{
	if (node == NULL || IsA(node, List))
		return expression_tree_walker(node, is_string_operand, context);
	return type_is_collatable(exprType(node));
}

/* Even a leakproof comparison fails on strings whose collations conflict. */
static bool
lacks_collation(Node *call)
{
	return !OidIsValid(exprInputCollation(call)) &&
		   expression_tree_walker(call, is_string_operand, NULL);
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
			return !check_functions_in_node(node, function_may_fail, NULL) &&
				   !lacks_collation(node);
		default:
			return false;
	}
}
