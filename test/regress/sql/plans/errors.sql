-- An offload neither hides an error of PostgreSQL's nor adds one.
CREATE TABLE t AS SELECT n AS id, n % 7 AS k, 's' || n % 5 AS s FROM generate_series(1, 1000) n;
SELECT gpu.cache('t');
\pset tuples_only on
\pset format unaligned
SET pg_gpu.offload = require;

-- A call needs its privilege in every clause, also in a plan made by another role.
CREATE ROLE regress_gpu_caller;
GRANT SELECT ON t TO regress_gpu_caller;
BEGIN;
REVOKE EXECUTE ON FUNCTION gpu.reverse(text), gpu.group_agg(text, int), sum(int), int4mod FROM PUBLIC;
PREPARE total AS SELECT sum(id) FROM t;
EXECUTE total;
SET ROLE regress_gpu_caller;
\set ON_ERROR_ROLLBACK on
EXECUTE total;
SELECT gpu.reverse(s) FROM t;
SELECT count(*) FROM t WHERE id % 2 = 0;
SELECT count(*) FROM t GROUP BY gpu.reverse(s);
SELECT id FROM t ORDER BY id % 2 LIMIT 1;
SELECT gpu.group_agg(s, id) FROM t;
SELECT count(*) FROM t;
\set ON_ERROR_ROLLBACK off
ROLLBACK;

-- PostgreSQL checks the equality of a grouping key, but not the functions that print a value.
BEGIN;
REVOKE EXECUTE ON FUNCTION int4eq, int4out, textin, int4lt, hashtext FROM PUBLIC;
SET ROLE regress_gpu_caller;
\set ON_ERROR_ROLLBACK on
SELECT count(*) FROM t GROUP BY k;
SELECT DISTINCT k FROM t;
SELECT count(*) FROM t WHERE s IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j');
SELECT max(length(id::text)) FROM t;
SELECT id FROM t ORDER BY id LIMIT 1;
\set ON_ERROR_ROLLBACK off
ROLLBACK;

SELECT operation, offloaded FROM gpu.why('SELECT k INTO copied FROM t GROUP BY k');
SELECT operation, offloaded FROM gpu.why('COPY (SELECT id FROM t ORDER BY k) TO STDOUT');

-- It does not suggest caching a table that cannot be cached.
CREATE UNLOGGED TABLE unlogged (id int);
SELECT reason, hint FROM gpu.why('TABLE unlogged');

-- A value that the engine cannot hold is no reason to evaluate a subquery that no row reaches.
CREATE TABLE wide AS SELECT n AS id, n * 1e40 AS amount FROM generate_series(1, 10) n;
SELECT FROM gpu.cache('wide');
SELECT offloaded($$SELECT count(*) FROM wide
	WHERE CASE WHEN amount < 0 THEN id = (SELECT generate_series(1, 2)) ELSE true END$$);

-- No condition overtakes a comparison of strings whose collations conflict.
CREATE TABLE mixed AS SELECT id, s COLLATE "C" AS a, s COLLATE "POSIX" AS b FROM t;
SELECT FROM gpu.cache('mixed');
SET pg_gpu.offload = force;
SELECT count(*) FROM mixed WHERE a > b AND id < 0;
SELECT count(*) FROM mixed WHERE a = ANY (ARRAY[b]) AND id + 1 < 0;

DROP TABLE t, unlogged, wide, mixed;
DROP ROLE regress_gpu_caller;
