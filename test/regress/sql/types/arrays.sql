-- Arrays that are stored in unusual ways. test/differential/values.py has the usual ones.
\pset format unaligned
\pset tuples_only on
CREATE TABLE t (id int, ints int[], words varchar[], amounts numeric[], padded char(2)[], spans interval[]);
INSERT INTO t SELECT n, ARRAY[n, NULL, n % 3], ARRAY['a' || n % 3, ''], ARRAY[n * 0.50], ARRAY['a'], ARRAY[n * interval '1 h']
  FROM generate_series(1, 200) n;
INSERT INTO t VALUES (201, ARRAY(SELECT generate_series(1, huge(100000))), array_fill('ab'::text, ARRAY[huge(9000)]), '{}');
INSERT INTO t VALUES (301, '{{1,2},{3,4}}', '[0:1]={a,b}', '{1e40,Infinity}'), (302, array_fill(1, ARRAY[300000]), NULL, NULL);
ALTER TABLE t ADD later bool[] DEFAULT '{t,NULL}';
SELECT FROM gpu.cache('t');
SELECT offloaded('SELECT * FROM t ORDER BY id');
SELECT offloaded('SELECT id, ints[3], cardinality(words), amounts[1], later[1], padded[1], spans[1] FROM t WHERE id < 300');
SELECT offloaded('SELECT n % 5, count(*) FROM t, unnest(ints) n WHERE id < 300 GROUP BY 1');
SELECT offloaded($$SELECT count(*) FROM t WHERE id < 300 AND words::text[] @> '{a1}' AND 1.0 = ANY (amounts) IS NOT NULL$$);
SELECT offloaded('SELECT sum(span) FROM t, unnest(spans) span');

-- One with other dimensions, with a huge numeric or of megabytes can only be returned.
SELECT offloaded(format('SELECT count(*) FROM t WHERE id = %s AND %s', id, test))
  FROM (VALUES (301, 'ints[1] IS NULL'), (301, $$words = '{a}'$$), (301, 'cardinality(amounts) = 2'),
			   (302, '1 = ANY (ints)')) v (id, test);

-- Arrays pass through subqueries, unions and windows, and those that a query builds can be ordered.
SELECT offloaded('SELECT a, count(*) FROM (SELECT ints a FROM t WHERE id < 9 UNION ALL SELECT ARRAY[id % 2] FROM t) u GROUP BY 1');
SELECT offloaded('SELECT id, lead(ints) OVER (ORDER BY id) FROM t');
SELECT offloaded('SELECT id % 7, array_agg(id ORDER BY id DESC) FROM t GROUP BY 1 ORDER BY 2');

SET pg_gpu.offload = force;
SELECT offloaded(query), (SELECT reason FROM gpu.why(query) WHERE NOT offloaded LIMIT 1)
  FROM unnest(ARRAY[
	$$SELECT id FROM t WHERE 'a ' = ANY (padded)$$, $$SELECT id FROM t WHERE spans @> '{60 min}'$$,
	$$SELECT id FROM t WHERE amounts = '{0.5}'$$, $$SELECT id FROM t WHERE ints && '{{1},{2}}'$$,
	$$SELECT id FROM t WHERE ints[1:1] = '{1}'$$, 'SELECT words COLLATE "en-x-icu" FROM t WHERE id < 9 ORDER BY 1']) query;
RESET pg_gpu.offload;
DROP TABLE t;

-- Neighbouring rows ask for memory for their strings at different times, and in different routines.
CREATE TABLE mixed AS
SELECT n AS id, CASE WHEN n % 3 > 0 THEN ARRAY[(10 ^ (n % 10))::int] END AS a, ARRAY[2147483647 / n] AS b
  FROM generate_series(1, 2500) n;
SELECT FROM gpu.cache('mixed');
SELECT offloaded($$SELECT lpad((coalesce(a, b))[1]::text, 5, '0'), id FROM mixed GROUP BY 1, 2$$);
SELECT offloaded($$SELECT concat(id * -3689348814741910, '|', (id - 1) * 3689348814741910) FROM mixed GROUP BY 1$$);
SELECT offloaded($$SELECT concat_ws('é', a[id % 2], nullif(id % 7, 0), b[id % 5]), id FROM mixed GROUP BY 1, 2$$);
DROP TABLE mixed;
