-- Results that take many replies, built strings that outgrow the arena, and stopping early.
\pset format unaligned
\pset tuples_only on

-- Runs of NULLs, of empty strings and of long ones, and values that are larger than a reply.
CREATE TABLE t AS
SELECT id, CASE WHEN id IN (1, 20500, 20501, 40000) THEN repeat('é€' || id, huge(800000))
				WHEN id / 1000 % 4 = 1 THEN NULL
				WHEN id / 1000 % 4 = 2 THEN ''
				ELSE repeat(id || 'é', id % 61) END AS s,
	   CASE WHEN id % 700 < 300 THEN substr(int4send(id), 1 + id % 5) END AS b
  FROM generate_series(1, 40000) id;
CREATE TABLE u AS SELECT id, repeat(id || '€', id % 200) AS s FROM generate_series(1, 1500) id;
SELECT FROM gpu.cache('t'), gpu.cache('u') u;

SELECT offloaded('SELECT id, md5(s), b FROM (SELECT * FROM t OFFSET 0) q');
SELECT offloaded($$SELECT row_number() OVER (), id, md5(r), b, n FROM
	(SELECT id, reverse(s) r, b, id / 4.0 n FROM t ORDER BY s DESC, id OFFSET 0) q$$);
SELECT offloaded($$SELECT row_number() OVER (), id, md5(c) FROM
	(SELECT id, s || id c FROM t ORDER BY b, id OFFSET 0) q$$);

-- Every stage builds strings, each time more than the arena has room for.
SELECT offloaded($$SELECT row_number() OVER (), md5(o), n FROM
	(SELECT (s || s) || max(s || id || s) o, count(*) n FROM u WHERE s || s || s NOT LIKE '%7€'
	  GROUP BY s || s HAVING min(id || s) || '.' <> '.' ORDER BY reverse(s || s) || count(*) OFFSET 0) q$$);
SELECT offloaded($$SELECT id, s || id || s FROM u WHERE s || s <> '' ORDER BY reverse(s) || s, id LIMIT 20$$);

-- Cursors that take turns and stop early.
SET pg_gpu.offload = require;
BEGIN;
DECLARE up CURSOR FOR SELECT id, left(s || id, 12) FROM t ORDER BY id;
DECLARE down CURSOR FOR SELECT id, right(s, 12) FROM t ORDER BY id DESC;
FETCH 2 up;
FETCH 2 down;
MOVE 20497 up;
CLOSE down;
FETCH 3 up;
COMMIT;

-- A timeout stops one sort while it hands out its rows, of which there are 80 GB.
CREATE TABLE many AS SELECT id, 'ab' || id % 1000 AS s FROM generate_series(1, 200000) id;
SELECT FROM gpu.cache('many');
\set endless 'SELECT s, CASE WHEN id > 0 THEN (SELECT repeat(''x'', 400000)) END FROM many ORDER BY reverse(s), id'
SELECT explained('FORMAT TEXT', :'endless');
SELECT clock_timestamp() AS started \gset
SET statement_timeout = '200ms';
EXPLAIN ANALYZE :endless;
RESET statement_timeout;
SELECT clock_timestamp() - :'started' < '5s';
RESET pg_gpu.offload;
SELECT offloaded('SELECT id, s FROM many ORDER BY reverse(s), id LIMIT 1000');

DROP TABLE t, u, many;
