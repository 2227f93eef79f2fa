-- Grouping sets, and UNION, INTERSECT and EXCEPT.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, nullif(n % 7, 3) AS k, nullif(n * 37 % 101, 5) AS v, nullif('w' || n % 4, 'w0') AS w
  FROM generate_series(1, 5000) n;
SELECT FROM gpu.cache('t');
ANALYZE t;

SELECT sets, offloaded(format('SELECT k, w, grouping(k, w), count(*), avg(v), count(DISTINCT v) FROM t GROUP BY %s', sets))
  FROM unnest(ARRAY['ROLLUP (k, w)', 'CUBE (k, w)', 'k, ROLLUP (w)', 'GROUPING SETS (k, w, (), k)']) sets;
SELECT offloaded('SELECT k, w, sum(v) FROM t GROUP BY CUBE (k, w) HAVING grouping(k) = 0 AND sum(v) > 9000 ORDER BY 3, 1, 2 LIMIT 5');
SELECT offloaded('SELECT k, percentile_disc(0.5) WITHIN GROUP (ORDER BY v) FROM t GROUP BY ROLLUP (k)');

-- The empty set has a group even of no rows.
SELECT offloaded('SELECT k, count(*), sum(v) FROM t WHERE v < 0 GROUP BY ROLLUP (k)');

SELECT operation, offloaded(format('SELECT k, w FROM t WHERE v < 9 %s SELECT v, w FROM t WHERE id < 2500', operation))
  FROM unnest(ARRAY['UNION', 'INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL']) operation;
SELECT offloaded('SELECT count(*) FROM (SELECT v FROM t EXCEPT (SELECT k FROM t UNION SELECT id FROM t WHERE id > 50)) s');
SELECT offloaded('SELECT k FROM t INTERSECT SELECT v FROM t WHERE v < 0');
SELECT offloaded('SELECT k::bigint FROM t UNION SELECT v FROM t ORDER BY 1 DESC LIMIT 3');

-- UNION ALL keeps the order of each branch.
SELECT offloaded('(SELECT id FROM t ORDER BY id DESC) UNION ALL (SELECT id::bigint FROM t ORDER BY id) LIMIT 5002');
SELECT rows_under('force', '(SELECT id FROM t WHERE id < 4 ORDER BY id DESC) UNION ALL SELECT 0::bigint FROM t WHERE id = 1');
DROP TABLE t;
