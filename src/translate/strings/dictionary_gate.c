/*
 * dictionary_gate.c
 *	  Which expressions may be evaluated for each entry of a dictionary.
 *
 * A dictionary holds strings that the query must not see: dead, uncommitted, filtered out or
 * hidden. So a function is listed only if it is built in, depends on nothing but its arguments,
 * sends no notice, and holds no resource when it raises an error.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "translate/translate.h"

/* clang-format off */
static const Oid listed_functions[] = {
	F_LOWER_TEXT, F_UPPER_TEXT, F_INITCAP, F_NORMALIZE, F_IS_NORMALIZED, F_TRANSLATE, F_REPLACE,

	F_TEXTEQ, F_TEXTNE, F_TEXT_LT, F_TEXT_LE, F_TEXT_GT, F_TEXT_GE, F_STARTS_WITH,
	F_TEXTEQNAME, F_TEXTNENAME, F_NAMEEQTEXT, F_NAMENETEXT,
	F_BPCHAREQ, F_BPCHARNE, F_BPCHARLT, F_BPCHARLE, F_BPCHARGT, F_BPCHARGE,
	F_TEXT_PATTERN_LT, F_TEXT_PATTERN_LE, F_TEXT_PATTERN_GT, F_TEXT_PATTERN_GE,

	F_TEXTLIKE, F_TEXTNLIKE, F_TEXTICLIKE, F_TEXTICNLIKE, F_LIKE_ESCAPE_TEXT_TEXT,
	F_BPCHARLIKE, F_BPCHARNLIKE, F_BPCHARICLIKE, F_BPCHARICNLIKE,

	F_TEXTREGEXEQ, F_TEXTREGEXNE, F_TEXTICREGEXEQ, F_TEXTICREGEXNE,
	F_BPCHARREGEXEQ, F_BPCHARREGEXNE, F_BPCHARICREGEXEQ, F_BPCHARICREGEXNE,
	F_SIMILAR_TO_ESCAPE_TEXT, F_SIMILAR_TO_ESCAPE_TEXT_TEXT, F_SUBSTRING_TEXT_TEXT,
	F_REGEXP_LIKE_TEXT_TEXT, F_REGEXP_LIKE_TEXT_TEXT_TEXT,
	F_REGEXP_MATCH_TEXT_TEXT, F_REGEXP_MATCH_TEXT_TEXT_TEXT,
	F_REGEXP_REPLACE_TEXT_TEXT_TEXT, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT,
	F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4,
	F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4_TEXT,
	F_REGEXP_COUNT_TEXT_TEXT, F_REGEXP_COUNT_TEXT_TEXT_INT4, F_REGEXP_COUNT_TEXT_TEXT_INT4_TEXT,
	F_REGEXP_INSTR_TEXT_TEXT, F_REGEXP_INSTR_TEXT_TEXT_INT4, F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4,
	F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4, F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4_TEXT,
	F_REGEXP_INSTR_TEXT_TEXT_INT4_INT4_INT4_TEXT_INT4,
	F_REGEXP_SUBSTR_TEXT_TEXT, F_REGEXP_SUBSTR_TEXT_TEXT_INT4, F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4,
	F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT, F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT_INT4,
	F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT, F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT_TEXT,

	F_BTRIM_TEXT, F_BTRIM_TEXT_TEXT, F_LTRIM_TEXT, F_LTRIM_TEXT_TEXT, F_RTRIM_TEXT,
	F_RTRIM_TEXT_TEXT, F_LPAD_TEXT_INT4, F_LPAD_TEXT_INT4_TEXT, F_RPAD_TEXT_INT4,
	F_RPAD_TEXT_INT4_TEXT, F_LEFT, F_RIGHT, F_SUBSTR_TEXT_INT4, F_SUBSTR_TEXT_INT4_INT4,
	F_SUBSTRING_TEXT_INT4, F_SUBSTRING_TEXT_INT4_INT4, F_OVERLAY_TEXT_TEXT_INT4,
	F_OVERLAY_TEXT_TEXT_INT4_INT4, F_SPLIT_PART, F_TEXTCAT, F_REPEAT, F_REVERSE_TEXT,
	F_STRPOS, F_POSITION_TEXT_TEXT, F_ASCII, F_CHR, F_QUOTE_LITERAL_TEXT, F_QUOTE_NULLABLE_TEXT,
	F_LENGTH_TEXT, F_CHAR_LENGTH_TEXT, F_CHARACTER_LENGTH_TEXT, F_OCTET_LENGTH_TEXT,
	F_LENGTH_BPCHAR, F_CHAR_LENGTH_BPCHAR, F_CHARACTER_LENGTH_BPCHAR, F_OCTET_LENGTH_BPCHAR,
	F_STRING_TO_ARRAY_TEXT_TEXT, F_STRING_TO_ARRAY_TEXT_TEXT_TEXT, F_CARDINALITY, F_ARRAY_LENGTH,

	F_MD5_TEXT, F_MD5_BYTEA, F_SHA224, F_SHA256, F_SHA384, F_SHA512, F_HASHTEXT, F_ENCODE, F_DECODE,
	F_BYTEACAT, F_LENGTH_BYTEA, F_OCTET_LENGTH_BYTEA, F_GET_BYTE, F_POSITION_BYTEA_BYTEA,
	F_SUBSTR_BYTEA_INT4, F_SUBSTR_BYTEA_INT4_INT4, F_SUBSTRING_BYTEA_INT4,
	F_SUBSTRING_BYTEA_INT4_INT4,

	/* Casts, and the input and output functions that no setting changes. */
	F_TEXT_BPCHAR, F_TEXT_BOOL, F_BPCHAR_BPCHAR_INT4_BOOL, F_VARCHAR_VARCHAR_INT4_BOOL,
	F_NUMERIC_NUMERIC_INT4,
	F_TEXTIN, F_VARCHARIN, F_BPCHARIN, F_BOOLIN, F_INT2IN, F_INT4IN, F_INT8IN, F_FLOAT4IN,
	F_FLOAT8IN, F_NUMERIC_IN, F_UUID_IN,
	F_TEXTOUT, F_VARCHAROUT, F_BPCHAROUT, F_INT2OUT, F_INT4OUT, F_INT8OUT, F_NUMERIC_OUT, F_UUID_OUT,
};
/* clang-format on */

/* The engine's own immutable operators count too, so that they may nest in the others. */
static bool
is_listed(Oid function)
{
	for (size_t i = 0; i < lengthof(listed_functions); i++)
	{
		if (listed_functions[i] == function)
			return true;
	}
	return function < FirstGenbkiObjectId && func_volatile(function) == PROVOLATILE_IMMUTABLE &&
		   supported_function(function) != NULL;
}

typedef struct Walk
{
	EntrySurvey *survey;
	bool conditional; /* what is here is evaluated for some strings only */
	bool in_case;	  /* a CaseTestExpr has its value from within the expression */
} Walk;

static bool
refuse_function(Oid function, void *survey)
{
	if (!is_listed(function))
		return true;
	((EntrySurvey *) survey)->leakproof &= get_func_leakproof(function);
	return false;
}

/*
 * Stops at a second column, or at one that is no string. An array's elements may be a user's type.
 */
static bool
refuse_columns(Node *node, EntrySurvey *survey)
{
	ValueType type;

	if (node == NULL)
		return false;
	if (!IsA(node, Var))
		return expression_tree_walker(node, refuse_columns, survey);

	Var *var = (Var *) node;

	if (!is_table_column(var))
		return true;
	if (survey->column != NULL)
		return survey->column->varno != var->varno || survey->column->varattno != var->varattno;
	survey->column = var;
	return var->varattno <= 0 || !cache_value_type(var->vartype, &type) || type != VALUE_STRING ||
		   type_is_list(var->vartype);
}

static bool refuse_node(Node *node, const Walk *outer);

static bool
refuse_case(CaseExpr *expr, Walk walk)
{
	ListCell *cell;

	if (refuse_node((Node *) expr->arg, &walk))
		return true;
	walk.in_case |= expr->arg != NULL;
	walk.conditional = true;
	foreach (cell, expr->args)
	{
		CaseWhen *when = lfirst(cell);

		if (refuse_node((Node *) when->expr, &walk) || refuse_node((Node *) when->result, &walk))
			return true;
	}
	return refuse_node((Node *) expr->defresult, &walk);
}

static bool
refuse_node(Node *node, const Walk *outer)
{
	Walk walk = *outer;

	if (node == NULL)
		return false;
	check_stack_depth();

	/* Constants are evaluated beforehand, so one that can fail must be sure to be reached. */
	if (!IsA(node, List) && is_scan_constant((Expr *) node))
		return walk.conditional && has_constant_that_may_fail(node, NULL);

	switch (nodeTag(node))
	{
		case T_CaseTestExpr:
			return !walk.in_case;
		case T_CaseExpr:
			return refuse_case((CaseExpr *) node, walk);
		case T_SubscriptingRef:
			if (((SubscriptingRef *) node)->refcontainertype != TEXTARRAYOID ||
				((SubscriptingRef *) node)->refassgnexpr != NULL)
				return true;
			walk.survey->leakproof = false;
			walk.conditional = true;
			break;
		case T_BoolExpr:
		case T_CoalesceExpr:
			walk.conditional = true;
			break;
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
		case T_CoerceViaIO:
			if (check_functions_in_node(node, refuse_function, walk.survey))
				return true;
			break;
		case T_Var:
		case T_List:
		case T_RelabelType:
		case T_NullTest:
		case T_BooleanTest:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, refuse_node, &walk);
}

bool
entry_gate(Expr *expr, EntrySurvey *survey)
{
	Walk walk = {.survey = survey};
	ValueType unused;

	*survey = (EntrySurvey){.leakproof = true};
	return !refuse_columns((Node *) expr, survey) && survey->column != NULL &&
		   !refuse_node((Node *) expr, &walk) && cache_value_type(exprType((Node *) expr), &unused);
}
