-- numeric: values, arithmetic and casts.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/each.sql
\set ECHO all
CREATE TABLE t (id int, a numeric, b numeric, p numeric(15, 2), i int, l int8, d float8);
INSERT INTO t
SELECT row_number() OVER (), a, b, a * 7, b * 3, a * 100, a / 2
  FROM unnest('{0,0.00,1,1.0,-1.5,2.5,0.005,-0.4,9999.9999,10000,123456.789,NULL}'::numeric[]) a,
	   unnest('{1,-3,0.7,10000.00,0.0001,12.345,NULL}'::numeric[]) b;
INSERT INTO t VALUES (100, 'NaN', 2, 'NaN', 1, 1, 'NaN'), (101, 3, 'NaN', 0, 1, 1, '-0'),
	(102, 1, 1, 1, 1, 1, 1e300), (103, 1, 1, 1, 1, 1, '-Infinity'), (104, 1, 1, 1, 1, 1, -0.5);

-- Every place of the point, among digits of every length, in both of the stored forms.
CREATE TABLE digits AS
SELECT (sign || left('3960140812570132168796771975', n) || 'e' || e)::numeric AS v
  FROM unnest('{"",-}'::text[]) sign, generate_series(1, 28) n, generate_series(-70, 27) e
 WHERE n + e <= 28;
INSERT INTO digits VALUES (39614081257132168796771975167), (-39614081257132168796771975167),
	(0e-100), (1e-100), (1.0000000000000000000000000000), (10000000000000000000000000000);
CREATE TABLE cases (k int, v numeric);
INSERT INTO cases VALUES (1, 'NaN'), (1, 2.50), (2, 1e18), (2, 0.01), (3, 1.0), (3, 1.00), (4, 5), (4, 6);
CREATE TABLE unfit (k int, v numeric);
INSERT INTO unfit VALUES (0, 1.5), (1, 'Infinity'), (2, '-Infinity'), (3, 39614081257132168796771975168),
	(4, 1e-101), (5, 1e40), (6, repeat('7', 20000)::numeric), (7, 3e28), (7, 3e28);
SELECT FROM gpu.cache('t'), gpu.cache('digits') d, gpu.cache('cases') c, gpu.cache('unfit') u;

SELECT offloaded('SELECT v, numeric_send(v) FROM digits');
SELECT offloaded('SELECT v = 0, trim_scale(v) FROM digits ORDER BY v');

SET pg_gpu.offload = require;
SELECT k, sum(v), avg(v), max(v) > 2 FROM cases GROUP BY k ORDER BY k;
SELECT min(v), max(v) FROM cases WHERE k = 1;
SELECT v = 1, count(*), sum(v) FROM cases WHERE k = 3 GROUP BY v;
RESET pg_gpu.offload;
SELECT offloaded('SELECT k, sum(v), avg(v), count(DISTINCT v) FROM cases GROUP BY k ORDER BY 2');

-- A value or a sum that does not fit matters only to a query that reaches it.
SELECT k, offloaded(format('SELECT sum(v) FROM unfit WHERE k = %s', k)) FROM generate_series(0, 7) k;
SELECT offloaded('SELECT count(*) FROM t WHERE a < 1e40');
SELECT offloaded($$SELECT count(*) FROM t WHERE a < (SELECT 'Infinity'::numeric)$$);

SELECT pg_temp.computed('a + b', 'a - b', 'a * b', 'a / b', 'a % b', 'mod(p, b)', '-a', 'abs(a)', '@ a',
	'p * (1 - b) * (1 + a)', 'a + i', 'l * b', 'i::int2::numeric', 'a = b', 'a <> b', 'a < b', 'a <= p',
	'a > 1', 'a >= 1.00', $$a = 'NaN'$$, 'a BETWEEN SYMMETRIC b AND 2', 'a IS DISTINCT FROM b',
	'nullif(a, b)', 'coalesce(a, b, 0.0)', 'greatest(a, b, p)', 'least(a, 1.000, b)',
	'CASE WHEN a > b THEN a ELSE 0 END', 'a::float8', 'a::float4', 'b + d');
SELECT pg_temp.computed('round(a)', 'round(a, 2)', 'round(a, 7)', 'round(a, -2)', 'round(a, NULL)',
	'round(a, (SELECT 1))', 'round(a, (SELECT NULL::int))', 'trunc(a)', 'trunc(a, 1)', 'trunc(a, -3)',
	'floor(a)', 'ceil(a)', 'ceiling(a)', 'round(a / b, 3)', 'a::numeric(9, 3)', 'a::numeric(3, -3)',
	'i::numeric(40, 2)', $$nullif(a, 'NaN')::int$$, $$nullif(a, 'NaN')::int8$$,
	'round(d)', 'trunc(d)', 'floor(d)', 'ceil(d)', 'floor(i)');

-- PostgreSQL computes these.
SELECT pg_temp.computed('round(a, i % 3)', 'round(a, 200)', '(a / b) * (b / 3)');

-- Results may have more digits than the engine's numbers.
SELECT offloaded('SELECT v * v, v / 3, v::float8 FROM digits');

-- A cast gives the nearest float, also just beside a point halfway between two.
SELECT setseed(0.19);
CREATE TABLE near AS
SELECT (trunc(random()::numeric * 1e14) * 1e14 + trunc(random()::numeric * 1e14) - 5e27) % (10::numeric ^ (1 + n % 28))::numeric(29)
	   * ('1e-' || n % 38)::numeric AS v, n % 38 AS scale FROM generate_series(1, 3000) n
UNION ALL
SELECT halfway + nudge, NULL FROM unnest('{9007199254740993, 9007199254740995, 16777217, 16777219, 4194304.25}'::numeric[]) halfway,
							unnest('{0, 1e-11, -1e-11}'::numeric[]) nudge;
SELECT FROM gpu.cache('near');
SELECT offloaded('SELECT DISTINCT v, scale, v::float8, v::real FROM near');
DROP TABLE near;
SELECT offloaded('SELECT sum(v) * sum(v), avg(v)::float8, avg(v) * avg(v) FROM cases GROUP BY k');

SET pg_gpu.offload = require;
SELECT sum(a::numeric(7, 3)) FROM t WHERE a < 10000;
SELECT sum(a::numeric(8, 3)) FROM t WHERE a < 10000;
SELECT max(a::numeric(2, 4)) FROM t WHERE a = 0.005;
SELECT max(a::numeric(2, 5)) FROM t WHERE a = 0.005;
SELECT sum(b / a) FROM t;
SELECT sum(b % a) FROM t;
SELECT sum(a::int) FROM t;
SELECT sum(p::int2) FROM t WHERE id < 100;
RESET pg_gpu.offload;

-- Rows from changed pages, and a default that older rows lack.
UPDATE cases SET v = v + 0.125 WHERE k = 4;
SELECT offloaded('SELECT k, sum(v) FROM cases GROUP BY k');
ALTER TABLE cases ADD w numeric DEFAULT 2.50, ADD u uuid DEFAULT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
SELECT FROM gpu.cache('cases');
SELECT offloaded('SELECT u, sum(w) FROM cases GROUP BY u');

-- Sums of over 28 digits, and sums of quotients that are very small or very large.
CREATE TABLE long AS
SELECT n % 3 AS k, n % 9 + 1 AS few, (n * 0.37)::numeric(12,2) AS price, n * 1000000007::int8 * 10 AS big,
	   CASE WHEN n = 1 THEN 'NaN' WHEN n % 3 > 0 THEN 1e27 + n / 2 * 0.1 END AS huge
  FROM generate_series(1, 5000) n;
SELECT FROM gpu.cache('long');
SELECT e, offloaded(format('SELECT k, sum(%s), avg(%1$s), max(%1$s) FROM long GROUP BY k', e))
  FROM unnest(ARRAY['huge', '-huge', '0.01 / price', 'big / 100.0', 'price / few * 1000']) e;
SELECT offloaded('SELECT k, variance(big), stddev_pop(big * 0.1), count(*) FROM long GROUP BY k');
SELECT offloaded('SELECT big, sum(0.01 / price) FROM long GROUP BY 1 ORDER BY 2, 1 LIMIT 5');
SELECT offloaded('SELECT k FROM long GROUP BY k HAVING sum(huge) > 2e28');
SELECT offloaded('SELECT sum(CASE k WHEN 0 THEN 0.01 / price ELSE big END) FROM long');
DROP TABLE t, digits, cases, unfit, long;
