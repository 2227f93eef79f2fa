-- gpu.group_agg reads a cached table in place.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE DOMAIN price AS numeric(12, 2);
CREATE DOMAIN code AS int;
CREATE TABLE t (id int, k code, c char(4), v varchar(9), small int2, big int8, f float4, p price, n numeric);
INSERT INTO t
SELECT i, nullif(i % 9, 4), (ARRAY['x', 'x ', 'y', NULL])[i % 4 + 1], (ARRAY['x', 'x ', NULL])[i % 3 + 1],
	   i, 9223372036854775807 - i, i / 4.0, CASE WHEN i % 9 > 0 THEN i / 7.0 END, round(i / 3.0, i % 5)
  FROM generate_series(1, 3000) i;
SELECT FROM gpu.cache('t');

SELECT k, v, offloaded(format('SELECT * FROM unnest((SELECT gpu.group_agg(%s, %s) FROM t))', k, v))
  FROM unnest('{k,c,v}'::text[]) k, unnest('{small,big,f,p,n,k}'::text[]) v;
SELECT offloaded($$SELECT * FROM unnest((SELECT gpu.group_agg(k, p * 2) FILTER (WHERE k IS NOT NULL) FROM t))$$);
SELECT offloaded($$SELECT gpu.group_agg(k, n) FROM t WHERE id < 0$$);

-- Under an outer GROUP BY, the aggregate takes the rows of a scan.
SELECT offloaded($$SELECT c, g.* FROM (SELECT c, gpu.group_agg(k, p) FROM t WHERE id > 5 GROUP BY c) s(c, groups), unnest(groups) g$$);

-- A subquery has one row, even if nothing reads the array.
SELECT offloaded('SELECT count(*) FROM (SELECT 1 FROM t ORDER BY gpu.group_agg(k, id)) s');

-- NaN is the engine's to add up, and a value that does not fit is PostgreSQL's.
INSERT INTO t (id, k, n) VALUES (0, 1, 'NaN');
SELECT offloaded($$SELECT * FROM unnest((SELECT gpu.group_agg(k, n) FROM t))$$);
INSERT INTO t (id, k, n) VALUES (0, 2, 1e60);
SELECT offloaded($$SELECT * FROM unnest((SELECT gpu.group_agg(k, n) FROM t))$$);

DROP TABLE t;
DROP DOMAIN price, code;
