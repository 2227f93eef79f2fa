-- Percentiles, collections, statistics of pairs, and long select lists.
\pset format unaligned
\pset tuples_only on
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/each.sql
\set ECHO all
CREATE TABLE t AS
SELECT n AS id, nullif(n % 7, 3) AS k, nullif(n * 37 % 101, 5) AS v, (n % 13 * 0.25)::float8 AS f,
	   (n % 50 * 0.01)::numeric(8, 2) AS price, nullif('w' || n % 11, 'w0') COLLATE "C" AS w,
	   (1 - n % 3) * 2147483647 AS large, 2000000000 - (n = 70)::int AS steady
  FROM generate_series(1, 5000) n;
SELECT FROM gpu.cache('t');
ANALYZE t;

CREATE TEMP TABLE calls AS SELECT ARRAY[
	'percentile_cont(0.37) WITHIN GROUP (ORDER BY v)', 'percentile_cont(0.5) WITHIN GROUP (ORDER BY f DESC), count(*)',
	'percentile_disc(0.9) WITHIN GROUP (ORDER BY w) FILTER (WHERE f > 1)', 'mode() WITHIN GROUP (ORDER BY price)',
	'percentile_cont(ARRAY[0, 0.25, NULL, 1]) WITHIN GROUP (ORDER BY v)', 'percentile_disc(ARRAY[0.5, 0.1]) WITHIN GROUP (ORDER BY w)',
	'bit_and(v * 2 + 1), bit_or(v)', 'count(DISTINCT (v, w))', 'sum(DISTINCT price), avg(DISTINCT price)',
	$$string_agg(DISTINCT w, ', ')$$, $$string_agg(w, '' ORDER BY v DESC, id)$$, 'array_agg(DISTINCT price)',
	'array_agg(w ORDER BY id DESC) FILTER (WHERE v < 9)'] AS parts;
SELECT pg_temp.each('SELECT k, %s FROM t GROUP BY k', VARIADIC parts) FROM calls;
SELECT pg_temp.each('SELECT %s FROM t WHERE v < 0', VARIADIC parts) FROM calls;
SELECT pg_temp.each('SELECT k FROM t GROUP BY k HAVING %1$s IS NOT NULL ORDER BY %1$s DESC, k LIMIT 3',
	'percentile_cont(0.37) WITHIN GROUP (ORDER BY v)', $$string_agg(w, '' ORDER BY id)$$, 'stddev(price)', 'corr(id, v)');

-- A percentile finds its group's rows whichever way the keys give their slots.
SELECT pg_temp.each('SELECT %s, percentile_cont(0.4) WITHIN GROUP (ORDER BY v), stddev(f)::real, count(DISTINCT w),
							percentile_disc(0.4) WITHIN GROUP (ORDER BY w || v DESC) FROM t WHERE id <> 9 GROUP BY 1',
					'w', 'k + id % 3', 'large', 'f', $$w || 'x'$$, 'length(w) * 2', 'id::bigint * steady');
SELECT offloaded(format('SELECT large, %s FROM t GROUP BY 1',
						string_agg(format('percentile_disc(0.5) WITHIN GROUP (ORDER BY v %% %s)', n), ', ')))
  FROM generate_series(1, 70) n;
EXPLAIN (VERBOSE, COSTS OFF) SELECT k, percentile_cont(0.5) WITHIN GROUP (ORDER BY f DESC) FROM t GROUP BY k;

-- Integers are summed exactly, however large and however close together.
SELECT pg_temp.each(format('SELECT k, %%s(%s)::real FROM t GROUP BY k', arguments), 'corr', 'covar_pop', 'covar_samp',
					'regr_avgx', 'regr_avgy', 'regr_count', 'regr_intercept', 'regr_r2', 'regr_slope', 'regr_sxx', 'regr_sxy', 'regr_syy')
  FROM unnest(ARRAY['v, f', 'v, id', 'large, id']) arguments;
SET pg_gpu.offload = require;
SELECT regr_sxx(id, steady) = 1 - 1 / 5000.0::float8, corr(id, steady * 0) IS NULL FROM t;
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY v) FROM t;
RESET pg_gpu.offload;

-- A constant is taken out of a sum only if no row overflows.
SELECT offloaded('SELECT k, sum(large * 4000000000 + 1), avg(v * -3 - 1), count(v + NULL) FROM t GROUP BY k');
SET pg_gpu.offload = require;
SELECT sum(large + 1) FROM t;
RESET pg_gpu.offload;

-- A select list as long as PostgreSQL allows takes several passes.
SELECT offloaded(format('SELECT k, %s FROM t GROUP BY k', string_agg(format(call, n), ', ')))
  FROM (VALUES ('sum((v - 7) * %1$s + %1$s)', 90), ('sum(v %% %s)', 90), ('avg(price * %s)', 1663), ('count(DISTINCT v / %s)', 70)) lists(call, most),
	   generate_series(1, most) n GROUP BY call ORDER BY call;

-- A longer list of fractions would take seconds to plan.
SELECT offloaded(format('SELECT percentile_disc(%L::float8[]) WITHIN GROUP (ORDER BY v) FROM t', array_agg(n / 2000.0)))
  FROM unnest(ARRAY[1024, 1025]) most, generate_series(1, most) n GROUP BY most ORDER BY most;
DROP TABLE t;

-- A domain over char(n) keeps its padding.
CREATE DOMAIN padded AS char(4);
CREATE TABLE t AS SELECT ('c' || n / 2)::padded AS c FROM generate_series(1, 4) n;
SELECT FROM gpu.cache('t');
SET pg_gpu.offload = require;
SELECT ROW(mode() WITHIN GROUP (ORDER BY c), percentile_disc(0) WITHIN GROUP (ORDER BY c)) FROM t;
RESET pg_gpu.offload;
DROP TABLE t;
DROP DOMAIN padded;
