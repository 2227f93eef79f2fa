/*
 * long_records.h
 *	  Finding the pages that a very long WAL record changes, without reading all of it.
 */
#ifndef CACHE_WAL_LONG_RECORDS_H
#define CACHE_WAL_LONG_RECORDS_H

#include "access/xlogdefs.h"

/*
 * For the record that follows "from": returns where it ends, and records its changes unless that is
 * past "readable_end". InvalidXLogRecPtr if it is not a long one, or cannot be read. The caller has
 * called segments_begin() and changes_begin().
 */
extern XLogRecPtr long_record_follow(XLogRecPtr from, XLogRecPtr readable_end);

#endif /* CACHE_WAL_LONG_RECORDS_H */
