/*
 * test_pauses.h
 *	  Places at which a test can hold a load or a query.
 *
 * With pg_gpu.debug_pauses on, a process that reaches one waits while another session holds
 * pg_advisory_lock(table's OID, place).
 */
#ifndef CACHE_PAGES_TEST_PAUSES_H
#define CACHE_PAGES_TEST_PAUSES_H

typedef enum PausePlace
{
	PAUSE_LOAD_STAMPED = 1, /* the position in the WAL has been read */
	PAUSE_LOAD_CHECKED,		/* the pages to keep have been chosen */
	PAUSE_LOAD_COPIED,		/* one of the others has been copied, but not decoded */
	PAUSE_LOAD_READ,		/* all have been sent */
	PAUSE_QUERY_CHECKED,	/* the pages to serve have been chosen */
	PAUSE_QUERY_FOLLOWED	/* before that: the WAL has been read, but no version pinned */
} PausePlace;

extern void pause_at(Oid relid, PausePlace place);

#endif /* CACHE_PAGES_TEST_PAUSES_H */
