-- Every change shows in the next query, and the pages that it left alone still come from the cache.
CREATE TABLE t (id int PRIMARY KEY, v int, s text) WITH (fillfactor = 90);
INSERT INTO t SELECT n, n % 10, 's' || n % 100 FROM generate_series(1, 2000) n;
SELECT gpu.cache('t');
\set query '''SELECT s, count(*), sum(v), max(id) FROM t GROUP BY s'''
\set check 'SELECT offloaded(' :query '), * FROM pages(' :query ')'
\pset tuples_only on
\pset format unaligned
:check;

-- VACUUM neither changes a page for the cache, nor hides a change.
UPDATE t SET v = 1000 WHERE id = 1;
:check;
DELETE FROM t WHERE id = 500;
:check;
CALL await_older_snapshots();
VACUUM (INDEX_CLEANUP ON) t;
:check;
UPDATE t SET v = 2000 WHERE id = 1000;
CALL await_older_snapshots();
VACUUM (INDEX_CLEANUP ON) t;
:check;
SELECT cached_pages, stale_pages, total_pages FROM gpu.cached_tables;
INSERT INTO t SELECT n, 1, 'new' FROM generate_series(2001, 2500) n;
:check;
SELECT gpu.refresh('t');
:check;

-- The transaction's own writes, and a savepoint.
BEGIN;
UPDATE t SET v = -5 WHERE id = 2;
:check;
SAVEPOINT one;
DELETE FROM t WHERE id BETWEEN 600 AND 900;
:check;
ROLLBACK TO one;
:check;
COMMIT;
SELECT gpu.refresh('t');

-- A cursor keeps its snapshot through later writes, other scans and a failed subtransaction.
BEGIN;
SET LOCAL pg_gpu.offload = require;
DECLARE c CURSOR FOR SELECT id, v FROM t WHERE id + 0 < 6 ORDER BY id + 0;
FETCH 2 FROM c;
SET LOCAL pg_gpu.offload = off;
UPDATE t SET v = 99 WHERE id < 6;
SAVEPOINT one;
SELECT 1 / 0;
ROLLBACK TO one;
:check;
FETCH ALL FROM c;
ROLLBACK;
SELECT gpu.refresh('t');

-- A node that is scanned again stays with its snapshot, though the rows change between the scans.
CREATE FUNCTION bump(int) RETURNS int LANGUAGE sql
	AS 'UPDATE t SET v = v + 1 WHERE id = 1000 RETURNING $1';
\set rescan '''SELECT (SELECT sum(v) FROM t WHERE v > n) FROM generate_series(-3, -1) n WHERE bump(n) < 0'''
SELECT count(*), count(DISTINCT r) FROM unnest(rows_under('force', :rescan)) r;
SELECT node->'Actual Loops' IN ('3', '3.00'), node->'Fallback', (node->>'Cached Pages')::int > 0
  FROM gpu_nodes(:rescan) node;
DROP FUNCTION bump;
SELECT gpu.refresh('t');

-- A string that the dictionary has not seen.
UPDATE t SET s = 'unseen' WHERE id = 3;
:check;

-- Commits that are not yet on disk do not keep pages out.
SET synchronous_commit = off;
UPDATE t SET v = v + 1 WHERE id % 200 = 0;
SELECT gpu.refresh('t');
RESET synchronous_commit;
:check;

-- VACUUM cuts off the tail, and other rows fill it again.
DELETE FROM t WHERE id > 1500;
CALL await_older_snapshots();
VACUUM (INDEX_CLEANUP ON) t;
:check;
INSERT INTO t SELECT n, 7, 'refill' FROM generate_series(3001, 4000) n;
CALL await_older_snapshots();
VACUUM (INDEX_CLEANUP ON) t;
:check;
SELECT gpu.refresh('t');

BEGIN ISOLATION LEVEL SERIALIZABLE;
:check;
COMMIT;

-- New storage is not read from the cache until it has been loaded.
BEGIN;
TRUNCATE t;
INSERT INTO t VALUES (1, 1, 'truncated');
:check;
ROLLBACK;
:check;
SET pg_gpu.offload = force;
PREPARE total AS SELECT count(*), sum(v) FROM t;
EXECUTE total;
DELETE FROM t WHERE id > 1000;
CALL await_older_snapshots();
VACUUM FULL t;
EXECUTE total;
:check;
SELECT gpu.refresh('t');
:check;
CLUSTER t USING t_pkey;
EXECUTE total;
:check;
SELECT gpu.refresh('t');
EXECUTE total;
:check;
ALTER TABLE t ALTER v TYPE int USING v * 2;
EXECUTE total;
SELECT gpu.refresh('t');
EXECUTE total;
SELECT offloaded(:query), heap FROM pages(:query);
RESET pg_gpu.offload;

-- Storage that is new in the transaction may be filled without WAL.
BEGIN;
TRUNCATE t;
COPY t FROM stdin (FREEZE);
1	1	first
\.
SELECT gpu.cache('t');
COPY t FROM stdin (FREEZE);
2	2	second
\.
:check;
COMMIT;
SELECT gpu.refresh('t');
:check;

-- A second TRUNCATE in a transaction empties the first one's file in place.
BEGIN;
TRUNCATE t;
COPY t FROM stdin (FREEZE);
3	3	third
\.
SELECT gpu.refresh('t');
TRUNCATE t;
COPY t FROM stdin (FREEZE);
4	4	fourth
5	5	fifth
\.
:check;
COMMIT;
SELECT gpu.refresh('t');
:check;

-- A new column's default is in no page.
BEGIN;
ALTER TABLE t ADD extra int DEFAULT 1;
SELECT offloaded('SELECT sum(extra) FROM t');
ROLLBACK;
ALTER TABLE t ADD extra int DEFAULT 20;
SELECT gpu.refresh('t');
SELECT offloaded('SELECT sum(extra) FROM t'), * FROM pages('SELECT sum(extra) FROM t');

DROP TABLE t;
