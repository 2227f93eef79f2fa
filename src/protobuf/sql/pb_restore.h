/*
 * pb_restore.h
 *	  Registers the protobuf files that a dump lists.
 */
#ifndef PROTOBUF_SQL_PB_RESTORE_H
#define PROTOBUF_SQL_PB_RESTORE_H

#include "executor/tuptable.h"

/*
 * Takes a deformed row of gpu.pb_files, or passes over it with a notice. The rows of a COPY are
 * registered together, at its end.
 */
extern void pb_restore_file(const TupleTableSlot *slot, bool in_copy);
extern void pb_restore_end_copy(void);

#endif /* PROTOBUF_SQL_PB_RESTORE_H */
