-- Numbers by group, over enough rows for several threads and for tables too large to copy.
\pset format unaligned
\pset tuples_only on
SET jit = off;
CREATE TABLE large AS
SELECT nullif(h % 7, 0) AS few, nullif(h % 20000, 0) AS many, CASE WHEN n % 3 = 0 THEN h % 20000 ELSE 5 END AS hot,
	   nullif(h % 9000, 0) * 1000000007::int8 AS sparse, n, nullif(n % 11, 0) AS v,
	   nullif(n % 13, 0) * -700000000000000000 AS l, nullif(n % 17, 3) / 4::float8 AS d
  FROM generate_series(1, 70000) n, abs(hashint4(n)) h;
SELECT FROM gpu.cache('large');

-- Each way to find a group, with all rows, most and few. The quotient would fail on the others.
SELECT key, more, offloaded(format('SELECT %s, count(*), count(v), sum(v), sum(l), sum(d), min(l), max(d), %s
	FROM large WHERE %s GROUP BY 1', key, more, filter))
  FROM unnest(ARRAY['few', 'many', 'hot', 'sparse']) key,
	   (VALUES ('max(v + n)', 'true'), ('sum(v * 2)', 'v <> 5'), ('min(v)', 'v = 5'),
			   ('sum(100 / (v - 5))', 'v <> 5'), ('count(DISTINCT v)', 'n > 9')) c(more, filter);

-- A float that may overflow counts only in a row that passes.
UPDATE large SET d = 1e308 WHERE n = 69000;
SELECT FROM gpu.refresh('large');
SELECT filter, offloaded(format('SELECT %s, sum(d), min(l), max(l), sum(l), sum(v) FROM large WHERE %s GROUP BY 1', key, filter))
  FROM unnest(ARRAY['few', 'many']) key, unnest(ARRAY['n <> 69000', 'n <> 68000']) filter;
DROP TABLE large;
