-- Which partitions are cached, as commands and DDL change that, and who may know.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE p (k int, s text, v int) PARTITION BY LIST (k);
CREATE TABLE p_1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p_2 PARTITION OF p FOR VALUES IN (2);
CREATE TABLE p_34 PARTITION OF p FOR VALUES IN (3, 4) PARTITION BY LIST (k);
CREATE TABLE p_3 PARTITION OF p_34 FOR VALUES IN (3);
INSERT INTO p SELECT 1 + n % 3, 's' || n % 4, n FROM generate_series(1, 300) n;

CREATE VIEW listed AS
SELECT string_agg(concat_ws(' ', relation, '<' || parent, state, rows), ', ' ORDER BY relation::text)
  FROM gpu.cached_tables;
CREATE VIEW loaded_columns AS
SELECT string_agg(relation || '.' || column_name, ' ' ORDER BY relation::text, column_name)
  FROM gpu.cached_columns;
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/await.sql
\set ECHO all
\set settle 'CALL await($$bool_and(state = ''ready'') FROM gpu.cached_tables$$)'
\set totals '$$SELECT s, sum(v) FROM p GROUP BY s$$'

SELECT gpu.refresh('p');
SELECT gpu.uncache('p');
BEGIN;
SELECT FROM gpu.cache('p');
TABLE listed;
ROLLBACK;
TABLE listed;
SELECT offloaded(:totals);

SELECT FROM gpu.cache('p');
TABLE listed;
TABLE gpu.registrations;
SELECT offloaded(:totals), pages(:totals);
SELECT relation, hits > 0 FROM gpu.cached_tables ORDER BY relation::text;

-- Later partitions load by themselves.
CREATE TABLE p_4 PARTITION OF p_34 FOR VALUES IN (4);
CREATE TABLE p_56 (v int, k int, s text) PARTITION BY LIST (k);
CREATE TABLE p_5 PARTITION OF p_56 FOR VALUES IN (5);
INSERT INTO p_5 SELECT n, 5, 'five' FROM generate_series(1, 50) n;
ALTER TABLE p ATTACH PARTITION p_56 FOR VALUES IN (5, 6);
BEGIN;
CREATE TABLE p_never PARTITION OF p DEFAULT;
ROLLBACK;
:settle;
SELECT count(*) FROM gpu.cached_tables WHERE state = 'ready';
SELECT FROM gpu.refresh('p');
TABLE listed;
SELECT offloaded(:totals), pages(:totals);

-- An uncached partition stays out until it is named again.
SELECT FROM gpu.uncache('p_2'), gpu.uncache('p_34') nested;
SELECT FROM gpu.refresh('p');
SELECT FROM gpu.cache('p');
CREATE TABLE p_6 PARTITION OF p_56 FOR VALUES IN (6);
DROP TABLE p_4;
CREATE TABLE p_4 PARTITION OF p_34 FOR VALUES IN (4);
:settle;
TABLE listed;
SELECT * FROM gpu.registrations ORDER BY relation::text;
SELECT offloaded(:totals), pages(:totals);
SELECT gpu.uncache('p_2');
SELECT gpu.refresh('p_3');
SELECT FROM gpu.cache('p_34');
SELECT FROM gpu.refresh('p_3');
TABLE listed;

-- A list of columns goes by name, and a partition may have its own.
SELECT FROM gpu.cache('p', '{s,v}');
SELECT FROM gpu.cache('p_1', '{k}');
ALTER TABLE p RENAME s TO label;
SELECT FROM gpu.refresh('p');
TABLE loaded_columns;
ALTER TABLE p RENAME label TO s;
SELECT offloaded(:totals), pages(:totals);

-- A partition that leaves is let go, unless it was registered by itself.
ALTER TABLE p DETACH PARTITION p_56 CONCURRENTLY;
ALTER TABLE p DETACH PARTITION p_1;
ALTER TABLE p DETACH PARTITION p_2;
BEGIN;
ALTER TABLE p_34 DETACH PARTITION p_3;
ROLLBACK;
DROP TABLE p_4;
TABLE listed;
SELECT * FROM gpu.registrations ORDER BY relation::text;
SELECT offloaded('SELECT sum(v) FROM p_56'), offloaded('SELECT sum(k) FROM p_1');
BEGIN;
ALTER TABLE p_34 DETACH PARTITION p_3;
ALTER TABLE p_34 ATTACH PARTITION p_3 FOR VALUES IN (3);
ALTER TABLE p ATTACH PARTITION p_2 FOR VALUES IN (2);
ALTER TABLE p ATTACH PARTITION p_1 FOR VALUES IN (1);
COMMIT;
:settle;
TABLE listed;

-- Uncaching the parent covers everything below it.
SELECT FROM gpu.uncache('p');
TABLE listed;
TABLE gpu.registrations;
SELECT offloaded(:totals);

-- Partitions that are cached one by one are spanned too.
SELECT FROM gpu.cache('p_1'), gpu.cache('p_3') p_3;
TABLE listed;
SELECT offloaded(:totals), pages(:totals);

-- Privileges and policies are the parent's.
SELECT FROM gpu.cache('p');
CREATE ROLE regress_partition_reader;
GRANT SELECT ON listed, loaded_columns TO regress_partition_reader;
SET ROLE regress_partition_reader;
TABLE listed;
SET pg_gpu.offload = force;
SELECT count(*) FROM p;
RESET ROLE;
GRANT SELECT (s, v) ON p TO regress_partition_reader;
ALTER TABLE p_1 ENABLE ROW LEVEL SECURITY;
SET ROLE regress_partition_reader;
TABLE loaded_columns;
SELECT offloaded(:totals);
SELECT sum(k) FROM p;
SELECT count(*) FROM p_2;
RESET ROLE;
ALTER TABLE p ENABLE ROW LEVEL SECURITY;
CREATE POLICY small ON p USING (v < 3);
SET ROLE regress_partition_reader;
SELECT offloaded(:totals);
SELECT s, sum(v) FROM p GROUP BY s ORDER BY s;
TABLE listed;

-- A partition's dictionary holds its siblings' strings, so for their sake it counts as hidden.
RESET ROLE;
GRANT SELECT ON p_2 TO regress_partition_reader;
SELECT operation, offloaded FROM gpu.why($$SELECT count(*) FROM p_2 WHERE initcap(s) ~ '1'$$);
SET ROLE regress_partition_reader;
SELECT operation, offloaded FROM gpu.why($$SELECT count(*) FROM p_2 WHERE initcap(s) ~ '1'$$);
RESET ROLE;

-- That reaches a prepared plan, and a table that has left but has not been loaded again.
ALTER TABLE p DISABLE ROW LEVEL SECURITY;
GRANT SELECT ON p TO regress_partition_reader;
PREPARE matches AS SELECT count(*) FROM p_2 WHERE initcap(s) ~ '1';
\set nodes 'SELECT node->>''Custom Plan Provider'' FROM gpu_nodes(''EXECUTE matches'') node'
SET ROLE regress_partition_reader;
:nodes;
RESET ROLE;
REVOKE SELECT ON p FROM regress_partition_reader;
SET ROLE regress_partition_reader;
:nodes;
RESET ROLE;
SELECT FROM gpu.cache('p_2');
BEGIN;
ALTER TABLE p DETACH PARTITION p_2;
SET LOCAL ROLE regress_partition_reader;
:nodes;
COMMIT;
SELECT FROM gpu.refresh('p_2');
SET ROLE regress_partition_reader;
:nodes;
RESET ROLE;
DEALLOCATE matches;
DROP TABLE p_2;
RESET pg_gpu.offload;

CREATE TEMPORARY TABLE fleeting (k int) PARTITION BY LIST (k);
SELECT gpu.cache('fleeting');

DROP TABLE p, p_56, fleeting;
TABLE listed;
TABLE gpu.registrations;
DROP VIEW listed, loaded_columns;
DROP PROCEDURE await;
DROP ROLE regress_partition_reader;
