/*
 * pb_support.c
 *	  What the planner does with each call of a protobuf function.
 *
 * It checks the constant arguments, so that a call that no message could satisfy fails even when
 * there are no rows. It also makes calls look alike, however they were written.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "nodes/supportnodes.h"

#include "protobuf/sql/pb_framings.h"
#include "protobuf/sql/protobuf.h"

PG_FUNCTION_INFO_V1(gpu_pb_support);

bool
pb_constant_argument(List *args, int position, Datum *value)
{
	const Const *constant = position < list_length(args) ? list_nth(args, position) : NULL;

	if (constant == NULL || !IsA(constant, Const) || constant->constisnull)
		return false;
	*value = constant->constvalue;
	return true;
}

static void
check_call(const FuncExpr *call)
{
	FmgrInfo function;
	Datum on_error;

	fmgr_info(call->funcid, &function);
	pb_check_getter_call(function.fn_addr, call->args);
	pb_check_message_call(function.fn_addr, call->args);
	pb_check_framing_call(function.fn_addr, call->args);

	/* on_error is the third argument, or else the second. gpu.pb_is_valid has a path there. */
	int position = Min(list_length(call->args) - 1, 2);

	if (pb_constant_argument(call->args, position, &on_error) &&
		list_nth_node(Const, call->args, position)->consttype == TEXTOID)
		(void) pb_null_on_error(DatumGetTextPP(on_error));
}

/*
 * A call has an input collation only if it spells out a text argument, such as on_error. None of
 * the functions uses it, and it would keep the call from matching an index that omits the argument.
 */
Datum
gpu_pb_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);

	FuncExpr *call = makeNode(FuncExpr);

	*call = *((SupportRequestSimplify *) request)->fcall;
	check_call(call);
	call->inputcollid = InvalidOid;
	PG_RETURN_POINTER(call);
}
