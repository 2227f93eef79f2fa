/*
 * ddl.c
 *	  The hooks on PostgreSQL's commands. They follow drops, renames and moves that concern cached
 *	  tables, clear loaders out of the way of commands on their database, and skip the commands that
 *	  pg_gpu's objects do not need.
 *
 * A change to a table's storage or to a column's type needs no hook. It no longer matches the
 * version's key, so queries fall back until the table has been loaded again.
 */
#include "postgres.h"

#include <signal.h>

#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_class.h"
#include "catalog/pg_database.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "commands/dbcommands.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "cache/commands/init.h"
#include "cache/commands/new_rows.h"
#include "cache/commands/partition_commands.h"
#include "cache/commands/schema_commands.h"
#include "cache/registry/transaction.h"
#include "common/access.h"

#define DUMPED_COMMENT "run grouping, sorting, string and protobuf queries on a GPU"

static object_access_hook_type next_hook;
static ProcessUtility_hook_type next_utility;

/* Waits for any transaction that is changing the registration, and returns it or NULL. */
static Registration *
lock_registration(Oid relid)
{
	CachedTable table;

	if (!catalog_may_list(relid))
		return NULL;
	if (!registry_get(relid, &table) && catalog_find(relid) == NULL)
		return NULL;

	/* Most partitions have no row, and PostgreSQL may drop several of one tree at the same time. */
	catalog_wait(relid);
	if (catalog_find(relid) == NULL)
		return NULL;
	partitions_lock_tree(relid);
	return catalog_find(relid);
}

static void
on_drop_table(Oid relid)
{
	if (lock_registration(relid) != NULL)
		catalog_delete(relid);
	else if (!registry_may_hold(relid))
		return;
	transaction_forget_at_commit(MyDatabaseId, relid);
}

/* A loader that is connected to a database would make a command on it fail. */
static void
stop_loaders(Oid database)
{
	LWLockAcquire(registry->lock, LW_SHARED);
	for (int i = 0; i < MAX_LOADERS; i++)
		if (registry->loaders[i].database == database && registry->loaders[i].pid != 0)
			kill(registry->loaders[i].pid, SIGTERM);
	LWLockRelease(registry->lock);
}

static void
on_drop_database(Oid database)
{
	stop_loaders(database);
	transaction_forget_at_commit(database, InvalidOid);
}

static char *
new_column_name(Oid relid, AttrNumber attnum)
{
	HeapTuple row = new_attribute_row(relid, attnum);

	if (row == NULL)
		elog(ERROR, "could not find column %d of relation %u", attnum, relid);
	return NameStr(((Form_pg_attribute) GETSTRUCT(row))->attname);
}

static void
on_alter_column(Oid relid, AttrNumber attnum)
{
	char *old_name = get_attname(relid, attnum, true);
	char *new_name = old_name != NULL ? new_column_name(relid, attnum) : NULL;
	Registration *registration;
	ListCell *cell;

	if (old_name == NULL || strcmp(old_name, new_name) == 0)
		return;
	registration = lock_registration(relid);
	if (registration == NULL || registration->columns == NIL)
		return;

	foreach (cell, registration->columns)
		if (strcmp(lfirst(cell), old_name) == 0)
			lfirst(cell) = new_name;
	catalog_store(registration);
}

static void
on_object_access(ObjectAccessType access, Oid class, Oid object, int subid, void *argument)
{
	if (next_hook != NULL)
		next_hook(access, class, object, subid, argument);

	if (access == OAT_POST_ALTER && class == RelationRelationId && subid > 0)
		on_alter_column(object, (AttrNumber) subid);
	else if (access == OAT_POST_ALTER && class == InheritsRelationId)
		partition_moves(object, ((ObjectAccessPostAlter *) argument)->auxiliary_id);
	else if (access == OAT_POST_CREATE && class == RelationRelationId && subid == 0)
	{
		/* A table that is being rewritten has an internal one for a while. */
		if (!((ObjectAccessPostCreate *) argument)->is_internal)
			table_created_or_altered(object);
	}
	else if (access == OAT_POST_ALTER && class == RelationRelationId)
		table_created_or_altered(object);
	else if (access == OAT_POST_ALTER && class == NamespaceRelationId)
		schema_altered(object);
	else if (access != OAT_DROP || subid != 0)
		return;
	else if (class == RelationRelationId)
		on_drop_table(object);
	else if (class == NamespaceRelationId)
		schema_dropped(object);
	else if (class == DatabaseRelationId)
		on_drop_database(object);
	else if (class == ExtensionRelationId && object == get_extension_oid("pg_gpu", true))
		transaction_forget_at_commit(MyDatabaseId, InvalidOid);
}

static DefElem *
find_option(List *options, const char *name)
{
	ListCell *cell;

	foreach (cell, options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0 &&
			lfirst_node(DefElem, cell)->arg != NULL)
			return lfirst(cell);
	return NULL;
}

/* The database that a command is to copy, rename or move, or NULL. */
static const char *
database_needed_alone(Node *command)
{
	if (IsA(command, CreatedbStmt))
	{
		DefElem *template = find_option(((CreatedbStmt *) command)->options, "template");

		return template != NULL ? defGetString(template) : "template1";
	}
	if (IsA(command, RenameStmt) && ((RenameStmt *) command)->renameType == OBJECT_DATABASE)
		return ((RenameStmt *) command)->subname;
	if (IsA(command, AlterDatabaseStmt) &&
		find_option(((AlterDatabaseStmt *) command)->options, "tablespace") != NULL)
		return ((AlterDatabaseStmt *) command)->dbname;
	return NULL;
}

/* On PostgreSQL 15 a rule on SELECT turns a table into a view. */
static void
after_select_rule(const RuleStmt *rule)
{
	Oid relid = RangeVarGetRelid(rule->relation, NoLock, true);

	if (OidIsValid(relid) && catalog_find(relid) != NULL)
	{
		catalog_delete(relid);
		transaction_forget_at_commit(MyDatabaseId, relid);
	}
}

/*
 * Commands that reach pg_gpu's objects in passing, and would fail for all but their owner.
 *
 * A script may refresh every materialized view. That would leave a store as it is, but lock it.
 * A dump made by 0.1.0 sets the comment that the extension then had.
 */
static bool
is_needless(Node *command)
{
	if (IsA(command, RefreshMatViewStmt))
	{
		Oid relid = RangeVarGetRelid(((RefreshMatViewStmt *) command)->relation, NoLock, true);

		return get_rel_relkind(relid) == RELKIND_MATVIEW && catalog_is_ours(relid);
	}
	if (IsA(command, CommentStmt))
	{
		const CommentStmt *comment = (CommentStmt *) command;

		return comment->objtype == OBJECT_EXTENSION && comment->comment != NULL &&
			   strcmp(strVal(comment->object), "pg_gpu") == 0 &&
			   strcmp(comment->comment, DUMPED_COMMENT) == 0;
	}
	return false;
}

static void
on_utility(PlannedStmt *statement, const char *text, bool read_only, ProcessUtilityContext context,
		   ParamListInfo params, QueryEnvironment *environment, DestReceiver *receiver,
		   QueryCompletion *completion)
{
	Node *command = statement->utilityStmt;
	const char *name = database_needed_alone(command);
	Oid database = name != NULL ? get_database_oid(name, true) : InvalidOid;

	if (is_needless(command))
		return;
	if (OidIsValid(database) && user_may_take_database(database, IsA(command, CreatedbStmt)))
		stop_loaders(database);
	(next_utility ? next_utility : standard_ProcessUtility)(
		statement, text, read_only, context, params, environment, receiver, completion);
	if (IsA(command, RuleStmt) && ((RuleStmt *) command)->event == CMD_SELECT)
		after_select_rule((RuleStmt *) command);
}

void
ddl_init(void)
{
	next_hook = object_access_hook;
	object_access_hook = on_object_access;
	next_utility = ProcessUtility_hook;
	ProcessUtility_hook = on_utility;
}
