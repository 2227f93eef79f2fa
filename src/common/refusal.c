/*
 * refusal.c
 *	  Why something is left to PostgreSQL.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "common/refusal.h"

void (*refusal_observer)(const Refusal *refusal, const Node *expr);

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
