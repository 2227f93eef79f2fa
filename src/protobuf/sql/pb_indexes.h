/*
 * pb_indexes.h
 *	  Finding the indexes that a newer protobuf schema leaves behind.
 */
#ifndef PROTOBUF_SQL_PB_INDEXES_H
#define PROTOBUF_SQL_PB_INDEXES_H

#include "nodes/pg_list.h"

/* Call the first before the schemas change, and pass its result to the second afterwards. */
extern List *pb_read_index_paths(void);
extern void pb_warn_of_changed_paths(List *index_paths);

#endif /* PROTOBUF_SQL_PB_INDEXES_H */
