/*
 * compat.h
 *	  What differs between PostgreSQL 15, 16, 17 and 18.
 *
 * No other file tests the version. A file that uses VARDATA and its kin includes this one.
 */
#ifndef COMMON_COMPAT_H
#define COMMON_COMPAT_H

/* Each version must be checked for which of its WAL records leave rows alone: see wal/follow.c. */
#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "pg_gpu needs PostgreSQL 15, 16, 17 or 18"
#endif

#include "access/heapam.h"
#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

/* The newest versions' names, for the older ones. */
#if PG_VERSION_NUM < 170000
#define Anum_pg_collation_colllocale Anum_pg_collation_colliculocale
#define Anum_pg_database_datlocale Anum_pg_database_daticulocale
#define COLLPROVIDER_BUILTIN 'b'
#define F_PG_COLUMN_TOAST_CHUNK_ID InvalidOid
#endif
#if PG_VERSION_NUM < 180000
#define ATTRIBUTE_GENERATED_VIRTUAL 'v'
#define F_REVERSE_TEXT F_REVERSE
#define pg_noreturn _Noreturn
#endif

/* Is set_join_pathlist_hook called for a join that has a condition that reads no column? */
#define JOIN_HOOK_SEES_GATES (PG_VERSION_NUM >= 170000)

/* Does width_bucket() of floats divide by the width before it multiplies by the count? */
#define BUCKETS_DIVIDE_FIRST (PG_VERSION_NUM >= 160000)

/* The wait event of this name, remembered in *event. Before 17 all are called Extension. */
static inline uint32
named_wait_event(uint32 *event, const char *name)
{
#if PG_VERSION_NUM >= 170000
	if (*event == 0)
		*event = WaitEventExtensionNew(name);
	return *event;
#else
	return PG_WAIT_EXTENSION;
#endif
}

#if PG_VERSION_NUM >= 160000
#define relation_file(rel) ((rel)->rd_locator)
#define created_file(record) ((record)->rlocator)
#define storage_key(file) \
	((TableKey){          \
		.database = (file).dbOid, .tablespace = (file).spcOid, .relfilenumber = (file).relNumber})
#else
#define RelFileLocator RelFileNode
#define relation_file(rel) ((rel)->rd_node)
#define created_file(record) ((record)->rnode)
#define storage_key(file) \
	((TableKey){          \
		.database = (file).dbNode, .tablespace = (file).spcNode, .relfilenumber = (file).relNode})
#endif

/* Did this transaction create the table, or give it new storage? */
static inline bool
relation_storage_is_new(Relation rel)
{
#if PG_VERSION_NUM >= 160000
	SubTransactionId rewritten = rel->rd_firstRelfilelocatorSubid;
#else
	SubTransactionId rewritten = rel->rd_firstRelfilenodeSubid;
#endif

	return rel->rd_createSubid != InvalidSubTransactionId || rewritten != InvalidSubTransactionId;
}

static inline bool
user_owns_relation(Oid relid)
{
#if PG_VERSION_NUM >= 160000
	return object_ownercheck(RelationRelationId, relid, GetUserId());
#else
	return pg_class_ownercheck(relid, GetUserId());
#endif
}

static inline bool
user_owns_schema(Oid schema)
{
#if PG_VERSION_NUM >= 160000
	return object_ownercheck(NamespaceRelationId, schema, GetUserId());
#else
	return pg_namespace_ownercheck(schema, GetUserId());
#endif
}

static inline AclResult
function_execute_check(Oid function)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
#else
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
#endif
}

static inline bool
lock_is_held(const LOCKTAG *tag, LOCKMODE mode, bool or_stronger)
{
#if PG_VERSION_NUM >= 170000
	return LockHeldByMe(tag, mode, or_stronger);
#else
	return or_stronger ? LockOrStrongerHeldByMe(tag, mode) : LockHeldByMe(tag, mode);
#endif
}

/* The conditions that the planner has moved to a window with these calls. */
static inline List *
window_run_conditions(const WindowClause *clause, List *calls)
{
#if PG_VERSION_NUM >= 170000
	List *conditions = NIL;
	ListCell *call;
	ListCell *cell;

	foreach (call, calls)
	{
		foreach (cell, lfirst_node(WindowFunc, call)->runCondition)
		{
			const WindowFuncRunCondition *run = lfirst(cell);
			OpExpr *test = makeNode(OpExpr);

			test->opno = run->opno;
			test->opresulttype = BOOLOID;
			test->inputcollid = run->inputcollid;
			test->args = run->wfunc_left ? list_make2(lfirst(call), run->arg)
										 : list_make2(run->arg, lfirst(call));
			conditions = lappend(conditions, test);
		}
	}
	return conditions;
#else
	return clause->runCondition;
#endif
}

/* May VACUUM remove rows that an open snapshot still sees? */
static inline bool
snapshots_may_expire(void)
{
#if PG_VERSION_NUM >= 170000
	return false;
#else
	return old_snapshot_threshold >= 0;
#endif
}

/* Leaves the page pinned in rs_cbuf, and its visible tuples listed in rs_vistuples. */
static inline void
heap_scan_read_page(TableScanDesc scan, BlockNumber block)
{
#if PG_VERSION_NUM >= 170000
	/* The scan's read stream would go through every block, so it is left idle. */
	HeapScanDesc heap = (HeapScanDesc) scan;

	if (BufferIsValid(heap->rs_cbuf))
		ReleaseBuffer(heap->rs_cbuf);
	heap->rs_cbuf = InvalidBuffer;
	CHECK_FOR_INTERRUPTS();
	heap->rs_cbuf =
		ReadBufferExtended(scan->rs_rd, MAIN_FORKNUM, block, RBM_NORMAL, heap->rs_strategy);
	heap->rs_cblock = block;
	heap_prepare_pagescan(scan);
#else
	heapgetpage(scan, block);
#endif
}

/* A set that outlives transactions. */
static inline WaitEventSet *
create_lasting_wait_set(int n_events)
{
#if PG_VERSION_NUM >= 170000
	return CreateWaitEventSet(NULL, n_events);
#else
	return CreateWaitEventSet(TopMemoryContext, n_events);
#endif
}

/* Does this row of pg_collation, or of pg_database, add rules to its ICU locale? */
static inline bool
has_icu_rules(HeapTuple tuple, bool is_database)
{
#if PG_VERSION_NUM >= 160000
	return !heap_attisnull(
		tuple, is_database ? Anum_pg_database_daticurules : Anum_pg_collation_collicurules, NULL);
#else
	return false;
#endif
}

/* The rest are macros, so that only their callers need the planner's and executor's headers. */

/* Raises the error that running a PlannedStmt would, if the user may not touch its tables. */
#if PG_VERSION_NUM >= 160000
#define require_table_privileges(plan) ExecCheckPermissions((plan)->rtable, (plan)->permInfos, true)
#else
#define require_table_privileges(plan) ExecCheckRTPerms((plan)->rtable, true)
#endif

/* Sets kind to TZ or DTZ with offset, to DYNTZ with tz, or else to UNKNOWN_FIELD. */
#if PG_VERSION_NUM >= 160000
#define decode_zone_abbreviation(lower_case, kind, offset, tz)                            \
	(DecodeTimezoneAbbrev(0, lower_case, kind, offset, tz, &(DateTimeErrorExtra){0}) == 0 \
		 ? 0                                                                              \
		 : (*(kind) = UNKNOWN_FIELD))
#else
#define decode_zone_abbreviation(lower_case, kind, offset, tz) \
	(*(kind) = DecodeTimezoneAbbrev(0, lower_case, offset, tz))
#endif

/* For a path whose costs were replaced. Before 18 the enable_ settings' penalty is in the costs. */
#if PG_VERSION_NUM >= 180000
#define path_forget_disabled(path) ((path)->disabled_nodes = 0)
#else
#define path_forget_disabled(path) ((void) 0)
#endif

/* The relids of the relation that joins all of a query's. From 16 on, outer joins have one too. */
#if PG_VERSION_NUM >= 160000
#define all_relids_of(root) ((root)->all_query_rels)
#else
#define all_relids_of(root) ((root)->all_baserels)
#endif

/* Has a query read its one entry, a copy of another's, with that one's role. */
#if PG_VERSION_NUM >= 160000
#define read_as_role(query, rte, role) \
	((rte)->perminfoindex = 0,         \
	 addRTEPermissionInfo(&(query)->rteperminfos, rte)->checkAsUser = (role))
#else
#define read_as_role(query, rte, role) ((rte)->checkAsUser = (role))
#endif

/* Once such a query is planned: it asks for no privileges. */
#if PG_VERSION_NUM >= 160000
#define ask_no_privileges(query, rte) ((query)->rteperminfos = NIL, (rte)->perminfoindex = 0)
#else
#define ask_no_privileges(query, rte) ((rte)->requiredPerms = 0)
#endif

/* The PlannerInfo of a query that refers to no other; and noting its path among the subplans'. */
#if PG_VERSION_NUM >= 170000
#define plan_lone_query(glob, query) subquery_planner(glob, query, NULL, false, 0, NULL)
#define note_subplan_path(glob, path) ((glob)->subpaths = lappend((glob)->subpaths, path))
#else
#define plan_lone_query(glob, query) subquery_planner(glob, query, NULL, false, 0)
#define note_subplan_path(glob, path) ((void) 0)
#endif

/* The PartitionPruneInfo for an Append of these paths, or NULL if it would prune nothing. */
#if PG_VERSION_NUM >= 180000
#define plan_partition_pruning(root, rel, paths, conditions)           \
	(make_partition_pruneinfo(root, rel, paths, conditions) < 0 ? NULL \
																: llast((root)->partPruneInfos))
#else
#define plan_partition_pruning make_partition_pruneinfo
#endif

#endif /* COMMON_COMPAT_H */
