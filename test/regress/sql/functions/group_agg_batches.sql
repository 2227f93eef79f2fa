-- gpu.group_agg sends the rows of uncached sources to the engine in batches.
\pset format unaligned
\pset tuples_only on
\pset null NULL
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- Compares with GROUP BY, and shows what became of each batch.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/agrees.sql
\set ECHO all
ALTER FUNCTION agrees SET client_min_messages = debug1;
CREATE TEMP TABLE facts AS
SELECT i, nullif(i % 50, 7) AS k, CASE WHEN i % 11 > 0 AND i % 50 <> 9 THEN hashint4(i) END AS v
  FROM generate_series(1, 180000) i;
CREATE TEMP TABLE names AS SELECT k, nullif(repeat('é', k % 20), 'é') AS name FROM generate_series(0, 49) k;
CREATE TEMP VIEW few AS SELECT * FROM facts WHERE i <= 45001;
ANALYZE facts, names;

-- Nothing is sent unless it is forced.
SELECT * FROM agrees('k', 'v::numeric', 'few');
SET pg_gpu.offload = force;

SELECT * FROM agrees('k', 'v', 'facts');
SELECT * FROM agrees('name', 'v * 4294967291', 'few JOIN names USING (k)');
SELECT * FROM agrees('k', '(v % 32768)::int2', 'few');
SELECT * FROM agrees('k::text', 'v / 8::float8', 'few');
SELECT * FROM agrees('k', 'round(v / 7.0, k % 5)', 'few');

-- Values and keys that the engine does not take are added up beside the batch.
SELECT * FROM agrees('k', $$CASE i WHEN 40000 THEN 'NaN' WHEN 40001 THEN 'Infinity' WHEN 40002 THEN 1e40 ELSE v END$$, 'few');
SELECT * FROM agrees('k', $$CASE i WHEN 40000 THEN 'NaN' WHEN 40001 THEN 'Infinity' ELSE v::float8 END$$, 'few');
SELECT * FROM agrees($$CASE WHEN i % 1000 = 0 THEN repeat('x', 5000) ELSE k::text END$$, 'v', 'few');

-- Long keys fill a batch early.
SELECT * FROM agrees($$repeat('x', 900) || k$$, 'v', 'few');

-- The engine's groups are merged as the collation says.
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT lower(key), n_rows
  FROM unnest((SELECT gpu.group_agg((ARRAY['a', 'A', 'b'])[i % 3 + 1] COLLATE any_case, 1) FROM few)) ORDER BY 1;
DROP COLLATION any_case;

-- The backend adds up a batch whose sum is too long for the engine.
SELECT * FROM agrees('k::text', 'CASE WHEN v IS NOT NULL THEN 9e27 END', 'few');

-- Floats overflow where avg() would, though the rest of the group is small.
SELECT gpu.group_agg(1, CASE i WHEN 1 THEN 1e200::float8 ELSE 0 END) FROM few;
SELECT gpu.group_agg(1, CASE i WHEN 45001 THEN 1e200::float8 ELSE 0 END) FROM few;

-- Nothing is sent for a small input or with offload off, and nothing more once a batch barely shrinks.
SELECT * FROM agrees('k', 'v', '(TABLE facts LIMIT 36000) s');
SET pg_gpu.offload = off;
SELECT * FROM agrees('k', 'v', 'few');
SET pg_gpu.offload = force;
SET client_min_messages = debug1;
SELECT count(*), sum(n_rows) FROM unnest((SELECT gpu.group_agg(i / 2, i) FROM facts));

-- Under an outer GROUP BY only four states have a batch at once, and an error frees them.
SET enable_sort = off;
SET work_mem = '64MB';
SELECT count(*), sum(n_rows), sum(sum)
  FROM (SELECT gpu.group_agg(i % 5, i) FROM generate_series(1, 240000) i GROUP BY i % 6) s(groups), unnest(groups);
SELECT gpu.group_agg(i % 5, 1 / (240000 - i)) FROM generate_series(1, 240000) i GROUP BY i % 6;
SELECT count(*), sum(n_rows), sum(sum)
  FROM (SELECT gpu.group_agg(i % 2, i) FROM facts GROUP BY i % 5001) s(groups), unnest(groups);
RESET enable_sort;
RESET work_mem;

-- As a window function, it goes on after a result.
SELECT DISTINCT late, (SELECT sum(n_rows) FROM unnest(groups))
  FROM (SELECT i > 40000 AS late, gpu.group_agg(1, i) OVER (ORDER BY i > 40000) AS groups
		  FROM generate_series(1, 80000) i) s ORDER BY 1;
RESET client_min_messages;

-- Partial results combine, whether from partitions or from parallel workers.
CREATE TABLE parts (LIKE facts) PARTITION BY RANGE (i);
CREATE TABLE part_0 PARTITION OF parts FOR VALUES FROM (MINVALUE) TO (0);
CREATE TABLE part_1 PARTITION OF parts FOR VALUES FROM (0) TO (40000);
CREATE TABLE part_2 PARTITION OF parts DEFAULT;
INSERT INTO parts TABLE few;
ANALYZE parts;
SET enable_partitionwise_aggregate = on;
EXPLAIN (COSTS OFF) SELECT gpu.group_agg(k, v) FROM parts;
SELECT * FROM agrees('k', 'v * 4294967291', 'parts');
SELECT * FROM agrees('k::text', 'round(v / 7.0, k % 5)', 'parts');
SELECT * FROM agrees('k::text', 'v / 8::float8', 'parts');
SELECT gpu.group_agg(k, v) FROM parts WHERE v = 0;
SELECT gpu.group_agg(1, CASE WHEN i < 40000 THEN 0 ELSE 2::float8 ^ 600 END) FROM parts;
RESET enable_partitionwise_aggregate;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS OFF) SELECT gpu.group_agg(k, v) FROM part_2;
SELECT * FROM agrees('k', 'v', 'part_2');
DROP TABLE parts;

-- A result past 1 GB is refused before the last row, which would divide by zero, is read.
SELECT gpu.group_agg(long || i, 1 / (18 - i))
  FROM (SELECT repeat(repeat('x', 1024), 65536) OFFSET 0) s(long), generate_series(1, 18) i;

DROP VIEW few;
DROP TABLE facts, names;
DROP FUNCTION agrees;
