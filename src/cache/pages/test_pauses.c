/*
 * test_pauses.c
 *	  Places at which a test can hold a load or a query.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "cache/pages/test_pauses.h"
#include "common/settings.h"

void
pause_at(Oid relid, PausePlace place)
{
	Datum table = Int32GetDatum((int32) relid);

	if (likely(!gpu_debug_pauses))
		return;
	DirectFunctionCall2(pg_advisory_lock_shared_int4, table, Int32GetDatum(place));
	DirectFunctionCall2(pg_advisory_unlock_shared_int4, table, Int32GetDatum(place));
}
