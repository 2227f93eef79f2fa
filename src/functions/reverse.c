/*
 * reverse.c
 *	  gpu.reverse, called on one value in the backend.
 *
 * It is apart from strings.c because both PostgreSQL and core/ declare a text_concat().
 */
#include "postgres.h"

#include "utils/builtins.h"

PG_FUNCTION_INFO_V1(gpu_reverse);

Datum
gpu_reverse(PG_FUNCTION_ARGS)
{
	return DirectFunctionCall1(text_reverse, PG_GETARG_DATUM(0));
}
