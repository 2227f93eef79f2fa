-- The ordinary plan as a fallback. The first zero is in row 50,000.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS SELECT n AS id, (n <> 50000)::int AS d FROM generate_series(1, 60000) n;
SELECT FROM gpu.cache('t');

SELECT offloaded($$SELECT 1 / d FROM t LIMIT 40000$$);
SET pg_gpu.offload = force;
SELECT 1 / d FROM t LIMIT 50000;
SELECT explained('ANALYZE, TIMING OFF, SUMMARY OFF', 'SELECT 1 / d FROM t LIMIT 3');

-- One execution falls back and the next does not.
SELECT n, (SELECT id FROM t WHERE id / (d + n) > 2 LIMIT 1) IS NOT NULL
  FROM unnest('{1,0,1,0}'::int[]) n;
SELECT n, m, (SELECT id FROM t WHERE id / (d + n) > 0 AND id + 0 + 0 NOT IN (SELECT m) LIMIT 1)
  FROM (VALUES (1), (2)) outer_values(m), unnest(ARRAY[m % 2, 1 - m % 2]) n;
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id / d FROM t;
FETCH 3 FROM c;
FETCH PRIOR FROM c;
COMMIT;
SET pg_gpu.offload = require;
SELECT 1 / d FROM t LIMIT 1;

-- A parallel fallback. A sum of floats this large always falls back.
SET pg_gpu.offload = force;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
CREATE FUNCTION fallback_of(query text) RETURNS jsonb LANGUAGE sql AS $$
	SELECT jsonb_path_query_array(node->'Plans', 'strict $.**."Node Type"') FROM gpu_nodes(query) node
$$;
\set grouped 'SELECT id % 3 k, sum((id = 1)::int * 1e300::float8) FROM t GROUP BY 1 ORDER BY 1 LIMIT 2'
\set rescanned 'SELECT * FROM volatile_series(1, 3) n LEFT JOIN (' :grouped ') g ON k < n'
SELECT offloaded(:'grouped'), fallback_of(:'grouped');
:grouped;
SET enable_material = off;
SELECT offloaded(:'rescanned'), fallback_of(:'rescanned');
RESET enable_material;

-- So does a long list for <=, here below a join, where the planner has made no Gather of its own.
SET plan_cache_mode = force_generic_plan;
PREPARE listed(int[]) AS
	SELECT count(*) FROM (SELECT FROM t, volatile_series(1, 2) n WHERE id <= ANY ($1) LIMIT 5) s;
SELECT format('EXECUTE listed(%L)', ARRAY(SELECT generate_series(1, 200))) AS listed \gset
SELECT offloaded(:'listed'), fallback_of(:'listed');
:listed;
DEALLOCATE listed;
RESET ALL;

-- A plan made before the gate closed.
SET pg_gpu.offload = force;
PREPARE total AS SELECT sum(d) FROM t;
EXECUTE total;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT explained('ANALYZE, TIMING OFF, SUMMARY OFF', 'EXECUTE total');
EXECUTE total;
COMMIT;
DEALLOCATE total;

-- A cancelled query leaves the next one right.
BEGIN;
SET LOCAL statement_timeout = '100ms';
SELECT sum((SELECT id FROM t ORDER BY id * n % 1000 OFFSET 59999)) FROM generate_series(1, 30000) n;
ROLLBACK;
RESET ALL;
SELECT offloaded($$SELECT id FROM t ORDER BY id DESC LIMIT 3$$);
DROP FUNCTION fallback_of;
DROP TABLE t;
