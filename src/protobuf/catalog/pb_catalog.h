/*
 * pb_catalog.h
 *	  The store gpu.pb_file_store, and each backend's copy of it.
 */
#ifndef PROTOBUF_CATALOG_PB_CATALOG_H
#define PROTOBUF_CATALOG_PB_CATALOG_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"

#include "protobuf/schema/pb_schema.h"

#define PB_MAX_SET_MEGABYTES 64

/*
 * A message's name, and since when its role has had it. Such times, called moments, are values of a
 * counter that rises with each file registered, so they order events without relying on a clock.
 */
typedef struct PbClaim
{
	const char *message;
	int64 since;
} PbClaim;

typedef struct PbRow
{
	Oid owner;
	const char *file; /* UTF-8 */
	int64 created;
	int64 changed;
	List *claims; /* a PbClaim for each message that the file defines */
	PbBytes descriptor;
	ItemPointerData tid; /* invalid in a new row */
} PbRow;

/*
 * For readers. Results last until the transaction ends. The rows have no descriptors. A role
 * with no files has a pool of the built-in ones.
 */
extern List *pb_catalog_rows(void);
extern const PbPool *pb_catalog_pool(Oid owner);
extern List *pb_catalog_owners(void);

/* For writers, who must lock first. Rows come in the order in which they last changed. */
extern void pb_catalog_lock(const char *function);
extern List *pb_catalog_read(Oid owner);
extern void pb_catalog_store(PbRow *row);
extern void pb_catalog_delete(PbRow *row);

/* From the columns of the store, or of gpu.pb_files, none of which is null. Copies them. */
extern PbRow *pb_decode_row(const Datum *values, bool with_descriptor);
extern void pb_sort_rows(List *rows);

extern char *pb_from_utf8(const char *string);
extern char *pb_owner_name(Oid owner);

#endif /* PROTOBUF_CATALOG_PB_CATALOG_H */
