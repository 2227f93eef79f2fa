/*
 * restore.h
 *	  Registers the tables that a dump lists.
 */
#ifndef CACHE_COMMANDS_RESTORE_H
#define CACHE_COMMANDS_RESTORE_H

#include "executor/tuptable.h"

/* Takes a deformed row of gpu.registration_dump, or passes over it with a notice. */
extern void restore_registration(const TupleTableSlot *slot);

#endif /* CACHE_COMMANDS_RESTORE_H */
