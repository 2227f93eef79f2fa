/*
 * pb_host.c
 *	  The server's memory, errors and interrupts, for the protobuf schema code.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "protobuf/schema/pb_host.h"

void *
pb_allocate(size_t size)
{
	return palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

void
pb_release(void *memory)
{
	pfree(memory);
}

char *
pb_format(const char *format, ...)
{
	StringInfoData out = {.data = palloc(64), .maxlen = 64};

	for (;;)
	{
		va_list arguments;

		va_start(arguments, format);
		int needed = appendStringInfoVA(&out, format, arguments);

		va_end(arguments);
		if (needed == 0)
			return out.data;
		enlargeStringInfo(&out, needed);
	}
}

void
pb_refuse(const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid protobuf descriptor set"),
			errdetail("%s", pg_any_to_server(detail, (int) strlen(detail), PG_UTF8)),
			hint != NULL ? errhint("%s", hint) : 0);
}

void
pb_poll(void)
{
	CHECK_FOR_INTERRUPTS();
}
