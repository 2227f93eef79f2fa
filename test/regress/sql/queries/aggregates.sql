-- Exact averages and variances, DISTINCT, and what the engine does with the groups.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/each.sql
\set ECHO all
CREATE TABLE t AS
SELECT n AS id, width_bucket(n, '{2,3,5,10,50,200,1000}') AS k, (n * 37 % 201 - 100)::int2 AS s,
	   nullif(n * 7919 % 100003, 7919) AS i, n * 7919 % 1009 * 1000003::int8 AS l,
	   (n * 31 % 977 / 8.0)::numeric(10, 3) AS p, round(n % 89 / 7.0, n % 4) AS v,
	   (1e9 + n % 17 / 4.0)::float8 AS d, (n % 13)::float4 AS r, 'w' || n % 23 AS w
  FROM generate_series(1, 2000) n;
INSERT INTO t (id, k, i, v, d) VALUES (0, 10, 5, 'NaN', 'NaN'), (0, 11, 5, 2.50, 'Infinity'),
	(0, 11, 5, 2.5, 1), (0, 12, 2147483647, 1e-7, 3), (0, 12, -2147483648, 3e-7, 3), (0, 13, 1, 1, 1),
	(0, 14, 1, 'NaN', 1), (0, 14, 2, 1, 1);
CREATE TABLE wide (k int, l int8, v numeric, d float8);
INSERT INTO wide VALUES (1, 9223372036854775807, 1e28, 1e200), (1, 9223372036854775807, 0, -1e200),
	(1, 1, 1, 0), (2, 1e14, 1e14, 1), (2, 1e14 + 1, 1e14, 2), (2, -1e14, 1, 3);
SELECT FROM gpu.cache('t'), gpu.cache('wide') w;

SELECT pg_temp.each('SELECT k, sum(%1$s), avg(%1$s), variance(%1$s), var_samp(%1$s), var_pop(%1$s),
	stddev(%1$s), stddev_samp(%1$s), stddev_pop(%1$s), stddev(%1$s) FILTER (WHERE s > 0) FROM t GROUP BY k',
	's', 'i', 'l', 'p', 'v');
SELECT pg_temp.each('SELECT stddev(%1$s), stddev_pop(%1$s), avg(%1$s) FROM t GROUP BY id %% 700', 'i', 'l', 'p');
SELECT offloaded('SELECT avg(p), stddev(i), var_pop(d), count(DISTINCT w) FROM t WHERE id < 0');

-- Floats agree but for rounding, even when the spread is tiny beside the mean.
SELECT pg_temp.each('SELECT k, %1$s(d)::numeric(20, 4), %1$s(r)::numeric(20, 8) FROM t GROUP BY k',
	'variance', 'var_samp', 'var_pop', 'stddev', 'stddev_samp', 'stddev_pop');
SELECT offloaded('SELECT k FROM t WHERE k > 3 GROUP BY k HAVING variance(r) > 1 ORDER BY stddev(r) LIMIT 3');

-- The last step may need more digits than the engine has; a square may not.
SELECT offloaded('SELECT sum(l), avg(l), avg(v) FROM wide GROUP BY k');
SELECT offloaded('SELECT variance(l), stddev(v) FROM wide WHERE k = 2');
SELECT offloaded('SELECT variance(l) FROM wide');
SET pg_gpu.offload = require;
SELECT variance(d) FROM wide;
RESET pg_gpu.offload;

SELECT pg_temp.each('SELECT k, %s, count(*) FROM t GROUP BY k',
	'count(DISTINCT s), count(s), count(DISTINCT w), count(DISTINCT v), count(DISTINCT d)',
	'sum(DISTINCT s), sum(s), avg(DISTINCT s), avg(s), sum(DISTINCT l)', 'count(DISTINCT i % 10)',
	'count(DISTINCT w) FILTER (WHERE s > 50)', 'max(DISTINCT p), bool_or(DISTINCT s > 99)',
	'sum(DISTINCT p)', 'variance(DISTINCT s)', 'sum(s ORDER BY i)');

-- The engine filters, sorts and limits the groups by these.
CREATE FUNCTION pg_temp.ranked(value text) RETURNS text LANGUAGE sql
RETURN format('SELECT k, %1$s FROM t WHERE k <> 12 GROUP BY k HAVING %1$s IS DISTINCT FROM 0.5 ORDER BY 2 DESC, k LIMIT 11', value);
SELECT value, offloaded(pg_temp.ranked(value)),
	   (SELECT string_agg(substring(line FROM '\w[\w ]*\w'), ', ') FROM pg_temp.plan(pg_temp.ranked(value)) line)
  FROM unnest(ARRAY['avg(s)', 'avg(l)', 'avg(v)', 'sum(l)', 'round(avg(p), 2)', 'sum(p) / count(*)',
					'variance(s)', 'var_pop(v)', 'variance(v)', 'count(DISTINCT w)', 'stddev(s)',
					'avg(p)::float8']) value;
DROP TABLE t, wide;
