/*
 * pb_support.c
 *	  Making calls of a protobuf function look alike to the planner, however they were written.
 */
#include "postgres.h"

#include "fmgr.h"
#include "nodes/supportnodes.h"

PG_FUNCTION_INFO_V1(gpu_pb_support);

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
	call->inputcollid = InvalidOid;
	PG_RETURN_POINTER(call);
}
