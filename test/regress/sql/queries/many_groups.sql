-- More groups than a block's cache holds. The last row of each strip has one of a few keys, which
-- come too late for a line, so their sums wrap in the compact copy of the table.
CREATE TABLE late AS
SELECT i, CASE WHEN i % 8 = 0 THEN i / 8 % 40 ELSE i % 60000 END AS k,
	   CASE WHEN i % 11 > 0 THEN 16777216 - i % 7 END AS high,
	   CASE WHEN i % 13 > 0 THEN i % 7 - 16777216 END AS low,
	   CASE WHEN i % 17 > 0 THEN i * 0.25::float8 END AS quarters, '-0'::float8 AS minus_zero
FROM generate_series(1, 120000) i;
SELECT gpu.cache('late');

SELECT offloaded('SELECT k, sum(high), sum(low), count(low), count(*) FROM late GROUP BY 1');
SELECT offloaded('SELECT k, sum(quarters), sum(low), sum(minus_zero)::text FROM late GROUP BY 1');
SELECT offloaded('SELECT k, count(*), count(high) FROM late GROUP BY 1');
SELECT offloaded('SELECT k + 1, sum(low + 1), sum(high) FROM late WHERE i % 3 > 0 GROUP BY 1');
SELECT offloaded('SELECT k, sum(high), min(low) FROM late GROUP BY 1');

-- Keys that are the digits of one 64-bit number, at both sides of the widest that can be.
CREATE TABLE wide AS
SELECT i, (ARRAY[-9223372036854775807, 9223372036854775805, 0, NULL])[1 + i % 4] AS fits,
	   (ARRAY[-9223372036854775807, 9223372036854775806, 0, NULL])[1 + i % 4] AS passes,
	   (ARRAY[-9223372036854775808, 9223372036854775807, -1, NULL])[1 + i % 4] AS whole,
	   (ARRAY[-2147483648, 2147483645, NULL])[1 + i % 3] AS a,
	   (ARRAY[-2147483648, 2147483646, 7, 8, NULL])[1 + i % 5] AS b,
	   i * 1000003::int8 AS each, (i % 9 * 1e9 + 0.25)::numeric(14, 2) AS price,
	   'kind ' || i % 7 AS kind, i % 10 * 0.5::float8 AS halves
FROM generate_series(1, 20000) i;
SELECT gpu.cache('wide');

SELECT offloaded('SELECT fits, count(*), sum(i) FROM wide GROUP BY 1');
SELECT offloaded('SELECT passes, count(*), sum(i) FROM wide GROUP BY 1');
SELECT offloaded('SELECT whole, count(*), sum(i) FROM wide GROUP BY 1');
SELECT offloaded('SELECT a, b, count(*), max(i) FROM wide GROUP BY 1, 2');
SELECT offloaded('SELECT a, b, kind, count(*) FROM wide GROUP BY 1, 2, 3');
SELECT offloaded('SELECT price, kind, sum(each), var_pop(halves) > 1 FROM wide WHERE i % 3 = 1 GROUP BY 1, 2');
SELECT offloaded('SELECT each + 1, sum(i) FROM wide WHERE i % 100 = 0 GROUP BY 1');
SELECT offloaded('SELECT each, sum(i) FROM wide WHERE i + 0 = i AND i * 1 = i GROUP BY 1');
SELECT offloaded('SELECT each, sum(i) FROM wide WHERE i < 0 GROUP BY 1');

-- Changed pages widen the range, and hide rows.
UPDATE wide SET each = -each * 1000, fits = NULL WHERE i BETWEEN 5000 AND 5100;
SELECT offloaded('SELECT each, sum(i) FROM wide GROUP BY 1');
SELECT offloaded('SELECT fits, count(*) FROM wide GROUP BY 1');

-- A serial key with gaps indexes the table directly. A computed key's table starts small and grows.
CREATE TABLE serial AS SELECT i + i / 3 AS id, i % 7 AS v FROM generate_series(1, 140000) i;
ANALYZE serial;
SELECT gpu.cache('serial');
SELECT offloaded('SELECT id, sum(v) FROM serial GROUP BY 1');
SELECT offloaded('SELECT id * 1000::int8, sum(v) FROM serial GROUP BY 1');
SELECT offloaded('SELECT id::text, sum(v) FROM serial GROUP BY 1');

-- Two million rows that seldom repeat are sorted by their hashes. While 0 is the least value, the
-- three long ones have one slot and one half hash.
CREATE TABLE seldom AS
SELECT nullif(i % 5, 4) AS k,
	   CASE WHEN i % 1000 = 1 THEN (ARRAY[3703679415638514232, 5582807292163604422, 6514848506922693405, NULL])[1 + i / 1000 % 4]
			ELSE i % 2190000 * 1000003::int8 END AS v
FROM generate_series(1, 2200000) i;
ANALYZE seldom;
SELECT gpu.cache('seldom');
DELETE FROM seldom WHERE ctid = '(7,7)';
SELECT offloaded('SELECT count(DISTINCT v) FROM seldom');
SELECT offloaded('SELECT n, count(*), sum(v), sum(k) FROM (SELECT k, v, count(*) AS n FROM seldom GROUP BY 1, 2) q GROUP BY 1');

DROP TABLE late, wide, serial, seldom;
