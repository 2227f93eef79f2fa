-- String functions over a cached table: as output, filter, group key and sort key.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\i test/regress/include/each.sql
\i test/regress/include/strings.sql
\set ECHO all
SELECT FROM setseed(0.82);

CREATE TABLE cases (id int, t text, b bytea);
INSERT INTO cases VALUES (1, 'a€', '\x61e4b8'), (2, '😀z', '\x78f09f'), (3, '', '\xc34142'),
	(4, NULL, '\x31c132f533'), (5, 'a', '\x80bf7a'), (6, 'é', '\x6100'), (7, 'é€', '\x61'), (8, 'z', NULL),
	(9, repeat('é€a', huge(200000)), repeat('é€a', huge(200000))::bytea);
CREATE TABLE t AS
SELECT id, nullif(pg_temp.random_text(CASE WHEN id % 50 = 0 THEN 300 ELSE 12 END), 'b') AS s,
	   nullif(pg_temp.random_text(2), 'A') AS d, pg_temp.random_text(4)::char(5) AS c,
	   nullif(pg_temp.random_bytes(9), '\xff') AS b, pg_temp.random_bytes(1) AS e,
	   nullif(floor(random() * 15)::int - 7, 7) AS n,
	   format('https://%s.example/%s', pg_temp.random_text(2), id) AS url
  FROM generate_series(1, 400) id;
SELECT FROM gpu.cache('cases'), gpu.cache('t') t;

-- No row reads its neighbour, and a TOASTed value is like any other.
SET pg_gpu.offload = require;
SELECT id, reverse(t), gpu.reverse(t), gpu.reverse_utf8(b), gpu.sort_key(t, 1) FROM cases WHERE id < 9 ORDER BY id;
SELECT b FROM cases WHERE id IN (1, 6, 7) ORDER BY b;
SELECT id FROM cases WHERE reverse(t) = repeat('a€é', huge(200000))
   AND gpu.reverse_utf8(b) = repeat('a€é', huge(200000))::bytea;
RESET pg_gpu.offload;
SELECT offloaded(format('SELECT id, %s FROM cases ORDER BY 2, 1', e)), count(*)
  FROM unnest(ARRAY['t', 'b', 'reverse(t)', 'gpu.reverse_utf8(b)', 't || t', 'right(t, -1)',
					$$split_part(t, 'a', -2)$$, 'gpu.sort_key(t, 4096)']) e
 GROUP BY 1;

-- Each function against PostgreSQL, over plain, reversed, built and printed strings.
CREATE FUNCTION pg_temp.of_each_form(VARIADIC templates text[]) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT pg_temp.computed(VARIADIC ARRAY(
		SELECT format(template, form)
		  FROM unnest(templates) template, unnest(ARRAY['s', 'reverse(s)', '(d || s)', 'c', '(n * id)::text']) form))
$$;
SELECT pg_temp.of_each_form('left(%s, n)', 'left(%s, 3)', 'left(%s, -2)', 'left(%s, -2147483648)',
	'right(%s, n)', 'right(%s, 3)', 'right(%s, -2)', 'right(%s, 0)', 'right(%s, 2147483647)');
SELECT pg_temp.of_each_form('strpos(%s, d)', $$position('€' IN %s)$$, $$strpos(%s, '')$$, 'strpos(%s, n::text)',
	'strpos(%s, reverse(d))');
SELECT pg_temp.of_each_form('split_part(%s, d, 1)', 'split_part(%s, d, 2)', 'split_part(%s, d, -1)',
	$$split_part(%s, 'aa', -2)$$, $$split_part(%s, '/', 3)$$, $$split_part(%s, '1', 2)$$,
	$$split_part(%s, 'a', 2147483647)$$, 'split_part(%s, d, (SELECT NULL::int))');
SELECT pg_temp.of_each_form('%s || d', $$'é' || %s || n$$, 'id || %s::text', 'reverse(%s || s)',
	'gpu.sort_key(%s)', 'gpu.sort_key(%s, 1)', 'gpu.sort_key(%s, (SELECT 50))');
SELECT pg_temp.computed('left(reverse(id::text), 2)', 'right(coalesce(d, id::text), 1)',
	$$split_part(CASE WHEN n > 0 THEN s ELSE id::text END, '1', 1)$$);
SELECT pg_temp.computed('gpu.reverse_utf8(b)', 'gpu.reverse_utf8(gpu.reverse_utf8(b))', 'gpu.reverse_utf8(b || e)',
	'gpu.reverse_utf8(substr(b, 2, 3))', $$b || '\x00'::bytea || e$$, 'position(e IN b)',
	'CASE WHEN n > 0 THEN gpu.sort_key(s) END', $$coalesce(gpu.sort_key(s, 2), '{}')$$);

SELECT pg_temp.each('SELECT count(*), sum(id) FROM t WHERE %s', $$split_part(url, '/', 3) = 'a.example'$$,
	'strpos(s, d) > 1', 'left(s, 1) = right(s, 1)', $$s || d LIKE '%aa'$$, 'gpu.reverse_utf8(b) < b',
	$$left(s, 2) IN ('a', 'aa', 'é€', '/', '')$$, $$gpu.sort_key(s) < gpu.sort_key('ab')$$,
	'gpu.sort_key(s, 1) >= gpu.sort_key(d, 2)', $$gpu.sort_key(d, 1) = '{0}'$$);
SELECT pg_temp.each('SELECT %s, count(*) FROM t GROUP BY 1 ORDER BY 1', $$split_part(url, '/', 3)$$,
	'left(s, 1) || n', 'gpu.sort_key(d)', 'gpu.reverse_utf8(e || e)');
SELECT pg_temp.each('SELECT n, %s FROM t GROUP BY n', 'min(s || d), max(right(s, 2))', $$n || ':' || count(*)$$,
	'count(DISTINCT gpu.sort_key(s, 1))', 'gpu.sort_key(max(s))');
SELECT offloaded(format('SELECT id, %1$s FROM t ORDER BY %1$s %2$s, id LIMIT %3$s', e, direction, rows)), count(*)
  FROM unnest(ARRAY['s', 'b', $$reverse(split_part(url, '/', 3))$$, 'gpu.reverse_utf8(b)', 'gpu.sort_key(s, 1)',
					's || n', 'left(s, n)', 'right(s, 2)', 'strpos(s, d)']) e,
	   (VALUES ('ASC', 'ALL'), ('DESC', 'ALL'), ('NULLS FIRST', '30')) v(direction, rows)
 GROUP BY 1 ORDER BY 1;
SELECT offloaded($$SELECT gpu.sort_key(s), (gpu.sort_key(d))[1], s || n, gpu.reverse_utf8(b) FROM t WHERE id > 100$$);
SELECT pg_temp.plan($$SELECT url FROM t ORDER BY reverse(split_part(url, '/', 3))$$);

-- Errors are PostgreSQL's own, and only where it raises them.
SET pg_gpu.offload = force;
SELECT count(*) FROM t WHERE split_part(s, '/', 0) = '';
SELECT count(*) FROM t WHERE gpu.sort_key(s, 0) = '{}';
RESET pg_gpu.offload;
SELECT pg_temp.each('SELECT count(*) FROM t WHERE %s', $$CASE WHEN n > 7 THEN split_part(s, '/', 0) = '' END$$,
	$$right(s, -2147483648) = ''$$);

-- What stays with PostgreSQL.
CREATE COLLATION pg_temp.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT reason FROM unnest(ARRAY[$$split_part(s, d, n) = ''$$, 'gpu.sort_key(s, n) IS NULL',
		$$gpu.sort_key(s) = '[0:2]={0,0,0}'$$,
		'strpos(s, d COLLATE pg_temp.caseless) = 1']) e,
	   gpu.why('SELECT count(*) FROM t WHERE ' || e) WHERE operation = 'filter';

-- Changed pages may hold longer strings than the cache has seen.
UPDATE t SET s = repeat('aé', 500) || id WHERE id > 395;
SELECT offloaded($$SELECT id, s || d FROM t ORDER BY 2, 1$$), cached > 0, heap > 0 FROM pages('SELECT s FROM t');

-- Long lists. Near misses share all but a byte with a value.
CREATE TEMP TABLE list AS
SELECT ARRAY(SELECT url FROM t WHERE id % 4 = 0 UNION ALL SELECT url || ' ' FROM t
			 UNION ALL SELECT 'https://a.example/' || n FROM generate_series(1000, 50000) n) AS urls;
SELECT urls FROM list \gset
SET pg_gpu.offload = require;
SELECT count(*) FILTER (WHERE url = ANY (:'urls')), count(*) FILTER (WHERE url <> ALL (:'urls')) FROM t;
SELECT offloaded, operation FROM gpu.why(format('SELECT count(*) FROM t WHERE url = ANY (%L)', :'urls'));
RESET pg_gpu.offload;
DROP TABLE cases, t, list;
