-- Work that the engine spares itself: chunks, conditions' slow parts, and a dictionary's rows.
\pset format unaligned
\pset tuples_only on
\pset null NULL
SET max_parallel_workers_per_gather = 0;
CREATE TABLE t AS
SELECT n AS id, (n / 1000 * 0.25)::numeric(8,2) AS price, nullif(n % 7, 0) AS k,
	   nullif((n % 20000)::text, '5') AS s
  FROM generate_series(1, 150000) n;
SELECT FROM gpu.cache('t');

-- Each refresh adds a chunk with a range of its own. A query's heap rows are one more.
INSERT INTO t SELECT n, 100, NULL, '1' FROM generate_series(200001, 260000) n;
SELECT FROM gpu.refresh('t');
INSERT INTO t VALUES (-5, -0.25, 1, '2');
ANALYZE t;
SELECT condition, offloaded('SELECT count(*), min(id), max(price), sum(k) FROM t WHERE ' || condition)
  FROM unnest(ARRAY['id < 1', 'id <= 1', '150000 < id', 'id >= 150000', 'id = 170000', 'id > 260000',
					'id BETWEEN 9 AND 7', 'id > 5 AND id < 200003 AND id <> 8', 'price = 100', 'price < 0',
					'price <= 0.251', 'k >= 6', 'id < 9223372036854775807', 'id > 200000 OR k = 1',
					'id > 200000 AND s LIKE ''1%''']) condition;

-- A condition that can fail is tested on the rows that PostgreSQL would test, whatever comes after.
SET pg_gpu.offload = force;
SELECT count(*) FROM t WHERE 1 / (id - 7) <> 9 AND id + 0 + 0 + 0 > 200000;
RESET pg_gpu.offload;
SELECT offloaded('SELECT count(*) FROM t WHERE id > 7 AND 1 / (id - 7) <> 9');

-- The dictionary is too large for PostgreSQL to evaluate, and small beside the rows.
SELECT encoding FROM gpu.cached_columns WHERE relation = 't'::regclass AND column_name = 's';
SELECT query, offloaded(query)
  FROM unnest(ARRAY['SELECT count(*) FROM t WHERE s LIKE ''%77%''',
					'SELECT count(*) FROM t WHERE s NOT LIKE ''%77%'' OR k = 1',
					'SELECT count(*) FROM t WHERE coalesce(s, ''77'') LIKE ''%77%''',
					'SELECT count(*) FROM t WHERE (s || s) ~ ''9911'' IS NULL',
					'SELECT length(s), sum(s::int), count(DISTINCT strpos(s, ''12'')) FROM t GROUP BY 1']) query;

-- The filter has evaluated for each entry a part of what the grouping evaluates for each.
SELECT offloaded('SELECT sum(strpos(right(s, length(s) - 1), ''1'')) FROM t WHERE length(s) > id % 4');
SELECT offloaded('SELECT count(*) FROM t WHERE strpos(s, ''1'') > 0 GROUP BY substr(s, strpos(s, ''1'')) LIKE ''%2''');

-- An entry that fails matters only if a row has it.
UPDATE t SET s = 'x' WHERE id = 9;
SELECT FROM gpu.refresh('t');
SELECT offloaded('SELECT sum(s::int) FROM t WHERE id <> 9');
SET pg_gpu.offload = force;
SELECT sum(s::int) FROM t;
RESET pg_gpu.offload;

-- Groups that are nearly as many as the rows, with keys too wide to be one number.
SELECT query, offloaded(query)
  FROM unnest(ARRAY['SELECT id::int8 / 2 * 2, s, k, count(*), sum(price), max(s) FROM t GROUP BY 1, 2, 3',
					'SELECT s, price, count(DISTINCT k), sum(DISTINCT id) FROM t GROUP BY 1, 2',
					'SELECT k, count(DISTINCT id * 4611686018427::int8), count(DISTINCT s || ''''), sum(DISTINCT price / 3) FROM t GROUP BY 1']) query;
DROP TABLE t;
