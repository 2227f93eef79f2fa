-- The engine cannot be cancelled within a row, so it leaves to PostgreSQL one that would take it long.
\pset format unaligned
\pset tuples_only on
CREATE TABLE t AS SELECT n, repeat('a', n) || 'c' AS s FROM unnest('{100,10000}'::int[]) n;
SELECT FROM gpu.cache('t');
SELECT name, n, offloaded(format('SELECT md5(%s) FROM t WHERE n = %s GROUP BY 1', call, n))
  FROM (VALUES ('one pass', $$regexp_replace(s || n, '(a)', '<\1>', 'g')$$),
			   ('many starts', $$substring(s || n FROM 'a{200}b|c')$$),
			   ('empty groups', $$regexp_replace(s || n, '', repeat('\&', 200), 'g')$$),
			   ('long set', $$ltrim(s || n, repeat('b', 2000) || 'a')$$)) v (name, call), t
 ORDER BY name, n;
DROP TABLE t;
