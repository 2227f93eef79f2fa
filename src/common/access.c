/*
 * access.c
 *	  What the current user may learn of the cache, and make it do.
 *
 * Counts and lengths tell of a table's contents. So, as in pg_stats, a user sees only the columns
 * that they may read, and nothing of a table whose rows are filtered for them by a policy.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_database.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "common/access.h"
#include "common/compat.h"

static bool
may_read_all(Oid relid)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) == ACLCHECK_OK;
}

bool
user_may_know_table(Oid relid)
{
	return may_read_all(relid) ||
		   pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
}

bool
user_may_see_counts(Oid relid)
{
	return user_may_know_table(relid) && check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

bool
user_may_read_column(Oid relid, AttrNumber attnum)
{
	bool missing = false;

	return may_read_all(relid) || pg_attribute_aclcheck_ext(relid, attnum, GetUserId(), ACL_SELECT,
															&missing) == ACLCHECK_OK;
}

bool
user_may_execute(const char *name, const Oid *arguments, int n_arguments)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(arguments, n_arguments)),
								   ObjectIdGetDatum(get_namespace_oid("gpu", true)));

	return OidIsValid(function) && function_execute_check(function) == ACLCHECK_OK;
}

bool
user_may_load(Oid relid)
{
	const Oid arguments[] = {REGCLASSOID, NAMEARRAYOID, BOOLOID};

	return user_may_execute("cache", arguments, lengthof(arguments)) && user_owns_relation(relid);
}

bool
user_may_take_database(Oid database, bool to_copy)
{
	HeapTuple tuple = SearchSysCacheCopy1(DATABASEOID, ObjectIdGetDatum(database));
	HeapTuple role = SearchSysCacheCopy1(AUTHOID, ObjectIdGetDatum(GetUserId()));
	Form_pg_database form;

	if (tuple == NULL || role == NULL)
		return false;
	form = (Form_pg_database) GETSTRUCT(tuple);
	return has_privs_of_role(GetUserId(), form->datdba) ||
		   (to_copy && form->datistemplate && ((Form_pg_authid) GETSTRUCT(role))->rolcreatedb);
}
