/*
 * pb_restore.c
 *	  Registers the protobuf files that a dump lists.
 *
 * Anyone may insert into gpu.pb_files, so a row gets no more than gpu.pb_register would give: the
 * user must have its owner's privileges, its names come from its descriptor, it counts as later
 * than other roles' files, and its owner's files must still link. A row that fails is never an
 * error, which would undo all of a restore in one transaction.
 *
 * A dump may list a file before its imports. So a COPY's rows are linked together at its end, and
 * an INSERT's row that does not link waits, in this session's memory, for later ones.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/memutils.h"

#include "common/access.h"
#include "protobuf/catalog/pb_claims.h"
#include "protobuf/sql/pb_indexes.h"
#include "protobuf/sql/pb_restore.h"

/* A row's moments are cut to these, so that no forged one can make later ones overflow. */
#define MAX_USER_MOMENT (INT64CONST(1) << 24)
#define MAX_SUPERUSER_MOMENT (INT64CONST(1) << 56)

/* Rows that are not stored yet. They have passed the checks for this user alone. */
static struct
{
	MemoryContext context;
	Oid user;
	List *rows;
} waiting;

static void
forget_waiting(void)
{
	waiting.rows = NIL;
	MemoryContextReset(waiting.context);
}

static void
on_transaction(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_ABORT)
		forget_waiting();
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId subtransaction, SubTransactionId parent,
				  void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		forget_waiting();
}

static void
prepare_waiting(void)
{
	if (waiting.context == NULL)
	{
		waiting.context = AllocSetContextCreate(TopMemoryContext, "protobuf files to restore",
												ALLOCSET_DEFAULT_SIZES);
		RegisterXactCallback(on_transaction, NULL);
		RegisterSubXactCallback(on_subtransaction, NULL);
	}
	if (waiting.rows == NIL || waiting.user != GetUserId())
		forget_waiting();
	waiting.user = GetUserId();
}

/*
 * Reads the rows' files and, unless pool is NULL, links them. Returns NULL, or what is wrong with
 * them. This takes nothing but memory, so catching its error needs no subtransaction.
 */
static const char *
read_files(List *rows, PbVector *files, PbPool **pool)
{
	MemoryContext caller = CurrentMemoryContext;
	const char *volatile fault = NULL;

	PG_TRY();
	{
		for (int i = 0; i < list_length(rows); i++)
			pb_append(files, pb_read_file(((PbRow *) list_nth(rows, i))->descriptor));
		if (pool != NULL)
			*pool = pb_link(*files);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION)
			PG_RE_THROW();

		const ErrorData *error = CopyErrorData();

		FlushErrorState();
		fault = error->detail != NULL ? error->detail : error->message;
	}
	PG_END_TRY();
	return fault;
}

/* NULL if the row may wait to be linked. */
static const char *
find_obstacle(PbRow *row)
{
	const Oid arguments[] = {BYTEAOID};
	PbVector files = {0};

	if (!user_may_execute("pb_register", arguments, lengthof(arguments)))
		return "The current user may not execute gpu.pb_register.";
	if (!has_privs_of_role(GetUserId(), row->owner))
		return psprintf("It belongs to role \"%s\".", pb_owner_name(row->owner));
	if (row->descriptor.length > (uint32) PB_MAX_SET_MEGABYTES << 20)
		return psprintf("It is larger than %d MB.", PB_MAX_SET_MEGABYTES);

	const char *fault = read_files(list_make1(row), &files, NULL);

	if (fault == NULL && strcmp(((PbFile *) files.items[0])->name, row->file) != 0)
		return "Its descriptor is of another file.";
	return fault;
}

static void
report_passed_over(const PbRow *row, const char *obstacle)
{
	ereport(NOTICE, errmsg("protobuf file \"%s\" will not be registered", pb_from_utf8(row->file)),
			errdetail("%s", obstacle));
}

static PbRow *
find_row(List *rows, Oid owner, const char *file)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, rows)
	{
		PbRow *row = lfirst(cell);

		if (row->owner == owner && strcmp(row->file, file) == 0)
			return row;
	}
	return NULL;
}

static List *
rows_of(List *rows, Oid owner)
{
	List *found = NIL;
	ListCell *cell;

	foreach (cell, rows)
		if (((PbRow *) lfirst(cell))->owner == owner)
			found = lappend(found, lfirst(cell));
	return found;
}

/*
 * The moment that restored rows come after. An INSERT cannot tell the rows that its own dump has
 * just stored, so it comes after only those that the user could not have stored.
 */
static int64
latest_moment(bool in_copy)
{
	List *rows = pb_catalog_read(InvalidOid);

	for (int i = list_length(rows) - 1; i >= 0; i--)
	{
		const PbRow *row = list_nth(rows, i);

		if (in_copy || !has_privs_of_role(GetUserId(), row->owner))
			return row->changed;
	}
	return 0;
}

static int64
moment_after(int64 latest, int64 dumped)
{
	int64 limit = superuser() ? MAX_SUPERUSER_MOMENT : MAX_USER_MOMENT;

	return latest + Max(1, Min(dumped, limit));
}

/* A copy of a dumped row, as it is to be stored in place of "old", which may be NULL. */
static PbRow *
place_row(const PbRow *dumped, const PbRow *old, int64 latest)
{
	PbRow *row = palloc(sizeof(PbRow));
	ListCell *cell;

	*row = old != NULL ? *old : *dumped;
	row->descriptor = dumped->descriptor;
	row->changed = Max(moment_after(latest, dumped->changed), old != NULL ? old->changed : 0);
	if (old == NULL)
		row->created = Min(moment_after(latest, dumped->created), row->changed);
	row->claims = NIL;
	foreach (cell, dumped->claims)
	{
		PbClaim *claim = palloc(sizeof(PbClaim));

		*claim = *(PbClaim *) lfirst(cell);
		claim->since = Min(moment_after(latest, claim->since), row->changed);
		row->claims = lappend(row->claims, claim);
	}
	return row;
}

/* Stores all these rows of one owner and returns NULL, or stores none and says why. */
static const char *
store_rows(List *dumped, int64 latest)
{
	Oid owner = ((PbRow *) linitial(dumped))->owner;
	List *stored = pb_catalog_read(owner);
	List *kept = list_copy(stored);
	List *placed = NIL;
	ListCell *cell;

	foreach (cell, dumped)
	{
		const PbRow *row = lfirst(cell);
		PbRow *old = find_row(stored, owner, row->file);

		if (old != NULL && pb_same_bytes(old->descriptor, row->descriptor))
			continue;
		kept = list_delete_ptr(kept, old);
		placed = lappend(placed, place_row(row, old, latest));
	}
	if (placed == NIL)
		return NULL;

	/* In the order in which readers will link them. */
	List *all = list_concat_copy(kept, placed);
	PbVector files = {0};
	PbPool *pool = NULL;

	pb_sort_rows(all);

	const char *fault = read_files(all, &files, &pool);

	if (fault != NULL)
		return fault;

	List *index_paths = list_length(kept) < list_length(stored) ? pb_read_index_paths() : NIL;
	const int64 *earlier = pb_earlier_claims(pool, list_concat_copy(placed, stored));

	foreach (cell, placed)
	{
		PbRow *row = lfirst(cell);

		row->claims = pb_make_claims(pb_file_by_name(&files, row->file), earlier, row->changed);
		pb_catalog_store(row);
	}
	pb_warn_of_changed_paths(index_paths);
	return NULL;
}

/* Stores an inserted row with those that wait for it, or else alone. */
static void
store_inserted(PbRow *row)
{
	pb_catalog_lock("INSERT");

	int64 latest = latest_moment(false);
	List *rows = rows_of(waiting.rows, row->owner);
	const char *fault = store_rows(rows, latest);
	ListCell *cell;

	if (fault != NULL && list_length(rows) > 1)
	{
		rows = list_make1(row);
		fault = store_rows(rows, latest);
	}
	if (fault != NULL)
		ereport(NOTICE,
				errmsg("protobuf file \"%s\" will be registered only if its imports follow",
					   pb_from_utf8(row->file)),
				errdetail("%s", fault));
	else
		foreach (cell, rows)
			waiting.rows = list_delete_ptr(waiting.rows, lfirst(cell));
}

void
pb_restore_file(const TupleTableSlot *slot, bool in_copy)
{
	PbRow *row = pb_decode_row(slot->tts_values, true);
	const char *obstacle = find_obstacle(row);

	if (obstacle != NULL)
	{
		report_passed_over(row, obstacle);
		return;
	}

	prepare_waiting();

	MemoryContext outer = MemoryContextSwitchTo(waiting.context);

	row = pb_decode_row(slot->tts_values, true);
	waiting.rows = list_delete_ptr(waiting.rows, find_row(waiting.rows, row->owner, row->file));
	waiting.rows = lappend(waiting.rows, row);
	MemoryContextSwitchTo(outer);
	if (!in_copy)
		store_inserted(row);
}

void
pb_restore_end_copy(void)
{
	prepare_waiting();
	if (waiting.rows == NIL)
		return;
	pb_catalog_lock("COPY FROM");

	int64 latest = latest_moment(true);

	while (waiting.rows != NIL)
	{
		List *rows = rows_of(waiting.rows, ((PbRow *) linitial(waiting.rows))->owner);
		const char *fault = store_rows(rows, latest);
		ListCell *cell;

		foreach (cell, rows)
		{
			if (fault != NULL)
				report_passed_over(lfirst(cell), fault);
			waiting.rows = list_delete_ptr(waiting.rows, lfirst(cell));
		}
	}
	forget_waiting();
}
