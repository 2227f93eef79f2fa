/*
 * pb_claims.h
 *	  Since when a role has had each of its protobuf messages' names.
 */
#ifndef PROTOBUF_CATALOG_PB_CLAIMS_H
#define PROTOBUF_CATALOG_PB_CLAIMS_H

#include "protobuf/catalog/pb_catalog.h"

/* For each type of the pool, the moment of the last of these PbRows to claim its name; or 0. */
extern int64 *pb_earlier_claims(const PbPool *pool, List *rows);

/* A PbClaim for each message of a linked file. One with no earlier claim dates from now. */
extern List *pb_make_claims(const PbFile *file, const int64 *earlier, int64 now);

#endif /* PROTOBUF_CATALOG_PB_CLAIMS_H */
