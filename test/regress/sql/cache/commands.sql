-- gpu.cache, gpu.refresh, gpu.uncache and the views, as users call them.
CREATE VIEW status AS
	SELECT relation, parent, state, rows, cached_pages, stale_pages, total_pages, last_error
	  FROM gpu.cached_tables ORDER BY relation::text;
CREATE VIEW loaded AS
	SELECT relation, column_name, max_length FROM gpu.cached_columns ORDER BY relation::text, 2;
SELECT kind IN ('cuda', 'cpu') AS kind, name <> '' AS name, memory_total > memory_used AS room,
	   engine_pid > 0 AS pid FROM gpu.devices;

-- By default every column is cached. A second call replaces the list.
CREATE TABLE t (id int, "Mixed Case" text, place point, v bigint);
INSERT INTO t SELECT n, 'row ' || n, point(n, n), n % 7 FROM generate_series(1, 1000) n;
SELECT gpu.cache('t');
TABLE status;
TABLE loaded;
SELECT offloaded('SELECT v, count(*), max("Mixed Case") FROM t GROUP BY v');
SELECT hits, fallbacks, bytes > 0 AS bytes, last_refresh <= clock_timestamp() AS refreshed
  FROM gpu.cached_tables;
SELECT gpu.cache('t');
SELECT gpu.cache('t', ARRAY['v', 'ID', 'v']);
TABLE loaded;
TABLE gpu.registrations;
SELECT offloaded('SELECT max("Mixed Case") FROM t');
SELECT offloaded('SELECT sum(v) FROM t'), * FROM pages('SELECT sum(v) FROM t');

-- A list follows the renaming of a column.
ALTER TABLE t RENAME v TO value;
ALTER TABLE t RENAME TO renamed;
SELECT gpu.refresh('renamed');
TABLE gpu.registrations;
SELECT offloaded('SELECT sum(value) FROM renamed');
ALTER TABLE renamed RENAME TO t;

-- A change of list or an uncache that is rolled back leaves things as they were.
BEGIN;
SELECT gpu.cache('t', '{"Mixed Case"}');
SELECT offloaded('SELECT max("Mixed Case") FROM t');
ROLLBACK;
SELECT gpu.refresh('t');
TABLE loaded;
BEGIN;
SELECT gpu.uncache('t');
SELECT offloaded('SELECT sum(value) FROM t');
ROLLBACK;
BEGIN;
DROP TABLE t;
ROLLBACK;
SELECT offloaded('SELECT sum(value) FROM t'), * FROM pages('SELECT sum(value) FROM t');

-- Uncaching and caching again in one transaction ends up cached.
BEGIN;
SELECT gpu.uncache('t');
SELECT gpu.cache('t');
COMMIT;
SELECT gpu.refresh('t');
TABLE status;
SELECT gpu.uncache('t');
SELECT gpu.uncache('t');
SELECT gpu.refresh('t');
SELECT offloaded('SELECT sum(value) FROM t');

-- A first registration serves its own transaction, and goes with a rollback.
BEGIN;
SAVEPOINT before;
SELECT gpu.cache('t');
SELECT offloaded('SELECT sum(value) FROM t'), * FROM pages('SELECT sum(value) FROM t');
ROLLBACK TO before;
SELECT offloaded('SELECT sum(value) FROM t');
COMMIT;
TABLE status;

-- A table made in the same transaction is loaded after the commit.
BEGIN;
CREATE TABLE fresh (n int);
INSERT INTO fresh SELECT generate_series(1, 1000);
SELECT gpu.cache('fresh');
SELECT state FROM gpu.cached_tables;
SELECT offloaded('SELECT sum(n) FROM fresh');
COMMIT;
SELECT gpu.refresh('fresh');
SELECT offloaded('SELECT sum(n) FROM fresh'), * FROM pages('SELECT sum(n) FROM fresh');
DROP TABLE fresh;

-- An empty table, and a materialized view.
CREATE TABLE empty (n int);
SELECT gpu.cache('empty');
CREATE MATERIALIZED VIEW summary AS SELECT id FROM t WHERE id <= 300;
SELECT gpu.cache('summary', wait => false);
SELECT gpu.refresh('summary');
TABLE status;
SELECT offloaded('SELECT count(*), sum(n) FROM empty');
SELECT offloaded('SELECT sum(id) FROM summary'), * FROM pages('SELECT sum(id) FROM summary');
DROP MATERIALIZED VIEW summary;

-- What cannot be cached.
CREATE UNLOGGED TABLE unlogged (n int);
CREATE TEMP TABLE temporary (n int);
CREATE TABLE bare ();
CREATE SEQUENCE counter;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
CREATE FOREIGN TABLE remote (n int) SERVER nowhere;
SELECT gpu.cache('unlogged');
SELECT gpu.cache('temporary');
SELECT gpu.cache('status');
SELECT gpu.cache('remote');
SELECT gpu.cache('counter');
SELECT gpu.cache('pg_class');
SELECT gpu.cache('bare');
SELECT gpu.cache('t', ARRAY['id, value']);
SELECT gpu.cache('t', '{id,valeu}');
SELECT gpu.cache('t', '{nothing_like_it}');
SELECT gpu.cache('bare', '{id}');
SELECT gpu.cache('t', '{ctid}');
SELECT gpu.cache('t', '{id,NULL}');
SELECT gpu.cache('t', '{}');
SELECT gpu.cache(NULL);
SELECT gpu.cache(0);
BEGIN READ ONLY;
SELECT gpu.cache('t');
ROLLBACK;
ALTER TABLE empty SET UNLOGGED;
TABLE status;
SELECT offloaded('SELECT count(*) FROM empty');
DROP TABLE unlogged, temporary, bare, empty;
DROP FOREIGN TABLE remote;
DROP SEQUENCE counter;
DROP SERVER nowhere;
DROP FOREIGN DATA WRAPPER nothing;

-- Caching takes a grant and ownership. The views show only what the user may read.
CREATE ROLE regress_gpu_user;
CREATE TABLE own AS SELECT 1 AS n;
ALTER TABLE own OWNER TO regress_gpu_user;
GRANT SELECT ON status, loaded TO regress_gpu_user;
SELECT gpu.cache('t');
SET ROLE regress_gpu_user;
SELECT gpu.cache('own');
RESET ROLE;
GRANT EXECUTE ON FUNCTION gpu.cache, gpu.refresh, gpu.uncache TO regress_gpu_user;
SET ROLE regress_gpu_user;
SELECT gpu.cache('own');
SELECT gpu.cache('t');
SELECT gpu.refresh('t');
SELECT gpu.uncache('t');
DELETE FROM gpu.registration_store;
TABLE status;
RESET ROLE;
GRANT SELECT (id) ON t TO regress_gpu_user;
SET ROLE regress_gpu_user;
TABLE loaded;
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_gpu_user;
TABLE loaded;
RESET ROLE;

DROP OWNED BY regress_gpu_user;
DROP ROLE regress_gpu_user;
DROP TABLE t;
TABLE gpu.registrations;
DROP VIEW status, loaded;
