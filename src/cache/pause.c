/*
 * pause.c
 *	  Places at which a test can hold a load or a query.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/rel.h"

#include "cache/pause.h"
#include "settings.h"

void
pause_at(Relation rel, PausePlace place)
{
	Datum table = Int32GetDatum((int32) RelationGetRelid(rel));

	if (likely(!gpu_debug_pauses))
		return;
	DirectFunctionCall2(pg_advisory_lock_shared_int4, table, Int32GetDatum(place));
	DirectFunctionCall2(pg_advisory_unlock_shared_int4, table, Int32GetDatum(place));
}
