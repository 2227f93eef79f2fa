/*
 * compat.h
 *	  What differs between the versions of PostgreSQL.
 */
#ifndef COMPAT_H
#define COMPAT_H

#include "access/heapam.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

/*
 * The cache relies on VACUUM alone setting visibility-map bits in committed storage. Check that
 * before admitting a newer version.
 */
#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 160000
#error "pg_gpu needs PostgreSQL 15"
#endif

static inline Oid
relation_tablespace(Relation rel)
{
	return rel->rd_node.spcNode;
}

static inline Oid
relation_filenumber(Relation rel)
{
	return rel->rd_node.relNode;
}

/* Did this transaction create the table, or give it new storage? */
static inline bool
relation_storage_is_new(Relation rel)
{
	return rel->rd_createSubid != InvalidSubTransactionId ||
		   rel->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
}

static inline bool
user_owns_relation(Oid relid)
{
	return pg_class_ownercheck(relid, GetUserId());
}

static inline AclResult
function_execute_check(Oid function)
{
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
}

/* May VACUUM remove rows that an open snapshot still sees? */
static inline bool
snapshots_may_expire(void)
{
	return old_snapshot_threshold >= 0;
}

/* Leaves the page pinned in rs_cbuf, and its visible tuples listed in rs_vistuples. */
static inline void
heap_scan_read_page(TableScanDesc scan, BlockNumber block)
{
	heapgetpage(scan, block);
}

/* A set that outlives transactions. */
static inline WaitEventSet *
create_lasting_wait_set(int n_events)
{
	return CreateWaitEventSet(TopMemoryContext, n_events);
}

#endif /* COMPAT_H */
