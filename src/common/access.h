/*
 * access.h
 *	  What the current user may learn of the cache, and make it do.
 */
#ifndef COMMON_ACCESS_H
#define COMMON_ACCESS_H

#include "access/attnum.h"

/* These are false for a table that does not exist. */
extern bool user_may_know_table(Oid relid);
extern bool user_may_see_counts(Oid relid);
extern bool user_may_read_column(Oid relid, AttrNumber attnum);

/* For a function of schema gpu. False if it does not exist. */
extern bool user_may_execute(const char *name, const Oid *arguments, int n_arguments);

/* Would gpu.cache let the user cache the table? */
extern bool user_may_load(Oid relid);

/* May the user copy the database or, if not "to_copy", alter it? */
extern bool user_may_take_database(Oid database, bool to_copy);

#endif /* COMMON_ACCESS_H */
