-- gpu.reverse_all, gpu.argsort, gpu.take and gpu.lookup, in the backend and on the engine.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\i test/regress/include/strings.sql
\set ECHO all
SELECT FROM setseed(0.81);
CREATE COLLATION pg_temp.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

SELECT gpu.reverse_all(ARRAY['a€', '😀z', '', NULL]);
SELECT gpu.argsort(a), gpu.argsort(a, descending => true), gpu.argsort(a COLLATE "en-x-icu"),
	   gpu.argsort(a COLLATE pg_temp.caseless), gpu.argsort(a COLLATE pg_temp.caseless, true)
  FROM (VALUES ('{b,A,NULL,a,B,a,NULL}'::text[])) v(a);
SELECT gpu.take('{a,NULL,c}', '{3,3,2,1,0,4,NULL,-1,2147483647,-2147483648}');
SELECT gpu.lookup(a, vocabulary => v), gpu.lookup(a COLLATE pg_temp.caseless, v)
  FROM (VALUES ('{b,B,NULL,"","b ",z}'::text[], '{NULL,B,b,"",b}'::text[])) v(a, v);

-- A character of each width, at each distance from either end.
SELECT count(*), bool_and(gpu.reverse_all(ARRAY[s]) = ARRAY[reverse(s)])
  FROM generate_series(0, 17) before, unnest('{"",é,€,😀,😀é€😀}'::text[]) wide, generate_series(0, 17) after,
	   concat(left('abcdefghijklmnopq', before), wide, left('ABCDEFGHIJKLMNOPQ', after)) s;

-- A result has the shape of its input, and positions count from 1 in storage order.
SELECT gpu.reverse_all(a), gpu.argsort(a), gpu.take(a, gpu.argsort(a)), gpu.lookup(a, '[7:8]={ef,ab}'),
	   gpu.lookup('{ab}', a), gpu.take(a, '[0:1][5:5]={{2},{1}}')
  FROM (VALUES ('{{ef,ab},{NULL,cd}}'::text[]), ('[-1:0]={ef,ab}'), ('{NULL}'), ('{}'), (NULL)) v(a);
SELECT gpu.take('{a}', '{}'), gpu.reverse_all('{ab}'::varchar[]), gpu.argsort('{a}', NULL);
SELECT gpu.argsort(a || b)
  FROM (SELECT '{a}'::text[] COLLATE "C" AS a, '{b}'::text[] COLLATE "en-x-icu" AS b) v;
SELECT gpu.take(ARRAY[repeat('x', 100000)], array_fill(1, ARRAY[40000]));

-- Random arrays of each size, against plain SQL.
CREATE TEMP TABLE words AS
SELECT ARRAY(SELECT nullif(pg_temp.random_text(5), 'b') FROM generate_series(1, 500)) AS w;
CREATE TEMP TABLE arrays AS
SELECT size, array_agg(nullif(w[1 + n % 499] || w[1 + n % 61], 'a')) AS a,
	   array_agg(nullif(floor(random() * (size + 9))::int - 4, 7)) AS p,
	   array_agg(w[1 + n % 499] || w[1 + n % 31]) FILTER (WHERE n % 9 = 1) AS v
  FROM (SELECT w || '{}'::text[] AS w FROM words OFFSET 0) w,
	   unnest('{1,300,33001}'::int[]) size, generate_series(1, size) n
 GROUP BY size ORDER BY size;
CREATE FUNCTION pg_temp.check_all(a text[], p int[], v text[]) RETURNS bool[] LANGUAGE plpgsql AS $$
BEGIN
	RETURN ARRAY[
		gpu.reverse_all(a) = ARRAY(SELECT reverse(s) FROM unnest(a) s),
		gpu.argsort(a) = ARRAY(SELECT n::int FROM unnest(a) WITH ORDINALITY e(s, n) ORDER BY s, n),
		gpu.argsort(a, true) = ARRAY(
			SELECT n::int FROM unnest(a) WITH ORDINALITY e(s, n) ORDER BY s DESC NULLS LAST, n),
		gpu.take(a, p) = ARRAY(
			SELECT s FROM unnest(p) WITH ORDINALITY w(i, n)
			  LEFT JOIN unnest(a) WITH ORDINALITY e(s, i) USING (i) ORDER BY n),
		gpu.lookup(a, v) = ARRAY(
			SELECT i::int FROM unnest(a) WITH ORDINALITY e(s, n)
			  LEFT JOIN (SELECT s, min(i) AS i FROM unnest(v) WITH ORDINALITY w(s, i) GROUP BY s) w USING (s)
			 ORDER BY n)];
END $$;
SET enable_nestloop = off;
SET jit = off;
SET client_min_messages = debug1;
-- Unless it is forced, only a sort is sent.
SELECT size, pg_temp.check_all(a COLLATE "C", p, v) FROM arrays;
SET pg_gpu.offload = force;
SELECT size, pg_temp.check_all(a COLLATE "C", p, v) FROM arrays;
-- Order that is not that of bytes stays in the backend, and so does such equality.
SELECT size, pg_temp.check_all(a COLLATE "en-x-icu", p, v) FROM arrays;
SELECT size, pg_temp.check_all(a COLLATE pg_temp.caseless, p, v) FROM arrays;
SET pg_gpu.offload = off;
SELECT size, pg_temp.check_all(a COLLATE "C", p, v) FROM arrays;
SET pg_gpu.offload = force;

-- On the engine too: empty tables, shapes, long strings, and more than one batch.
SELECT gpu.take('{}', p) = nulls::text[], gpu.lookup(a, '{}') = nulls
  FROM arrays, array_fill(NULL::int, ARRAY[33001]) nulls WHERE size = 33001;
SELECT gpu.reverse_all(array_fill('a€'::text, '{200,200}', '{0,-5}')) = array_fill('€a'::text, '{200,200}', '{0,-5}');
SELECT (gpu.reverse_all(repeat('é€a', 200000) || a))[1] = repeat('a€é', 200000) FROM arrays WHERE size = 33001;
SELECT gpu.take(a, gpu.argsort(a COLLATE "C")) = ARRAY(SELECT n::text FROM generate_series(1000001, 1530000) n)
  FROM (SELECT ARRAY(SELECT n::text FROM generate_series(1530000, 1000001, -1) n) OFFSET 0) v(a);
RESET client_min_messages;

-- The backend gives up on abbreviations that are all alike.
SELECT gpu.argsort(a, true) = ARRAY(SELECT generate_series(1000, 1, -1))
  FROM (SELECT ARRAY(SELECT 'a long prefix ' || n FROM generate_series(1001, 2000) n)) v(a);
DROP TABLE words, arrays;
