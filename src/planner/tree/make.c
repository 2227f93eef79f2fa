/*
 * make.c
 *	  Expressions that the planner writes, in order to say one operation in terms of others.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "planner/tree/make.h"

Expr *
make_bigint(int64 value)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false,
							  FLOAT8PASSBYVAL);
}

Expr *
make_double(double value)
{
	return (Expr *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(double), Float8GetDatum(value),
							  false, FLOAT8PASSBYVAL);
}

Expr *
make_null_like(const void *expr)
{
	return (Expr *) makeNullConst(exprType(expr), exprTypmod(expr), exprCollation(expr));
}

Expr *
make_call(Oid function, void *first, void *second)
{
	return (Expr *) makeFuncExpr(function, get_func_rettype(function),
								 second != NULL ? list_make2(first, second) : list_make1(first),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

Expr *
make_case(Expr *condition, Expr *then, Expr *otherwise)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = condition;
	when->result = then;
	choice->casetype = exprType((Node *) then);
	choice->casecollid = exprCollation((Node *) then);
	choice->args = list_make1(when);
	choice->defresult = otherwise;
	choice->location = when->location = -1;
	return (Expr *) choice;
}

Expr *
make_both(Expr *first, Expr *second)
{
	return (Expr *) make_and_qual((Node *) first, (Node *) second);
}

Aggref *
make_aggref(Oid function, Oid type, List *arguments, Expr *filter)
{
	Aggref *aggref = makeNode(Aggref);
	ListCell *cell;

	aggref->aggfnoid = function;
	aggref->aggtype = type;
	if (type_is_collatable(type))
		aggref->aggcollid = aggref->inputcollid = C_COLLATION_OID;
	foreach (cell, arguments)
	{
		aggref->aggargtypes = lappend_oid(aggref->aggargtypes, exprType(lfirst(cell)));
		aggref->args =
			lappend(aggref->args,
					makeTargetEntry(lfirst(cell), (AttrNumber) (foreach_current_index(cell) + 1),
									NULL, false));
	}
	aggref->aggfilter = filter;
	aggref->aggstar = function == F_COUNT_;
	aggref->aggkind = AGGKIND_NORMAL;
	aggref->aggno = aggref->aggtransno = aggref->location = -1;
	return aggref;
}

Expr *
make_array(Oid type, List *elements)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->array_typeid = type;
	array->array_collid = exprCollation(linitial(elements));
	array->element_typeid = get_element_type(type);
	array->elements = elements;
	array->location = -1;
	return (Expr *) array;
}
