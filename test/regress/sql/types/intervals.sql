-- Intervals that are NULL because one operand is. test/differential/values.py has the rest.
\pset format unaligned
\pset tuples_only on
CREATE TABLE t AS
SELECT n AS id, timestamp '2020-01-01' + n * interval '25 hours' AS ended, nullif(n % 3, 0) AS breaks,
	   nullif(n % 4, 0) * interval '12 hours' AS span
  FROM generate_series(1, 12) n;
SELECT FROM gpu.cache('t');

-- The days of a difference are not summed if what is added to it is NULL.
\set worked '(ended - ''2020-01-01'' - breaks * interval ''1 hour'')'
SET pg_gpu.offload = require;
SELECT sum(:worked) = '48 days 36 hours', avg(:worked) = '6 days 4.5 hours' FROM t;
RESET pg_gpu.offload;
SELECT offloaded(format('SELECT id, sum(%s) OVER (ORDER BY id ROWS 2 PRECEDING) FROM t', :'worked'));

-- A NULL constant or parameter is compared like any other.
SELECT offloaded($$SELECT id, span IN ('1 day', NULL) FROM t GROUP BY 1, 2$$);
SELECT offloaded('SELECT count(*) FROM t WHERE span IS DISTINCT FROM (SELECT NULL::interval)');
SELECT offloaded('SELECT id, (SELECT count(*) FROM t b WHERE b.span = a.span) FROM t a');
DROP TABLE t;
