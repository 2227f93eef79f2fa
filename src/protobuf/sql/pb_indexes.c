/*
 * pb_indexes.c
 *	  Finding the indexes that a newer protobuf schema leaves behind.
 *
 * An index keeps the path that it was made with, and stays right. But a query that writes the same
 * names now gets another path, which the planner does not match with the index.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "protobuf/path/pbpath.h"
#include "protobuf/schema/pb_schema.h"
#include "protobuf/sql/pb_indexes.h"

typedef struct IndexPath
{
	Oid index;
	Oid owner;
	PbBytes stored;
	PbBytes before; /* what its names meant before the change */
} IndexPath;

typedef struct Search
{
	Oid index;
	List *found;
} Search;

/* What a path's names now mean to the index's owner; no bytes if they mean nothing. */
static PbBytes
read_anew(const IndexPath *path)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	PbBytes *result = palloc0(sizeof(PbBytes));
	Oid user;
	int security;

	GetUserIdAndSecContext(&user, &security);
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		/* A rollback restores the user too. */
		SetUserIdAndSecContext(path->owner, security | SECURITY_LOCAL_USERID_CHANGE);
		*result = pbpath_from_cstring(pbpath_label(path->stored));
		SetUserIdAndSecContext(user, security);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);

		ErrorData *error = CopyErrorData();
		int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		if (category != ERRCODE_DATA_EXCEPTION &&
			category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
			category != ERRCODE_PROGRAM_LIMIT_EXCEEDED && category != ERRCODE_FEATURE_NOT_SUPPORTED)
		{
			CurrentResourceOwner = owner;
			ReThrowError(error);
		}
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return *result;
}

static bool
find_paths(Node *node, void *context)
{
	Search *search = context;

	if (node == NULL)
		return false;

	PbBytes stored = pbpath_named_constant(node);

	if (stored.bytes != NULL)
	{
		HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(search->index));

		/* It may have been dropped since the scan began. */
		if (!HeapTupleIsValid(tuple))
			return true;

		IndexPath *path = palloc(sizeof(IndexPath));

		*path = (IndexPath){search->index, ((Form_pg_class) GETSTRUCT(tuple))->relowner,
							.stored = stored};
		ReleaseSysCache(tuple);
		search->found = lappend(search->found, path);
	}
	return expression_tree_walker(node, find_paths, context);
}

static int
compare_indexes(const ListCell *a, const ListCell *b)
{
	Oid left = ((IndexPath *) lfirst(a))->index;
	Oid right = ((IndexPath *) lfirst(b))->index;

	return (left > right) - (left < right);
}

List *
pb_read_index_paths(void)
{
	static const AttrNumber columns[] = {Anum_pg_index_indexprs, Anum_pg_index_indpred};
	Search search = {0};
	Relation indexes = table_open(IndexRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(indexes, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;
	ListCell *cell;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		search.index = ((Form_pg_index) GETSTRUCT(tuple))->indexrelid;
		for (size_t i = 0; i < lengthof(columns); i++)
		{
			bool is_null;
			Datum tree = heap_getattr(tuple, columns[i], RelationGetDescr(indexes), &is_null);

			/* A partition's index is reported as its parent. */
			if (!is_null && !get_rel_relispartition(search.index))
				(void) find_paths(stringToNode(TextDatumGetCString(tree)), &search);
		}
	}
	systable_endscan(scan);
	table_close(indexes, AccessShareLock);

	list_sort(search.found, compare_indexes);
	foreach (cell, search.found)
	{
		IndexPath *path = lfirst(cell);

		path->before = read_anew(path);
	}
	return search.found;
}

void
pb_warn_of_changed_paths(List *index_paths)
{
	Oid reported = InvalidOid;
	ListCell *cell;

	foreach (cell, index_paths)
	{
		const IndexPath *path = lfirst(cell);
		PbBytes now = read_anew(path);

		if (path->index == reported || pb_same_bytes(now, path->stored) ||
			pb_same_bytes(now, path->before))
			continue;
		reported = path->index;
		ereport(
			WARNING,
			errmsg("protobuf path \"%s\" of index %s %s", pbpath_label(path->stored),
				   DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(reported))),
				   now.bytes != NULL ? "now reads differently" : "is no longer in its schema"),
			errdetail(
				"The index stays valid and keeps the old meaning, so queries that write the path anew do not use it."),
			errhint("Drop the index, and create it again if it is needed."));
	}
}
