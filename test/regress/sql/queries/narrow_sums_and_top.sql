-- Sums that wrap a 32-bit cell many times, in both directions, beside NULLs and hidden rows.
CREATE TABLE terms AS
SELECT i, i % 3 AS few, i % 5000 AS many,
	   CASE WHEN i % 11 > 0 THEN 16777216 - i % 7 END AS high,
	   CASE WHEN i % 13 > 0 THEN i % 7 - 16777216 END AS low,
	   CASE WHEN i % 1000 < 600 THEN 16777216 ELSE -16777216 END AS swinging,
	   16777217 AS wide,
	   CASE WHEN i % 17 > 0 THEN i * 0.25::float8 END AS quarters,
	   (i % 100000 * 0.01)::numeric(8, 2) AS price
FROM generate_series(1, 40000) i;
SELECT gpu.cache('terms');

SELECT offloaded('SELECT sum(high), sum(low), sum(swinging), count(high), count(*) FROM terms');
SELECT offloaded('SELECT few, sum(high), avg(low), sum(quarters), sum(price) FROM terms GROUP BY 1');
SELECT offloaded('SELECT many, sum(high), sum(quarters), count(low) FROM terms GROUP BY 1');
SELECT offloaded('SELECT few, sum(high), sum(-high), sum(quarters) FROM terms WHERE i % 9 = 0 GROUP BY 1');
SELECT offloaded('SELECT high % 2, sum(low + 1), sum(high) FILTER (WHERE few = 1) FROM terms GROUP BY 1');
SELECT offloaded('SELECT few, sum(high), sum(wide) FROM terms GROUP BY 1');

-- A top-N takes its bound from an even sample, here of every 39th row. These are the least.
SELECT offloaded('SELECT i FROM terms ORDER BY (i - 1) % 39, i DESC LIMIT 500');
SELECT offloaded('SELECT i FROM terms ORDER BY (i - 1) % 39, i LIMIT 5000');
SELECT offloaded('SELECT i FROM terms ORDER BY i DESC LIMIT 1');
SELECT offloaded('SELECT high FROM terms ORDER BY high NULLS FIRST LIMIT 4000');
SELECT offloaded('SELECT wide FROM terms ORDER BY wide LIMIT 10 OFFSET 90');

-- A few rows are sorted by comparing every pair, unless a string is long.
CREATE TABLE few_rows AS
SELECT i, repeat('ab', i * 10) || i % 3 AS s FROM generate_series(1, 30) i;
SELECT gpu.cache('few_rows');
SELECT offloaded('SELECT i FROM few_rows WHERE i < 13 ORDER BY s COLLATE "C" DESC');
SELECT offloaded('SELECT i FROM few_rows ORDER BY s COLLATE "C" DESC');

DROP TABLE terms, few_rows;
