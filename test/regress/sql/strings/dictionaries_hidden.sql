-- A dictionary holds strings that a query must not see. None of them shows, or causes an error.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t (id int, owner text, v text) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT i, 'regress_reader', i % 5 FROM generate_series(1, 2000) i;
INSERT INTO t VALUES (0, 'someone', 'secret(');
SELECT FROM gpu.cache('t');

-- Filtered out, or passed over by CASE or FILTER.
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM t WHERE id > 0$$);
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM t WHERE initcap(v) ~ '^\d+$'$$);
SELECT offloaded($$SELECT sum(CASE WHEN v !~ '\D' THEN initcap(v)::int END), max(initcap(v)::int) FILTER (WHERE id > 0) FROM t$$);
SELECT offloaded($$SELECT '123' ~ v, count(*) FROM t WHERE id > 0 GROUP BY 1$$);

-- A row that does reach the entry raises PostgreSQL's own error.
SET pg_gpu.offload = force;
SELECT sum(initcap(v)::int) FROM t;
SELECT count(*) FROM t WHERE '123' ~ v;
RESET pg_gpu.offload;

-- Row security and barriers admit only leakproof functions, and the engine's own operators.
CREATE ROLE regress_reader;
CREATE VIEW barrier WITH (security_barrier) AS SELECT id, v FROM t WHERE initcap(owner) ILIKE 'REGRESS%';
GRANT SELECT ON t, barrier TO regress_reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (owner = 'regress_reader');
SET ROLE regress_reader;
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM t$$);
SELECT offloaded($$SELECT initcap(v), count(*) FROM t GROUP BY 1$$);
SELECT offloaded($$SELECT md5(v), count(*) FROM t WHERE v < '3' COLLATE "en-x-icu" GROUP BY 1$$);
SELECT offloaded($$SELECT count(*) FROM t WHERE md5(v) LIKE 'c%'$$);
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM barrier$$);
SET pg_gpu.offload = force;
SELECT operation, offloaded, reason FROM gpu.why($$SELECT count(*) FROM t WHERE initcap(v) ~ 'x'$$);
SELECT operation, offloaded, reason FROM gpu.why($$SELECT * FROM barrier$$);
RESET pg_gpu.offload;
RESET ROLE;

-- A parent's policy covers its children.
CREATE TABLE parent (LIKE t);
ALTER TABLE t INHERIT parent;
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON parent USING (owner = 'regress_reader');
GRANT SELECT ON parent TO regress_reader;
SET ROLE regress_reader;
SET pg_gpu.offload = force;
SELECT offloaded, reason FROM gpu.why($$SELECT id FROM parent WHERE initcap(v) ~ 'x'$$)
 WHERE relation = 't'::regclass AND operation = 'filter';
RESET pg_gpu.offload;
RESET ROLE;
ALTER TABLE t NO INHERIT parent;

-- Dead, whether or not the cache has caught up.
DELETE FROM t WHERE id = 0;
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM t$$);
SELECT FROM gpu.refresh('t');
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM t$$);

-- New strings on changed pages, which stay in the dictionary after their transaction is undone.
BEGIN;
INSERT INTO t VALUES (-1, 'Nobody', 'uncommitted'), (-2, 'NOBODY', '77'), (-3, NULL, NULL);
SELECT offloaded($$SELECT initcap(owner), max(upper(v)), count(*) FROM t GROUP BY 1$$);
SELECT cached > 0, heap > 0 FROM pages($$SELECT count(*) FROM t WHERE initcap(v) ILIKE 'UN%'$$);
ROLLBACK;
SELECT offloaded($$SELECT initcap(owner), sum(initcap(v)::int) FROM t GROUP BY 1$$);

-- The dictionary grows between two executions of one node, whose results are kept.
CREATE FUNCTION add_string(i int) RETURNS int LANGUAGE plpgsql SET pg_gpu.offload = require AS $$
BEGIN
	INSERT INTO t VALUES (i, 'new', 'X' || i);
	RETURN (SELECT count(*) FROM t WHERE initcap(v) ~ '^X');
END $$;
SET pg_gpu.offload = require;
SELECT add_string(i), (SELECT sum(coalesce(initcap(v)::int, 1000000)) FROM t WHERE id > i) FROM generate_series(1, 3) i;
RESET pg_gpu.offload;

-- A cancel is not taken for an entry's error, though no row is wanted.
CREATE TABLE slow AS SELECT i, repeat('a', 20000) || i % 1000 AS s FROM generate_series(1, 2000) i;
SELECT FROM gpu.cache('slow');
SET pg_gpu.offload = require;
SET statement_timeout = '50ms';
SELECT count(*) FROM slow WHERE i < 0 AND regexp_replace(s, '(a)\1', 'b', 'g') = '';
RESET statement_timeout;
SELECT count(*) FROM slow WHERE right(s, 3) = '999';
RESET pg_gpu.offload;

DROP VIEW barrier;
DROP TABLE t, parent, slow;
DROP FUNCTION add_string;
DROP ROLE regress_reader;
