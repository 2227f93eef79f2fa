-- Dates and times, uuid, char(n), enums and domains.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/each.sql
\set ECHO all
CREATE TYPE mood AS ENUM ('sad', 'happy');
ALTER TYPE mood ADD VALUE 'fine' BEFORE 'happy';
CREATE DOMAIN price AS numeric(8, 2) CHECK (VALUE >= 0);
CREATE DOMAIN small_price AS price CHECK (VALUE < 10);
CREATE DOMAIN code AS char(3);
CREATE DOMAIN feeling AS mood;
CREATE TABLE t (id int, d date, tm time, ts timestamp, tz timestamptz, u uuid, c char(5), loose bpchar,
				e mood, p price, sp small_price, dc code, f feeling, x text);
INSERT INTO t
SELECT n, ('{2024-02-29,1999-12-31,4000-01-01 BC,infinity,-infinity}'::date[])[n % 6],
	   ('{00:00,24:00,12:34:56.789}'::time[])[n % 4],
	   ('{1970-01-01 00:00:00.000001,2030-06-01,infinity,-infinity}'::timestamp[])[n % 5],
	   ('{1970-01-01 00:00+02,2030-06-01 12:00-07,infinity}'::timestamptz[])[n % 7],
	   md5(nullif(n % 9, 0)::text)::uuid, s, rpad(s, length(s) + n % 3),
	   ('{happy,sad,fine}'::mood[])[n % 4], nullif(n % 5, 0) * 1.25, n % 3, left(s, 2),
	   ('{happy,sad,fine}'::mood[])[n % 5], s
  FROM generate_series(1, 300) n, LATERAL (SELECT (ARRAY['x', 'xy', '', E'x\t', 'é€', ' x'])[n % 7]) v(s);
CREATE TABLE second AS SELECT * FROM t WHERE id = 2;
CREATE TABLE padded (k int, v bpchar);
INSERT INTO padded VALUES (1, 'x'), (1, 'x  '), (2, 'y  '), (2, 'y  ');
SELECT FROM gpu.cache('t'), gpu.cache('padded') p;

\set columns '''{d,tm,ts,tz,u,c,e,p,sp,dc,f}''::text[]'
SELECT offloaded('SELECT * FROM t');
SELECT pg_temp.each('SELECT %1$s, count(*) FROM t GROUP BY 1 ORDER BY 1 DESC LIMIT 4', VARIADIC :columns);
SELECT pg_temp.each('SELECT DISTINCT %s FROM t ORDER BY 1', VARIADIC :columns);
SELECT pg_temp.each('SELECT count(%1$s), count(DISTINCT %1$s) FROM t GROUP BY id %% 8', VARIADIC :columns);
SELECT pg_temp.each('SELECT min(%1$s), max(%1$s) FROM t GROUP BY id %% 40 ORDER BY 1, 2',
	'd', 'tm', 'ts', 'tz', 'c', 'e', 'p', 'dc', 'f::mood');
SELECT offloaded(format('SELECT id, %1$s FROM t ORDER BY %1$s, id', c))
  FROM unnest('{u,c,loose,e,f}'::text[]) c;
SELECT pg_temp.computed(VARIADIC array_agg(format('%1$s %2$s (SELECT %1$s FROM second)', c, op)))
  FROM unnest('{d,tm,ts,tz,u,c,loose,e,p,dc}'::text[]) c,
	   unnest('{=,<>,<,<=,>,>=,IS DISTINCT FROM}'::text[]) op;
SELECT pg_temp.computed($$tz < now() - interval '1 day'$$, 'd < current_date', 'least(ts, localtimestamp) = ts');

-- Padding does not count, but for LIKE and octet_length.
SELECT pg_temp.computed('c = loose', 'c < loose', 'c >= dc', $$c = 'x '$$, $$c = 'x '::text$$, 'c = x',
	'c::text', 'loose::varchar', 'reverse(c)', 'length(c)', 'char_length(loose)', 'octet_length(c)',
	$$c LIKE 'x'$$, $$c LIKE 'x %'$$, $$loose NOT LIKE '_'$$, $$c IN ('x  ', '')$$,
	$$loose IN ('x  ', '', 'a', 'b ', ' x')$$, 'nullif(loose, dc)', 'greatest(loose, dc)',
	'substr(c, 2)', $$CASE c WHEN 'xy' THEN 1 END$$);
SET pg_gpu.offload = require;
SELECT v = 'x', octet_length(v) IN (1, 3), count(*) FROM padded GROUP BY v ORDER BY v;
SELECT DISTINCT v FROM padded WHERE k = 2;
SELECT min(v), max(v) FROM padded WHERE k = 2;
SELECT reverse(c), count(*) FROM t WHERE c = 'xy' GROUP BY 1;
RESET pg_gpu.offload;
SELECT offloaded('SELECT loose::text, count(*) FROM t GROUP BY loose ORDER BY loose');
SELECT offloaded('SELECT count(DISTINCT loose), min(loose)::text, max(loose)::text FROM t');

-- An enum has the order and the labels of the moment, even in a plan made earlier.
SELECT pg_temp.computed('e::text', 'f::varchar', $$e > 'fine'$$, 'e <= f::mood', 'greatest(e, f::mood)',
	$$e IN ('sad', 'fine')$$, $$e < ANY ('{sad,fine}')$$);
SET pg_gpu.offload = require;
PREPARE moods AS SELECT e, e::text, max(e), count(*) FROM t WHERE e < 'happy' GROUP BY 1, 2 ORDER BY 1;
EXECUTE moods;
ALTER TYPE mood ADD VALUE 'low' AFTER 'sad';
ALTER TYPE mood RENAME VALUE 'fine' TO 'calm';
INSERT INTO t (id, e) VALUES (301, 'low');
EXECUTE moods;
DEALLOCATE moods;

-- A domain's constraints are checked.
SELECT sum((p - 2)::price) FROM t;
SELECT count(*) FROM t WHERE (p * 3)::small_price > 0;
SELECT (p - 2)::price FROM t;
RESET pg_gpu.offload;
SELECT offloaded('SELECT dc, sum(p * sp), avg(sp), sum(p)::price FROM t GROUP BY dc ORDER BY 2, 1');

-- The engine sorts the groups by rank if the collation is not byte order.
SELECT pg_temp.plan('SELECT x COLLATE "en-x-icu", count(*) FROM t GROUP BY 1 ORDER BY 1');
SELECT offloaded('SELECT c COLLATE "en-x-icu", count(*) FROM t GROUP BY 1 ORDER BY 1');
SELECT offloaded('SELECT min(c COLLATE "en-x-icu") FROM t');

-- A partition whose columns are in another order, by itself and through its parent.
CREATE TABLE parent (k int, v numeric) PARTITION BY LIST (k);
CREATE TABLE part (v numeric, k int);
ALTER TABLE parent ATTACH PARTITION part DEFAULT;
INSERT INTO parent SELECT n % 3, n / 4.0 FROM generate_series(1, 50) n;
SELECT FROM gpu.cache('part');
SELECT offloaded('SELECT k, sum(v) FROM part GROUP BY k');
SELECT offloaded('SELECT k, sum(v) FROM parent GROUP BY k');
DROP TABLE t, second, padded, parent;
DROP DOMAIN small_price, price, code, feeling;
DROP TYPE mood;
