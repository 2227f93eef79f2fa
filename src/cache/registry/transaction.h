/*
 * transaction.h
 *	  Changes to the registry that follow the fate of the transaction.
 */
#ifndef CACHE_REGISTRY_TRANSACTION_H
#define CACHE_REGISTRY_TRANSACTION_H

#include "cache/registry/columns.h"

extern void transaction_init(void);

/* The caller holds catalog_lock. in_catalog says whether the table had a row there already. */
extern void transaction_register(Relation rel, const ColumnSet *columns, bool in_catalog);

extern void transaction_load_at_commit(Oid relid);
extern void transaction_survey_at_commit(void);

/* Has a table loaded that the registry may lack. The load forgets it if it is not registered. */
extern void transaction_enrol_at_commit(Oid relid);

/* The same for a table that no user has asked for, whose load evicts only cold columns. */
extern void transaction_adopt_at_commit(Oid relid);

/* A relid of InvalidOid stands for all the database's tables. */
extern void transaction_forget_at_commit(Oid database, Oid relid);
extern bool transaction_forgets(Oid relid);

#endif /* CACHE_REGISTRY_TRANSACTION_H */
