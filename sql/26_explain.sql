-- EXPLAIN, gpu.why and the choice by cost.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, n % 10 AS k, 'v' || n % 4 AS v, 1.5::money AS price, n AS extra FROM generate_series(1, 50000) n;
ALTER TABLE t ADD PRIMARY KEY (id);
CREATE TABLE tiny AS SELECT generate_series(1, 100) AS k;
CREATE TABLE uncached (k int);
ANALYZE t, tiny;
SELECT FROM gpu.cache('t', '{id,k,v}'), gpu.cache('tiny') tiny;

EXPLAIN (COSTS OFF)
SELECT v, sum(k) FROM t WHERE id > 5 AND v LIKE 'v%' GROUP BY v HAVING count(*) > 1 AND stddev(k) > 2
 ORDER BY 2 DESC NULLS LAST, v COLLATE "C" LIMIT 2;
EXPLAIN (COSTS OFF, VERBOSE) SELECT upper(reverse(v)) FROM t x ORDER BY k NULLS FIRST LIMIT 2;
EXPLAIN (COSTS OFF) SELECT id FROM t WHERE k = 1 AND id # 1 = 2;
SELECT explained('FORMAT JSON', 'SELECT k FROM t WHERE id % 2 = 0 GROUP BY k ORDER BY k');

-- What ANALYZE adds, with the figures that vary masked.
CREATE FUNCTION analyzed(options text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	plan text;
BEGIN
	FOR plan IN EXECUTE format('EXPLAIN (ANALYZE, BUFFERS OFF, %s) SELECT count(*) FROM t', options) LOOP
		RETURN QUERY SELECT regexp_replace(trim(line), 'cuda|cpu|\d+\.\d+', '_')
					   FROM string_to_table(plan, E'\n') line WHERE line ~ 'Device|Pages|Kernel|Fallback';
	END LOOP;
END $$;
SELECT analyzed('TIMING OFF');
SELECT analyzed('FORMAT ' || format) FROM unnest('{text,json,yaml,xml}'::text[]) format;
DROP FUNCTION analyzed;

-- By cost, a lookup and a tiny table stay with PostgreSQL, and so does an updatable cursor.
EXPLAIN (COSTS OFF) SELECT v FROM t WHERE id = 7;
EXPLAIN (COSTS OFF) SELECT v FROM t ORDER BY id LIMIT 3;
EXPLAIN (COSTS OFF) SELECT v FROM t LIMIT 3;
SELECT * FROM explained('FORMAT TEXT', 'SELECT max(id) FROM t') line WHERE line !~ 'NOT NULL';
EXPLAIN (COSTS OFF) SELECT count(*) FROM tiny;
BEGIN;
DECLARE c CURSOR FOR SELECT id FROM t WHERE k = 3;
FETCH c;
UPDATE t SET k = 4 WHERE CURRENT OF c;
ROLLBACK;

-- An offloaded plan is not compiled.
SET jit_above_cost = 0;
CREATE FUNCTION is_compiled(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	RETURN plan->0 ? 'JIT';
END $$;
SELECT is_compiled('SELECT avg(k) + 1 FROM t');
DROP FUNCTION is_compiled;
RESET jit_above_cost;

SELECT * FROM gpu.why('SELECT v, count(*) FROM t WHERE k > $1 GROUP BY v ORDER BY 2 LIMIT $2;');
SELECT * FROM gpu.why('EXPLAIN SELECT v FROM t WHERE id = 7');
SELECT * FROM gpu.why('SELECT * FROM uncached');
SET pg_gpu.offload = require;
SELECT * FROM gpu.why('SELECT sum(extra) FROM t');
SELECT * FROM gpu.why('SELECT sum(price) FROM t');
SELECT * FROM gpu.why('SELECT bit_or(k) FROM t');
SELECT * FROM gpu.why('SELECT count(*) FROM t WHERE quote_ident(v) = ''1''');
SELECT * FROM gpu.why('SELECT v FROM t ORDER BY k::text COLLATE "en-x-icu"');
SELECT * FROM gpu.why('SELECT count(*) FROM t JOIN tiny USING (k)');
SELECT * FROM gpu.why('DELETE FROM t');
SELECT count(*) FROM t;
SET pg_gpu.offload = off;
SELECT * FROM gpu.why('SELECT count(*) FROM t');
RESET pg_gpu.offload;
SELECT * FROM gpu.why('');
SELECT * FROM gpu.why('SELECT 1; SELECT 2');
SELECT * FROM gpu.why('DROP TABLE t');
SELECT * FROM gpu.why('SELECT missing FROM t');

-- The cost counts the pages that have changed.
SELECT * FROM gpu.why('SELECT id FROM t WHERE k = 1');
UPDATE t SET k = k WHERE id % 10 = 0;
SELECT * FROM gpu.why('SELECT id FROM t WHERE k = 1');
DROP TABLE t, tiny, uncached;
