/*
 * protocol.h
 *	  The messages between the extension and the engine.
 *
 * The engine runs as
 *
 *	pg_gpu_engine SOCKET auto|cuda|cpu MEMORY_LIMIT_BYTES
 *
 * where a limit of 0 lets it choose. It writes ENGINE_LISTENS to standard output once it listens,
 * and logs to standard error. From its very start it echoes each ENGINE_PING on standard input, and
 * exits when that reaches its end. If it cannot have the device it says why on standard error and
 * exits with ENGINE_EXIT_NO_DEVICE.
 *
 * A connection does one job at a time, a query or a load. Closing it cancels the job and frees
 * all that the job held, which is also how a query is cancelled.
 *
 * A query opens its sources in turn, which numbers them from 0: OPEN, then LATER_PAGES, BATCH and
 * ROOM as needed. Then come ENTRIES, ORDER, RANKED_ENTRIES and PLACE as needed, RUN, FETCH until
 * done, and CLOSE. A WAKE may precede all that.
 *
 * A load is OPEN with OPEN_LOAD, then PAGE_LSNS, BATCH, ROOM and IS_FULL as needed, and PUBLISH.
 * Once it has sent SHARE it may not send PAGE_LSNS, and other connections may ATTACH_LOAD and send
 * batches too. It then lasts until the last of them closes.
 *
 * A message is a MessageHeader and "length" bytes. The engine speaks first: a MessageHeader of
 * length 0 whose code is PROTOCOL_VERSION, carrying (SCM_RIGHTS) a file of SHARED_FILE_BYTES to map
 * shared and writable. The file is two buffers, so that a client can read rows from one while the
 * engine fills the other. A reply that fits lies at the start of the buffer that its request named,
 * until the next request that names it; a longer one follows its header on the socket, as every
 * request's body does. Once the client has closed the socket the file goes to another, so it must
 * not touch it again.
 *
 * The body of a reply other than STATUS_OK is a message for the user, with no terminator, and the
 * job is over. BATCH, CLOSE and WAKE get no reply: a BATCH's failure is the reply to RUN or
 * PUBLISH.
 *
 * Every array in a body is padded to a multiple of 8 bytes. A bitmap is of uint64_t words, bit
 * (i % 64) of word (i / 64) standing for item i. Nothing here is stored on disk.
 */
#ifndef CORE_WIRE_PROTOCOL_H
#define CORE_WIRE_PROTOCOL_H

#include "core/wire/query.h"

#define PROTOCOL_VERSION 4
#define ENGINE_LISTENS '\n'
#define ENGINE_PING '.'
#define ENGINE_EXIT_NO_DEVICE 3
#define SHARED_BUFFER_BYTES (4u << 20)
#define SHARED_BUFFERS 2
#define SHARED_FILE_BYTES ((size_t) SHARED_BUFFERS * SHARED_BUFFER_BYTES)
#define MESSAGE_MAX_BYTES ((uint64_t) 3 << 30)
#define TABLE_MAX_COLUMNS 1600

/* A batch becomes one chunk of the cache. Fill it to any target: few large chunks scan best. */
#define BATCH_TARGET_ROWS (1u << 19)
#define BATCH_TARGET_BYTES (48u << 20)
#define BATCH_TARGET_PAGES 65536
#define BATCH_MAX_ROWS (1u << 20)

/* The cache's rows leave this fraction of the memory limit free, so that queries can still run. */
#define WORK_SHARE 4

/* Any dictionary may grow to this many entries, however few rows are expected. */
#define DICTIONARY_LEAST_ROOM 65536

typedef enum RequestCode
{
	REQUEST_OPEN,	   /* OpenRequest -> VersionReply */
	REQUEST_PAGE_LSNS, /* PageRange -> uint64_t lsns[count] of a load's base; 0 if not held */
	REQUEST_BATCH,	   /* BatchHeader */
	REQUEST_RUN,	   /* RunRequest -> RowsReply */
	REQUEST_FETCH,	   /* nothing -> RowsReply */
	REQUEST_CLOSE,	   /* nothing; allowed at any time */
	REQUEST_PUBLISH,   /* PublishRequest -> TableReply */
	REQUEST_EVICT,	   /* TableKey -> nothing. Matches on database and relid; relid 0 matches all */
	REQUEST_DESCRIBE,  /* TableKey -> TableReply. Matches on database and relid */
	REQUEST_DEVICE,	   /* nothing -> DeviceReply */
	REQUEST_ENTRIES,   /* EntriesRequest -> EntriesReply */
	REQUEST_IS_FULL,   /* nothing -> uint64_t: whether this load will refuse all further pages */
	REQUEST_SHARE,	   /* uint64_t number, not 0, that no other load has had -> nothing */
	REQUEST_ATTACH_LOAD, /* uint64_t number -> nothing */

	/*
	 * uint64_t bytes[n_columns] -> int64_t: the room that would be left after a batch with so many
	 * bytes in each opened column. It is negative if the batch would not fit.
	 */
	REQUEST_ROOM,
	REQUEST_REPORT,		 /* nothing -> OperatorReport reports[n_operators] of the running query */
	REQUEST_LATER_PAGES, /* LaterPagesRequest -> a bitmap of the version's n_blocks */
	REQUEST_ORDER,		 /* OrderRequest -> OrderReply */

	/* ListRequest, uint32_t ranks[count] -> EntriesReply of the first, and any more that fit. */
	REQUEST_RANKED_ENTRIES,
	REQUEST_PLACE, /* ListRequest, EntryPlace placements[count] -> nothing */
	REQUEST_WAKE,  /* nothing; a job may follow soon */

	REQUEST_PROVOKE = 32 /* ProvokeRequest -> nothing */
} RequestCode;

/* PostgreSQL has a macro of this name, with the same value. */
#undef STATUS_OK

typedef enum Status
{
	STATUS_OK,
	STATUS_NOT_CACHED, /* no such table, storage or column */
	STATUS_ROW_ERROR,
	STATUS_TRAPPED, /* its message is a decimal number, with a bit for each trap that was reached */
	STATUS_NO_MEMORY,
	STATUS_UNSUPPORTED, /* well formed, but past a limit */
	STATUS_BAD_REQUEST,
	STATUS_DEVICE_ERROR,
	STATUS_CANCELLED
} Status;

typedef struct MessageHeader
{
	uint32_t code;	  /* a RequestCode, or in a reply a Status */
	uint16_t spin_ms; /* in a reply: how long the client may poll for the next; 0 on a busy host */
	uint16_t buffer;  /* in a request: the shared buffer for its reply, 0 or 1 */
	uint64_t length;
} MessageHeader;

/* The engine holds one version for each (database, relid). */
typedef struct TableKey
{
	uint32_t database;
	uint32_t relid;
	uint32_t tablespace;
	uint32_t relfilenumber;
} TableKey;

typedef struct ColumnKey
{
	int32_t attnum;
	uint32_t type_oid;
	int32_t typmod;
	uint32_t collation;
	uint32_t value_type; /* ValueType */

	/* These are for a load, and are not compared. */
	int16_t root_attnum; /* of a partition: the column's number in the root */
	uint16_t is_ranked;	 /* it gets a dictionary, however few of its strings repeat */
} ColumnKey;

typedef enum OpenMode
{
	/*
	 * A source of a query: its batches, and the pinned versions of any number of tables, its parts.
	 * The table key is ignored. After the columns come TableKey parts[n_parts], and int32_t
	 * attnums[n_parts][n_columns], the columns' numbers in each. The reply is a VersionReply with
	 * its arrays for each part.
	 */
	OPEN_SOURCE,

	/*
	 * Starts the table's next version, of exactly these columns. The reply lists the pages that
	 * may be kept: none if the storage or the columns differ, and not those that the engine wants
	 * again in order to reclaim memory.
	 */
	OPEN_LOAD
} OpenMode;

/* Followed by ColumnKey columns[n_columns]. There may be none. */
typedef struct OpenRequest
{
	TableKey table;
	uint32_t mode; /* OpenMode */
	uint32_t n_columns;
	uint64_t expected_rows; /* in a load, a guess at the whole table's, to choose encodings */
	uint32_t n_parts;		/* of a source */

	/* In a partition's load, the root of its tree. Tables of one root share dictionaries. */
	uint32_t root;
	uint64_t root_rows;		  /* a guess at all those tables' */
	uint32_t root_rows_known; /* it is no mere guess, so dead dictionary entries can be counted */

	/*
	 * A source's strings get dictionaries even if it has no cached row, as other partitions have.
	 */
	uint32_t coded;

	/*
	 * A load that a user asked for may evict any column that was used before it began. Another may
	 * evict those that have been idle this long.
	 */
	uint32_t asked;
	uint32_t cold_ms;

	/* A load that must be quick is asked for few pages again, and leaves the rest to the next. */
	uint32_t gradual;

	/* A source that is opened for no query does not count as a use of its columns. */
	uint32_t is_no_use;
} OpenRequest;

typedef enum DeviceKind
{
	DEVICE_CPU,
	DEVICE_CUDA
} DeviceKind;

/* Measured when the engine starts. */
typedef struct DeviceRates
{
	float speedup; /* of a long pass over rows, beside one thread of the host */
	float wait;	   /* nanoseconds from a launch until its result is on the host */
} DeviceRates;

/* Why a source's part cannot be served. */
typedef enum Missing
{
	MISSING_NOTHING,
	MISSING_TABLE,
	MISSING_COLUMN,
	MISSING_EVICTED_COLUMN
} Missing;

/*
 * Followed by the uint64_t stamp[n_stamp_words] that it was published with, then a bitmap of
 * n_blocks: the pages held. That is left out if they all are.
 */
typedef struct VersionReply
{
	uint32_t n_blocks;
	uint32_t n_held;
	uint32_t n_stamp_words;
	uint32_t untidy;  /* a gradual load has been asked for only some of the pages that are due */
	uint16_t device;  /* DeviceKind */
	uint16_t threads; /* of the CPU back end */
	uint16_t missing; /* Missing. If anything is, the part holds no pages */
	uint16_t renewed; /* a load has given up a shared dictionary, so load the root's other tables */
	DeviceRates rates;
} VersionReply;

CORE_FN size_t
version_reply_bytes(const VersionReply *reply)
{
	return sizeof(VersionReply) + reply->n_stamp_words * sizeof(uint64_t) +
		   (reply->n_held == reply->n_blocks ? 0 : round_up(reply->n_blocks, 64) / 8);
}

#define MAX_PAGE_RANGE (SHARED_BUFFER_BYTES / sizeof(uint64_t))

typedef struct PageRange
{
	uint32_t first;
	uint32_t count;
} PageRange;

/* The held pages that came after the load of this sequence number, and have this xid or a newer. */
typedef struct LaterPagesRequest
{
	uint64_t sequence;
	uint64_t xid;
	uint32_t part; /* of the latest source */
	uint32_t padding;
} LaterPagesRequest;

/* A page's rows follow those of the page before. It may have none. */
typedef struct BatchPage
{
	uint64_t lsn;
	uint64_t newest_xid; /* that has written to it, or 0 */
	uint32_t block;
	uint32_t n_rows;
} BatchPage;

/*
 * Followed by BatchPage pages[n_pages], uint32_t hollow[n_hollow], and then for each opened column:
 *
 *	a bitmap of n_rows, set where the value is not NULL
 *	an integer or float:	int64_t or double values[n_rows], anything where NULL
 *	a numeric:				Value values[n_rows], anything where NULL; they may be DECIMAL_UNFIT
 *	a string:				uint32_t ends[n_rows], then uint8_t bytes[ends[n_rows - 1]];
 *							row i is from ends[i - 1], or 0, to ends[i], and empty where NULL
 *
 * In a load the pages account for all the rows, and no page comes twice. A query lists no pages.
 *
 * "hollow" lists positions of string columns that come with their ends but without their bytes.
 * Only a query that needs no more than their lengths (core/wire/needs.h) may have any.
 */
typedef struct BatchHeader
{
	uint32_t n_rows;
	uint32_t n_pages;
	uint32_t n_hollow;
	uint32_t padding;
} BatchHeader;

/*
 * Asks for a column's dictionary, from one code on. Once a query has sent its batches, that has all
 * the codes it can meet. This, and a query with EXPR_CODE, fail with STATUS_UNSUPPORTED unless the
 * column is in a dictionary.
 */
typedef struct EntriesRequest
{
	uint16_t source;
	uint16_t column; /* its position in the OpenRequest */
	uint32_t first;
} EntriesRequest;

/* Followed by ends and bytes, as in a batch. It has at least one entry if there are any left. */
typedef struct EntriesReply
{
	uint64_t dictionary; /* the same number means the same entries, and perhaps more after them */
	uint32_t count;
	uint32_t total;
} EntriesReply;

/*
 * A dictionary keeps the order of its first entries in one collation, which the extension works
 * out. This pins that order for the source, and the two requests after it are about what was
 * pinned.
 */
typedef struct OrderRequest
{
	uint16_t source;
	uint16_t column;
	uint32_t collation;
} OrderRequest;

typedef struct OrderReply
{
	uint32_t n_ranked; /* 0 if it has no order, or one in another collation */
	uint32_t total;
} OrderReply;

typedef struct ListRequest
{
	uint16_t source;
	uint16_t column;
	uint32_t count;
	uint32_t keep; /* of PLACE: for all later queries, and not just for this one's EXPR_RANK */
	uint32_t padding;
} ListRequest;

/* Of the entries that follow the ranked ones, in their own order. */
typedef struct EntryPlace
{
	uint32_t code;
	uint32_t position; /* the count of ranked entries that sort before it */
} EntryPlace;

/*
 * RUN has one for each part of each source, and then a QueryHeader and its arrays. Each is followed
 * by a bitmap of n_blocks: the pages to take from the cache, which must be among those held.
 */
typedef struct RunRequest
{
	uint32_t n_blocks;
	uint32_t takes_all; /* every page held, whatever the bitmap has; so n_blocks may be 0 */
} RunRequest;

/* A query's loops that had a compiled kernel, and those that will have one if it is repeated. */
typedef struct LoopCounts
{
	uint32_t compiled;
	uint32_t uncompiled;
} LoopCounts;

/* Milliseconds so far, if the query is timed. */
typedef struct QueryTimes
{
	double kernels;
	double output; /* the part of that spent on evaluating and gathering the outputs */
	double copies; /* of replies to the host */
	LoopCounts loops;
} QueryTimes;

/*
 * Followed by uint64_t cells[n_outputs][n_rows], one array uint8_t is_null[n_outputs][n_rows], and
 * the strings. A cell is an int64_t, a double, or for a string (length << 32 | offset). The offset
 * counts from the start of this struct and is a multiple of 4. The 4 bytes before it are
 * PostgreSQL's header for a value of that length, so a client can pass it on without touching it.
 */
typedef struct RowsReply
{
	uint32_t n_rows;
	uint32_t done; /* no rows follow these */
	QueryTimes times;
} RowsReply;

/* What one operator did, if the query is reported. */
typedef struct OperatorReport
{
	uint64_t rows;
	double time;	   /* milliseconds without its inputs', if the query is timed too */
	int32_t inputs[2]; /* an inner join's may differ from those that were asked for */
} OperatorReport;

/* A numeric comes as a string whose bytes are its Value. */

/*
 * Followed by uint64_t stamp[n_stamp_words], which the engine only stores, then a bitmap of
 * n_blocks: the pages to keep, from
 * among those that OPEN listed. The new version is those and the batches' pages, less those
 * that the memory limit had no room for. It fails with STATUS_NOT_CACHED if the table was evicted
 * after OPEN.
 */
typedef struct PublishRequest
{
	uint64_t sequence; /* higher than that of any load whose pages it keeps */
	uint32_t n_blocks;
	uint32_t n_stamp_words;
} PublishRequest;

typedef enum Encoding
{
	ENCODING_PLAIN,		 /* floats; strings as offsets and bytes */
	ENCODING_PACKED,	 /* integers, as distances from the least, in the fewest bytes */
	ENCODING_DICTIONARY, /* strings, as packed codes */
	ENCODING_MIXED		 /* strings that outgrew their dictionary */
} Encoding;

typedef struct ColumnReply
{
	ColumnKey key;
	uint64_t bytes;
	double least; /* of packed values; above the greatest if none are known */
	double greatest;
	uint32_t encoding;	 /* Encoding */
	uint32_t max_length; /* of a string, in bytes */
	uint32_t n_entries;	 /* of its dictionary */
	uint32_t evicted;	 /* so it has no bytes, and the encoding and entries are those it had */
} ColumnReply;

/* Followed by ColumnReply columns[n_columns]. */
typedef struct TableReply
{
	TableKey table;
	uint64_t rows;
	uint64_t bytes;
	uint32_t pages;
	uint32_t pages_refused; /* left out of the last load for want of memory */
	uint32_t n_columns;
	uint32_t n_evicted; /* of those columns */
} TableReply;

typedef struct DeviceReply
{
	uint32_t kind; /* DeviceKind */
	int32_t pid;
	uint64_t memory_total; /* the budget */
	uint64_t memory_used;
	char name[128];
	char note[256]; /* as in Backend */
} DeviceReply;

typedef enum ProvokeKind
{
	PROVOKE_AS_BEFORE,
	PROVOKE_NO_MEMORY,
	PROVOKE_KILL,
	PROVOKE_DEVICE_ERROR,
	PROVOKE_STALL, /* until the client goes, or the next fault is asked for */
	PROVOKE_STICK, /* for ever */

	/* From now on, the device refuses the cache any block of over "allocation" bytes, unless 0. */
	PROVOKE_FRAGMENTATION
} ProvokeKind;

/*
 * For tests, which speak to the socket themselves: the extension never sends it. The reply is
 * STATUS_CANCELLED if the fault asked for before has not happened yet.
 */
typedef struct ProvokeRequest
{
	uint32_t kind;		 /* ProvokeKind */
	uint32_t allocation; /* at which of the next on the device, from 1; 0 for never */
} ProvokeRequest;

#endif /* CORE_WIRE_PROTOCOL_H */
