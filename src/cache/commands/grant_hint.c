/*
 * grant_hint.c
 *	  Names the missing GRANT to a user who may not call one of the cache's commands.
 *
 * The executor refuses such a call before the function runs, and gives no hint. So the functions
 * have a support function, which makes the same check earlier, when the call is planned.
 */
#include "postgres.h"

#include "nodes/supportnodes.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"

PG_FUNCTION_INFO_V1(gpu_command_support);

Datum
gpu_command_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	/* With no query, the expression is only being stored or examined. */
	if (!IsA(request, SupportRequestSimplify) || ((SupportRequestSimplify *) request)->root == NULL)
		PG_RETURN_POINTER(NULL);

	Oid function = ((SupportRequestSimplify *) request)->fcall->funcid;
	const char *name = get_func_name(function);

	if (function_execute_check(function) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for function %s", name),
				errdetail("The cache's memory is shared by all databases."),
				errhint("Have a superuser run: GRANT EXECUTE ON FUNCTION gpu.%s TO %s;", name,
						quote_identifier(GetUserNameFromId(GetUserId(), false))));
	PG_RETURN_POINTER(NULL);
}
