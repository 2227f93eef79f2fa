/*
 * transaction.c
 *	  What the end of a transaction does to the registry.
 *
 * A loader cannot see an uncommitted row of the catalog, so a registration enters the registry at
 * once, marked provisional, and an abort takes it back. Everything else waits for the commit.
 * PREPARE TRANSACTION counts as an abort, and a later survey finds out how it ended.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "cache/registry/client.h"
#include "cache/registry/registry.h"
#include "cache/registry/transaction.h"

typedef enum ChangeKind
{
	CHANGE_REGISTER,
	CHANGE_LOAD,
	CHANGE_ENROL,
	CHANGE_ADOPT,
	CHANGE_FORGET,
	CHANGE_SURVEY
} ChangeKind;

typedef struct Change
{
	ChangeKind kind;
	TableId table;
	SubTransactionId subtransaction;

	/* How to undo CHANGE_REGISTER. */
	bool was_registered;
	bool was_provisional;
	ColumnSet old_columns;
} Change;

static List *changes; /* oldest first, in TopTransactionContext */

static Change *
add_change(ChangeKind kind, Oid database, Oid relid)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Change *change = palloc0(sizeof(Change));

	change->kind = kind;
	change->table = (TableId){database, relid};
	change->subtransaction = GetCurrentSubTransactionId();
	changes = lappend(changes, change);
	MemoryContextSwitchTo(caller);
	return change;
}

void
transaction_register(Relation rel, const ColumnSet *columns, bool in_catalog)
{
	Oid relid = RelationGetRelid(rel);
	Change *change = add_change(CHANGE_REGISTER, MyDatabaseId, relid);
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(relid);
	change->was_registered = in_catalog || table != NULL;
	if (table == NULL)
		table = registry_add(relid);
	if (table != NULL)
	{
		change->was_provisional = table->provisional;
		change->old_columns = table->columns;
		table->columns = *columns;
		table->provisional = true;
		table->registration = registry_next_number();
	}
	LWLockRelease(registry->lock);

	if (table == NULL)
		registry_report_full(RelationGetRelationName(rel));
	invalidate_plans(MyDatabaseId, relid);
}

void
transaction_load_at_commit(Oid relid)
{
	add_change(CHANGE_LOAD, MyDatabaseId, relid);
}

void
transaction_enrol_at_commit(Oid relid)
{
	add_change(CHANGE_ENROL, MyDatabaseId, relid);
}

void
transaction_adopt_at_commit(Oid relid)
{
	add_change(CHANGE_ADOPT, MyDatabaseId, relid);
}

void
transaction_survey_at_commit(void)
{
	add_change(CHANGE_SURVEY, MyDatabaseId, InvalidOid);
}

void
transaction_forget_at_commit(Oid database, Oid relid)
{
	add_change(CHANGE_FORGET, database, relid);
}

/* Is the transaction's last word on the table to uncache or drop it? */
bool
transaction_forgets(Oid relid)
{
	for (int i = list_length(changes) - 1; i >= 0; i--)
	{
		const Change *change = list_nth(changes, i);

		if (change->table.database != MyDatabaseId)
			continue;
		if (change->kind == CHANGE_REGISTER && change->table.relid == relid)
			return false;
		if (change->kind == CHANGE_FORGET &&
			(change->table.relid == relid || !OidIsValid(change->table.relid)))
			return true;
	}
	return false;
}

static void
commit_change(const Change *change)
{
	Oid relid = change->table.relid;
	CachedTable *table;

	if (change->kind == CHANGE_FORGET)
	{
		if (!OidIsValid(relid) || transaction_forgets(relid))
			registry_forget(change->table.database, relid);
		return;
	}
	if (change->kind == CHANGE_ADOPT)
	{
		(void) registry_enrol(relid);
		return;
	}

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(relid);
	if (table == NULL && change->kind == CHANGE_ENROL)
		table = registry_add(relid);
	if (table != NULL && (change->kind == CHANGE_LOAD || change->kind == CHANGE_ENROL))
		registry_request_load(table, true);
	else if (table != NULL)
	{
		table->provisional = false;
		table->registration = registry_next_number();
	}
	else
	{
		registry->survey_wanted = true;
		registry_wake_supervisor();
	}
	LWLockRelease(registry->lock);
}

static void
undo_registration(const Change *change)
{
	CachedTable *table;

	if (!change->was_registered)
	{
		registry_forget(MyDatabaseId, change->table.relid);
		return;
	}

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(change->table.relid);
	if (table != NULL)
	{
		if (memcmp(&table->columns, &change->old_columns, sizeof(ColumnSet)) != 0)
			registry_request_load(table, false);
		table->columns = change->old_columns;
		table->provisional = change->was_provisional;
		table->registration = registry_next_number();
	}
	LWLockRelease(registry->lock);
	invalidate_plans(MyDatabaseId, change->table.relid);
}

/* Undoes the changes of a subtransaction and its children, whose numbers are higher. */
static void
undo_changes(SubTransactionId subtransaction)
{
	engine_begin_evictions();
	while (changes != NIL && ((Change *) llast(changes))->subtransaction >= subtransaction)
	{
		const Change *change = llast(changes);

		changes = list_delete_last(changes);
		if (change->kind == CHANGE_REGISTER)
			undo_registration(change);
	}
	engine_end_evictions();
}

static void
on_transaction(XactEvent event, void *argument)
{
	ListCell *cell;

	switch (event)
	{
		case XACT_EVENT_COMMIT:
			engine_begin_evictions();
			foreach (cell, changes)
				commit_change(lfirst(cell));
			engine_end_evictions();
			changes = NIL;
			break;
		case XACT_EVENT_ABORT:
		case XACT_EVENT_PREPARE:
			undo_changes(TopSubTransactionId);
			break;
		default:
			break;
	}
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId subtransaction, SubTransactionId parent,
				  void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		undo_changes(subtransaction);
}

void
transaction_init(void)
{
	RegisterXactCallback(on_transaction, NULL);
	RegisterSubXactCallback(on_subtransaction, NULL);
}
