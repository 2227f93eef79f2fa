-- Queries over a partitioned table: one node, pruning, and partitions that the cache cannot serve.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE p (id int, k int, s text, v numeric) PARTITION BY RANGE (id);
CREATE TABLE p_plain PARTITION OF p FOR VALUES FROM (0) TO (1000);
CREATE TABLE p_nested PARTITION OF p FOR VALUES FROM (1000) TO (3000) PARTITION BY LIST (k);
CREATE TABLE p_low PARTITION OF p_nested FOR VALUES IN (0, 1, 2);
CREATE TABLE p_high PARTITION OF p_nested DEFAULT;
CREATE TABLE p_shuffled (gone text, v numeric, s text, k int, id int);
ALTER TABLE p_shuffled DROP gone;
ALTER TABLE p ATTACH PARTITION p_shuffled FOR VALUES FROM (3000) TO (4000);
CREATE UNLOGGED TABLE p_unlogged PARTITION OF p FOR VALUES FROM (4000) TO (5000);
CREATE TABLE p_empty PARTITION OF p FOR VALUES FROM (5000) TO (6000);
INSERT INTO p
SELECT n, n % 7, nullif('S' || (n % 10 + n / 1000), 'S5'), n * 0.25 FROM generate_series(0, 4999) n;
ANALYZE p;
SELECT FROM gpu.cache('p');

CREATE FUNCTION spanned(query text) RETURNS text LANGUAGE sql AS $$
	SELECT string_agg(concat(coalesce(node->>'Relation Name', 'several'), ' ',
							 node->>'Partitions Read', ' of ' || (node->>'Partitions'), ', pages ', node->>'Cached Pages', '+',
							 node->>'Heap Pages', ' ' || (node->>'Fallback')), '; ' ORDER BY node->'Partitions')
	  FROM gpu_nodes(query) node
$$;
CREATE FUNCTION checked(query text) RETURNS text LANGUAGE sql
RETURN offloaded(query) || '; ' || coalesce(spanned(query), '');

SET pg_gpu.offload = force;
EXPLAIN (COSTS OFF) SELECT s, sum(v) FROM p WHERE id < 3000 GROUP BY s ORDER BY 2 DESC LIMIT 3;
EXPLAIN (COSTS OFF, VERBOSE) SELECT s FROM p x ORDER BY v LIMIT 3;
RESET pg_gpu.offload;

SELECT checked('SELECT s, count(*), sum(v), min(id) FROM p GROUP BY s');
SELECT checked('SELECT count(DISTINCT s), avg(v) FROM p');
SELECT checked('SELECT DISTINCT k, s FROM p');
SELECT checked('SELECT * FROM p ORDER BY s, v DESC LIMIT 700');
SELECT checked('SELECT * FROM p WHERE k = 3');
SELECT checked('SELECT k, count(*) FROM p_nested GROUP BY k');
SELECT checked('SELECT s, count(*) FROM p_shuffled GROUP BY s');
SELECT checked('SELECT * FROM unnest((SELECT gpu.group_agg(k, id) FROM p))');

-- What the engine cannot finish is done above one GpuScan.
SELECT checked($$SELECT k, jsonb_object_agg(id, s) FROM p WHERE id % 100 = 1 GROUP BY k$$);
SELECT checked('SELECT id, nth_value(id, 2) OVER (ORDER BY id) FROM p WHERE k = 1');
SELECT checked('SELECT a.id, b.s FROM p a JOIN p b ON a.id = b.k WHERE b.id < 1000');
SELECT checked('SELECT s FROM p WHERE k = 1 UNION ALL SELECT s FROM p_nested WHERE id % 9 = 0');
SELECT checked('SELECT id FROM p WHERE id # 1 = 7');
SELECT offloaded('SELECT tableoid::regclass, count(*) FROM p GROUP BY 1');
SELECT offloaded('SELECT * FROM ONLY p');

-- Pruning by the planner.
SELECT checked('SELECT count(*) FROM p WHERE id BETWEEN 1500 AND 3500');
SELECT checked('SELECT count(*) FROM p WHERE id BETWEEN 1500 AND 2500 AND k = 1');
SELECT offloaded('SELECT count(*) FROM p WHERE id < 0');
SELECT offloaded('SELECT count(*) FROM p WHERE id = 4500');

-- Pruning at execution: by a stable function, a subquery, and a parameter of each rescan.
SET test.id = 3100;
SELECT checked($$SELECT sum(v) FROM p WHERE id < current_setting('test.id')::int AND id > 999$$);
SELECT checked('SELECT sum(v) FROM p WHERE id >= (SELECT 1500) AND k = (SELECT 2)');
SELECT checked('SELECT count(*), max(lower(s)) FROM p WHERE id = (SELECT -1)');
SELECT checked('SELECT count(*) FROM p WHERE id = (SELECT NULL::int)');
SELECT checked('SELECT n, (SELECT max(s) FROM p WHERE id = n) FROM (SELECT string_to_table(''1 3001 4001 9999'', '' '')::int n) s');
SET enable_partition_pruning = off;
SELECT checked('SELECT sum(v) FROM p WHERE id = (SELECT 1500)');
RESET enable_partition_pruning;

-- A prepared statement prunes afresh each time.
SET plan_cache_mode = force_generic_plan;
PREPARE by_id(int, int) AS SELECT count(*), min(s) FROM p WHERE id BETWEEN $1 AND $2;
SELECT spanned('EXECUTE by_id(10, 20)');
SELECT spanned('EXECUTE by_id(900, 3000)');
SET pg_gpu.offload = require;
EXECUTE by_id(900, 3000);
EXECUTE by_id(7000, 8000);
RESET pg_gpu.offload;
RESET plan_cache_mode;

-- An error is raised only for rows of the partitions that are read.
SELECT checked('SELECT sum(100 / (id - 7)) FROM p WHERE id > (SELECT 1000)');
SELECT checked('SELECT count(*) FROM p WHERE id >= (SELECT 5000) AND k > (SELECT 1 / (random() * 0)::int) + 0 * k');
SET pg_gpu.offload = force;
SELECT sum(100 / (id - 3007)) FROM p;
RESET pg_gpu.offload;

-- Changed pages, rows that move, and a partition that is new in this transaction.
UPDATE p SET s = 'changed' WHERE id IN (1, 1001, 3001);
UPDATE p SET id = 5500 WHERE id = 2000;
SELECT checked('SELECT s, count(*), sum(id) FROM p GROUP BY s');
BEGIN;
TRUNCATE p_low;
INSERT INTO p VALUES (1000, 1, 'new', 1);
SELECT checked('SELECT s, count(*), sum(id) FROM p GROUP BY s');
ROLLBACK;
CALL await_older_snapshots();
VACUUM p;
SELECT checked('SELECT s, count(*), sum(id) FROM p GROUP BY s');
SELECT FROM gpu.refresh('p');
SELECT checked('SELECT s, count(*), sum(id) FROM p GROUP BY s');

-- A column whose default is not stored in the rows.
ALTER TABLE p ADD extra int DEFAULT 7;
SELECT FROM gpu.refresh('p');
UPDATE p SET extra = 8 WHERE id IN (2, 1002, 3002);
SELECT checked('SELECT extra, count(*) FROM p GROUP BY 1');

-- The fallback.
BEGIN;
SET LOCAL pg_gpu.offload = force;
DECLARE backwards SCROLL CURSOR FOR SELECT id FROM p ORDER BY v DESC;
FETCH 2 FROM backwards;
FETCH PRIOR FROM backwards;
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT offloaded('SELECT count(*) FROM p');
SELECT spanned('EXECUTE by_id(10, 20)') IS NULL;
COMMIT;
CREATE INDEX ON p (id);
SELECT checked('SELECT min(id), max(id) FROM p');
UPDATE p SET v = 1e60 WHERE id = 3;
SELECT offloaded('SELECT k, sum(v * v) FROM p WHERE id < (SELECT 2000) GROUP BY k');
SELECT offloaded('SELECT id FROM p WHERE v * v > 10 ORDER BY id LIMIT 5');
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT offloaded('SELECT k, sum(v * v) FROM p GROUP BY k');
SELECT offloaded($$SELECT jsonb_object_agg(id, s) FROM p WHERE v * v > 10$$);
SELECT offloaded('SELECT n, (SELECT sum(v * v) FROM p WHERE id < n) FROM (SELECT string_to_table(''5 2 3500'', '' '')::int n) s');
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;

-- gpu.why speaks of the table once.
SET pg_gpu.offload = force;
SELECT * FROM gpu.why('SELECT s, count(*) FROM p WHERE id > $1 GROUP BY s ORDER BY 2');
SELECT * FROM gpu.why('SELECT count(*) FROM p WHERE id = 4500');
SET pg_gpu.offload = require;
SELECT id FROM p FOR UPDATE;
RESET pg_gpu.offload;

-- By cost, a lookup keeps its index and a large grouping is offloaded.
INSERT INTO p SELECT 5000 + n % 1000, n % 7, 'S' || n % 10, n FROM generate_series(1, 60000) n;
ANALYZE p;
SELECT FROM gpu.refresh('p');
SELECT operation, offloaded FROM gpu.why('SELECT s FROM p WHERE id = 7');
SELECT operation, offloaded FROM gpu.why('SELECT s, count(*) FROM p GROUP BY s');

-- Partitionwise plans.
SET enable_partitionwise_aggregate = on;
SET enable_partitionwise_join = on;
SELECT offloaded('SELECT id, count(*) FROM p GROUP BY id');
SELECT offloaded('SELECT s, avg(id) FROM p GROUP BY s');
SELECT offloaded($$SELECT id, jsonb_agg(s ORDER BY s) FROM p WHERE id < 4000 GROUP BY id$$);
SELECT offloaded('SELECT count(*) FROM p a JOIN p b USING (id) WHERE a.id < 1000 AND b.id < 1000');
SELECT offloaded('SELECT bit_xor(a.k) FROM p a JOIN p b USING (id) WHERE a.id < 1000 AND b.id < 1000');
RESET enable_partitionwise_aggregate;
RESET enable_partitionwise_join;

-- Hash partitions of two keys, one of them NULL.
CREATE TABLE h (a int, b text) PARTITION BY HASH (a, b);
SELECT format('CREATE TABLE h_%s PARTITION OF h FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', n)
  FROM generate_series(0, 3) n \gexec
INSERT INTO h SELECT nullif(n % 5, 0), n % 11 FROM generate_series(1, 400) n;
SELECT FROM gpu.cache('h');
SELECT checked($$SELECT count(*) FROM h WHERE a IS NULL AND b = (SELECT '3')$$);
SELECT checked($$SELECT count(*) FROM h WHERE a = (SELECT 2) AND b = '3'$$);

-- A generic plan's estimate uses the partitions' statistics for a user who may read only the parent.
CREATE TABLE priced (price numeric(9, 0), k int) PARTITION BY LIST (k);
CREATE TABLE priced_all PARTITION OF priced DEFAULT;
INSERT INTO priced SELECT n, n % 5 FROM generate_series(1, 200000) n;
CREATE INDEX ON priced (price);
ANALYZE priced;
SELECT FROM gpu.cache('priced');
BEGIN;
CREATE ROLE regress_parent_reader;
GRANT SELECT ON priced TO regress_parent_reader;
SET LOCAL ROLE regress_parent_reader;
SET LOCAL plan_cache_mode = force_generic_plan;
PREPARE by_price AS SELECT k, count(*) FROM priced WHERE price BETWEEN $1 AND $2 GROUP BY k;
SELECT bool_and(offloaded) FROM gpu.why('EXECUTE by_price(1, 190000)');
SELECT bool_or(offloaded) FROM gpu.why('EXECUTE by_price(1, 5)');
ROLLBACK;

DEALLOCATE by_id;
DEALLOCATE by_price;
DROP TABLE p, h, priced;
DROP FUNCTION checked, spanned;
