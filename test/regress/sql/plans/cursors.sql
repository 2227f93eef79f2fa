-- Cursors over Gpu nodes, and many scans open at once.
CREATE TABLE t AS SELECT n AS id, n % 7 AS k FROM generate_series(1, 1000) n;
SELECT gpu.cache('t');
\pset tuples_only on
\pset format unaligned
SET pg_gpu.offload = require;

-- WHERE CURRENT OF never passes over a row in silence, whichever way the node made it.
BEGIN;
DECLARE plain CURSOR FOR SELECT id FROM t WHERE k = 2;
DECLARE projected CURSOR FOR SELECT ARRAY[id] FROM t WHERE k = 2;
DECLARE sorted CURSOR FOR SELECT id FROM t ORDER BY id;
DECLARE fallen_back CURSOR FOR SELECT 1 / (id - 1000) FROM t;
SET LOCAL pg_gpu.offload = force;
DECLARE locking CURSOR FOR SELECT id FROM t FOR UPDATE;
MOVE plain; MOVE projected; MOVE sorted; MOVE fallen_back; MOVE locking;
\set ON_ERROR_ROLLBACK on
DELETE FROM t WHERE CURRENT OF plain;
DELETE FROM t WHERE CURRENT OF projected;
DELETE FROM t WHERE CURRENT OF sorted;
DELETE FROM t WHERE CURRENT OF fallen_back;
DELETE FROM t WHERE CURRENT OF locking RETURNING id;
\set ON_ERROR_ROLLBACK off
ROLLBACK;

-- By default a cursor that PostgreSQL could update through is left to it, and no other is.
SET pg_gpu.offload = auto;
CREATE TABLE jobs (id int PRIMARY KEY, state text) PARTITION BY RANGE (id);
CREATE TABLE jobs_low PARTITION OF jobs FOR VALUES FROM (0) TO (5000);
CREATE TABLE jobs_high PARTITION OF jobs FOR VALUES FROM (5000) TO (20000);
INSERT INTO jobs SELECT n, CASE WHEN n % 3 = 0 THEN 'todo' END FROM generate_series(1, 10000) n;
CREATE VIEW todo WITH (security_barrier) AS SELECT id FROM jobs_low WHERE state = 'todo';
ANALYZE jobs;
SELECT FROM gpu.cache('jobs');
CREATE FUNCTION updated_through(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
	c refcursor;
	updated int;
BEGIN
	OPEN c FOR EXECUTE query;
	MOVE c;
	UPDATE jobs_low SET state = state WHERE CURRENT OF c RETURNING id INTO updated;
	RETURN updated;
END $$;
CREATE FUNCTION left_alone(query text) RETURNS boolean RETURN EXISTS
	(SELECT FROM gpu.why('DECLARE c CURSOR FOR ' || query) WHERE reason LIKE '%WHERE CURRENT OF');
BEGIN;
SELECT left_alone(query), updated_through(query) % 3 FROM unnest(ARRAY[
	$$SELECT id FROM jobs_low WHERE state = 'todo' ORDER BY id LIMIT 10$$,
	$$SELECT id FROM jobs_low WHERE state = 'todo' ORDER BY id DESC$$,
	$$SELECT id FROM jobs_low WHERE state = 'todo' ORDER BY state$$,
	$$SELECT id FROM jobs WHERE state = 'todo' ORDER BY id LIMIT 10$$,
	$$SELECT * FROM (SELECT id FROM jobs_low WHERE state = 'todo' LIMIT 5) s WHERE id > 3$$,
	$$SELECT id FROM todo UNION ALL SELECT id FROM t$$]) query;
ROLLBACK;
SELECT bool_or(left_alone(query)) FROM unnest(ARRAY[
	'SELECT id FROM jobs ORDER BY state COLLATE "C", id', 'SELECT state, count(*) FROM jobs GROUP BY 1',
	'SELECT t.id FROM t JOIN jobs_low USING (id)', 'WITH w AS MATERIALIZED (TABLE t) TABLE w',
	'SELECT sum(id) FROM todo']) query;
SET pg_gpu.offload = force;
DROP FUNCTION updated_through, left_alone;
DROP VIEW todo;
DROP TABLE jobs;

-- Each of these scans stays open, since its Limit never reads to the end.
SELECT string_agg(format('(SELECT id FROM t WHERE id > %s ORDER BY id LIMIT 1)', n), ' UNION ALL ')
	AS many FROM generate_series(1, 400) n \gset
SELECT rows_under('force', :'many') = rows_under('off', :'many');
SELECT DISTINCT node->>'Fallback' FROM gpu_nodes(:'many') node ORDER BY 1;
SELECT offloaded('SELECT count(*) FROM t');

DROP TABLE t;
