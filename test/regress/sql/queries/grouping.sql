-- GpuAgg.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t (k int, v int);
INSERT INTO t VALUES (0, 4), (0, NULL), (NULL, NULL), (-1, 2);
CREATE TABLE wide (k int, l int8, d float8, r float4);
INSERT INTO wide VALUES
	(1, 9223372036854775807, 1e200, 3e38), (1, 9223372036854775807, -1e200, 3e38),
	(2, -9223372036854775808, '-0', '-0'), (2, -9223372036854775808, '-0', '-0'),
	(3, 1, 0, 1.5), (3, -2, 'NaN', 2), (4, NULL, '-NaN', NULL), (4, NULL, NULL, 'Infinity'),
	(5, 0, 'Infinity', 0);
CREATE TABLE m AS
SELECT n AS id, nullif(n % 7, 0) AS a, nullif('k' || n % 5, 'k0') AS t, nullif(n % 3, 0) = 1 AS b,
	   (n % 100)::int2 AS s, nullif(n % 11, 0) * 1000000007::int8 AS l, (n % 13 / 4.0)::float8 AS d,
	   (n % 9 / 2.0)::float4 AS r, int4send(n % 4) AS y
  FROM generate_series(1, 2000) n;
ALTER TABLE m ADD PRIMARY KEY (id);
CREATE TABLE nothing (k int, v int);
SELECT FROM gpu.cache('t'), gpu.cache('wide') w, gpu.cache('m') m, gpu.cache('nothing') n;

SET pg_gpu.offload = require;
SELECT k, count(*), count(v), sum(v), avg(v), min(v), max(v) FROM t GROUP BY k ORDER BY k;
SELECT k, sum(l), avg(l) FROM wide GROUP BY k ORDER BY k;
SELECT sum(d), avg(d), sum(r), avg(r) FROM wide WHERE k = 2;
SELECT d + 0, n FROM (SELECT d, count(*) n FROM wide WHERE k > 1 GROUP BY d ORDER BY d) groups;
SELECT avg(d) FROM wide WHERE k = 1;
SELECT sum(r) FROM wide WHERE k = 1;
RESET pg_gpu.offload;
SELECT offloaded($$SELECT k, sum(d), min(d), max(d), min(r), max(r) FROM wide WHERE k <> 4 GROUP BY k$$);
SELECT offloaded($$SELECT k, sum(l) FROM wide GROUP BY k ORDER BY 2$$);

-- Each aggregate, of each type, under each kind of key.
SELECT offloaded(format('SELECT %s, count(*), count(t), sum(s), sum(a), sum(l), sum(d), sum(r), avg(s),
	avg(a), avg(l), avg(d), avg(r), min(s), max(a), min(l), max(d), min(r), min(t), max(t), bool_and(b),
	bool_or(b) FROM m GROUP BY %1$s', keys))
  FROM unnest(ARRAY['a', 't', 'b', 'l', 'd', 'r', 'y', 'a, t, b', 'reverse(t), id % 2']) keys;

-- No keys, no rows, or no aggregates.
SELECT offloaded($$SELECT count(*), sum(a), avg(l), max(t) FROM m$$);
SELECT offloaded($$SELECT count(*), sum(a), avg(l), avg(d), max(t) FROM m WHERE id < 0$$);
SELECT offloaded($$SELECT count(*), sum(v), count(*) + (SELECT 5) FROM nothing$$);
SELECT offloaded($$SELECT k, count(*) FROM nothing GROUP BY k$$);
SELECT offloaded($$SELECT 1 FROM m HAVING count(*) > 5$$);
SELECT offloaded($$SELECT count(*) FROM m WHERE now() < '2000-01-01'$$);
SELECT offloaded($$SELECT CASE WHEN false THEN count(*) END FROM m$$);
SELECT offloaded($$SELECT 1 FROM m HAVING true$$);
SELECT offloaded($$SELECT count(*) FROM m HAVING now() IS NULL$$);
SELECT offloaded($$SELECT a FROM m GROUP BY a HAVING a > 2$$);
SELECT offloaded($$SELECT a FROM m GROUP BY a$$);
SELECT offloaded($$SELECT DISTINCT a, t FROM m$$);
SELECT offloaded($$SELECT DISTINCT a FROM m ORDER BY a DESC LIMIT 3$$);
SELECT offloaded($$SELECT id, t, sum(a) FROM m GROUP BY id$$);

-- FILTER, HAVING and expressions over the groups.
SELECT offloaded($$SELECT t, count(*) FILTER (WHERE b), sum(100 / s) FILTER (WHERE s <> 0) FROM m GROUP BY t$$);
SELECT offloaded($$SELECT a + 1, sum(s) / count(*), round(avg(l), 2), upper(max(t)) FROM m GROUP BY a$$);
SELECT offloaded($$SELECT s, count(b) FROM m GROUP BY s HAVING count(b) > 13 AND avg(d) > 1.4$$);
SELECT offloaded($$SELECT s FROM m GROUP BY s HAVING avg(a) > 3.5 ORDER BY s DESC LIMIT 5$$);
SELECT offloaded($$SELECT s, sum(l) FROM m GROUP BY s ORDER BY 2 DESC, 1 LIMIT 5 OFFSET 2$$);
SELECT offloaded($$SELECT s, avg(a) FROM m GROUP BY s ORDER BY 2, 1 LIMIT 5$$);
SELECT offloaded($$SELECT a, rank() OVER (ORDER BY sum(s)), generate_series(1, 2) FROM m GROUP BY a$$);
SELECT offloaded($$SELECT DISTINCT count(*) FROM m GROUP BY a$$);
SELECT offloaded($$SELECT a, (SELECT count(*) FROM generate_series(1, max(m.a))) FROM m GROUP BY a$$);
SELECT offloaded($$SELECT min(id), max(id) FROM m$$);

-- PostgreSQL groups these, above a GpuScan.
SELECT offloaded($$SELECT a, bit_xor(id) FROM m GROUP BY a$$);
SELECT offloaded($$SELECT a, count(*) FROM m WHERE s # 1 > 2 GROUP BY a$$);
-- Before PostgreSQL 18 the planner merges this key into the larger AND, and only the scan is offloaded.
SELECT replace(offloaded($$SELECT count(*) > 0 AND (b AND a > 1) FROM m GROUP BY b AND a > 1$$), 'Agg', 'Scan');

-- gpu.group_agg reads the cache in place.
SELECT offloaded(format('SELECT * FROM unnest((SELECT gpu.group_agg(%s) FROM m))', arguments))
  FROM unnest(ARRAY['a, s', 'l, a', 't, l', 't, d', 'a, r', 'reverse(t), s + 1']) arguments;
SELECT offloaded($$SELECT (unnest(gpu.group_agg(t, a) FILTER (WHERE t IS NOT NULL))).* FROM m WHERE b$$);
SELECT offloaded($$SELECT * FROM unnest((SELECT gpu.group_agg(k, l) FROM wide))$$);
SELECT offloaded($$SELECT gpu.group_agg(k, v) FROM nothing$$);
SELECT offloaded($$SELECT cardinality(gpu.group_agg(k, v)) FROM t HAVING gpu.group_agg(k, v) IS NOT NULL$$);
SELECT offloaded($$SELECT * FROM unnest((SELECT gpu.group_agg(k, v::numeric) FROM t))$$);
SELECT offloaded($$SELECT b, cardinality(gpu.group_agg(a, s)) FROM m GROUP BY b$$);

-- No row is lost or counted twice at a boundary of rows or of groups.
CREATE TABLE sized (n int);
\set check 'SELECT FROM gpu.cache(''sized''); SELECT offloaded(''SELECT n % 128, count(*), sum(n) FROM sized GROUP BY 1''), offloaded(''SELECT n % 129, count(*), sum(n) FROM sized GROUP BY 1''), heap FROM pages(''SELECT count(*) FROM sized'')'
INSERT INTO sized SELECT generate_series(1, 63);
:check;
INSERT INTO sized VALUES (64);
:check;
INSERT INTO sized VALUES (65);
:check;
INSERT INTO sized SELECT generate_series(66, 65537);
:check;
INSERT INTO sized SELECT generate_series(65538, 131073);
:check;

-- More groups than one reply holds.
SET pg_gpu.offload = require;
SELECT count(*), sum(n_rows), sum(sum) FROM unnest((SELECT gpu.group_agg(n, n) FROM sized));
SELECT count(*), sum(mean), sum(total)
  FROM (SELECT avg(n) mean, sum(n::int8) total FROM sized GROUP BY n) groups;
RESET pg_gpu.offload;
DROP TABLE t, wide, m, nothing, sized;
