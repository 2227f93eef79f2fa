-- Window functions and DISTINCT ON. test/differential/analytics.py tries many more at random.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, nullif(n % 7, 3) AS k, nullif(n * 37 % 101, 5) AS v, (n % 13 * 0.25)::float8 AS f,
	   (n % 50 * 0.01)::numeric(8, 2) AS price, 'w' || n % 11 AS w, md5(n::text) COLLATE "C" AS hash
  FROM generate_series(1, 5000) n;
CREATE TABLE names AS SELECT n AS k, 'name ' || n AS name FROM generate_series(0, 5) n;
SELECT FROM gpu.cache('t') a, gpu.cache('names') b;
ANALYZE t, names;

SELECT call, offloaded(format('SELECT id, %s OVER (PARTITION BY k ORDER BY v DESC, id) FROM t', call))
  FROM unnest(ARRAY['row_number()', 'ntile(7)', 'lag(w)', 'lead(v, 3, -1)', 'lag(price, -2)', 'first_value(hash)',
					'last_value(f)', 'sum(v)', 'avg(price)', 'min(hash)', 'stddev(v)', 'bit_or(v)',
					'count(v) FILTER (WHERE f > 1)']) call;

-- Peers share a rank and a running total.
SELECT call, offloaded(format('SELECT id, %s OVER (PARTITION BY w ORDER BY v NULLS FIRST) FROM t', call))
  FROM unnest(ARRAY['rank()', 'dense_rank()', 'percent_rank()', 'cume_dist()', 'sum(price)', 'count(*)']) call;

SELECT frame, offloaded(format($$SELECT id, sum(v) OVER w, max(f) OVER w, count(*) OVER w FROM t
								 WINDOW w AS (PARTITION BY k ORDER BY id %s)$$, frame))
  FROM unnest(ARRAY['ROWS 3 PRECEDING', 'ROWS BETWEEN 2 FOLLOWING AND 900 FOLLOWING',
					'ROWS BETWEEN 1 PRECEDING AND 5 PRECEDING', 'RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING',
					'RANGE 3 PRECEDING', 'ROWS 3 PRECEDING EXCLUDE CURRENT ROW']) frame;

-- Over groups, over a join, twice, and on no rows.
SELECT offloaded('SELECT k, sum(sum(v)) OVER (ORDER BY k), sum(v) / sum(sum(v)) OVER () FROM t GROUP BY k ORDER BY k');
SELECT offloaded('SELECT id, name, rank() OVER (PARTITION BY name ORDER BY v) FROM t LEFT JOIN names USING (k)');
SELECT offloaded('SELECT id, rank() OVER (ORDER BY v), lag(v) OVER (PARTITION BY w ORDER BY id) FROM t');
SELECT offloaded('SELECT id, sum(v) OVER (ORDER BY id) FROM t WHERE v < 0');

-- A limit spares PostgreSQL the long strings of later rows.
SELECT offloaded($$SELECT length(string_agg(hash, ',') OVER (ORDER BY id)) FROM t LIMIT 2$$);

-- DISTINCT drops the keys of a window.
SELECT offloaded('SELECT DISTINCT k, first_value(v) OVER (PARTITION BY k ORDER BY id) FROM t');
SELECT offloaded('SELECT DISTINCT k + 1, sum(v) OVER (PARTITION BY k, w) FROM t ORDER BY 2, 1 FETCH FIRST 2 ROWS WITH TIES');
SELECT offloaded('SELECT * FROM (SELECT DISTINCT rank() OVER (ORDER BY k) FROM t) s, volatile_series(1, 2)');

-- The first rows of each partition, with ties at the bound.
SELECT test, offloaded(format($$SELECT id FROM (SELECT id, rank() OVER w r, row_number() OVER (w ROWS 1 PRECEDING) n FROM t
								WINDOW w AS (PARTITION BY k ORDER BY v DESC NULLS LAST)) s WHERE %s$$, test))
  FROM unnest(ARRAY['r = 1', 'r <= 20', 'r < 1', 'r > 700']) test;
SELECT offloaded('SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY w ORDER BY f, id) n FROM t) s WHERE n <= 2');
SELECT offloaded('SELECT DISTINCT ON (k, w) k, w, hash FROM t ORDER BY k, w, v DESC, id');

-- The rows' own order is PostgreSQL's to give. So is a key's column, where the planner asks for it.
SELECT offloaded('SELECT id, row_number() OVER () FROM t');
SELECT offloaded('SELECT id, count(*) OVER () FROM (SELECT id FROM t ORDER BY v DESC, id) s LIMIT 3');
SELECT offloaded('SELECT id, count(*) OVER (PARTITION BY k) FROM (SELECT id, k FROM t ORDER BY k, id DESC) s LIMIT 3');
SELECT offloaded('SELECT v % 2, v % 2 + 1, nth_value(count(*), 2) OVER (ORDER BY v % 2) FROM t GROUP BY v % 2');

SET pg_gpu.offload = force;
SELECT explained('FORMAT TEXT', 'SELECT id, sum(v) OVER (PARTITION BY k ORDER BY id) FROM t WHERE f > 1');
SELECT operation, offloaded, reason FROM gpu.why('SELECT lag(v, k) OVER (ORDER BY id) FROM t');
SELECT sum(100 / (v - 7)) OVER (ORDER BY id) FROM t;

-- DISTINCT ON evaluates the select list for the groups that it drops too.
SELECT offloaded('SELECT DISTINCT ON (k) k, sum(id) / count(*), avg(price) FROM t GROUP BY k, v ORDER BY k, v');
SELECT DISTINCT ON (k) k, 100 / (v - 50) FROM t GROUP BY k, v ORDER BY k, v;

-- A function that becomes other calls still needs its privilege, even in a plan that was made before.
BEGIN;
CREATE ROLE regress_window_reader;
GRANT SELECT ON t TO regress_window_reader;
SET ROLE regress_window_reader;
PREPARE halves AS SELECT ntile(2) OVER (ORDER BY id) FROM t WHERE id < 3;
EXECUTE halves;
RESET ROLE;
REVOKE EXECUTE ON FUNCTION ntile, mode FROM PUBLIC;
SET ROLE regress_window_reader;
SAVEPOINT revoked;
EXECUTE halves;
ROLLBACK TO revoked;
SELECT mode() WITHIN GROUP (ORDER BY v) FROM t;
ROLLBACK;
DEALLOCATE halves;
RESET pg_gpu.offload;
DROP TABLE t, names;
