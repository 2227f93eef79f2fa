-- Gpu nodes inside other plans and statements.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS SELECT n AS id, n % 10 AS k, 'v' || n % 4 AS v FROM generate_series(1, 1000) n;
CREATE TABLE nothing (k int);
SELECT FROM gpu.cache('t'), gpu.cache('nothing') n;

SELECT offloaded($$SELECT * FROM (SELECT k, count(*) n FROM t GROUP BY k) s WHERE n > 1 AND k < 3$$);
SELECT offloaded($$WITH g AS MATERIALIZED (SELECT k, sum(id) FROM t GROUP BY k) SELECT * FROM g, g h WHERE g.k < h.k$$);
SELECT offloaded($$SELECT a.v, count(*) FROM t a JOIN t b ON a.id = b.k WHERE b.id < 50 GROUP BY 1$$);
SELECT offloaded($$SELECT n, s.* FROM generate_series(1, 3) n
	LEFT JOIN (SELECT id, coalesce(v, 'x'), 1 AS one FROM t WHERE k = 2) s ON id = n$$);
SELECT offloaded($$SELECT k FROM t WHERE id < 3 UNION ALL SELECT count(*) FROM t$$);
SELECT offloaded($$(SELECT id FROM t ORDER BY id LIMIT 2) UNION (SELECT max(id) FROM t)$$);
SELECT offloaded($$SELECT count(*) FROM t WHERE id > (SELECT max(k) FROM t)$$);
SELECT offloaded($$SELECT EXISTS (SELECT FROM t WHERE k = 3), 3 IN (SELECT k FROM t WHERE id > 5)$$);

-- Rescans, with changed parameters and without.
SELECT offloaded($$SELECT n, (SELECT sum(id) FROM t WHERE k = n) FROM volatile_series(8, 11) n$$);
SELECT offloaded($$SELECT * FROM generate_series(0, 3) n, LATERAL (SELECT id FROM t ORDER BY id DESC LIMIT n) s$$);
SELECT offloaded($$SELECT n, (SELECT count(*) FROM t WHERE n > 1) FROM volatile_series(1, 2) n$$);
SELECT offloaded($$SELECT n, (SELECT max(k) FROM t WHERE k < (SELECT n * 2)) FROM volatile_series(1, 3) n$$);
SET enable_material = off;
SELECT offloaded($$SELECT * FROM volatile_series(4, 5) n LEFT JOIN (SELECT k FROM t GROUP BY k) g ON k < n$$);
RESET enable_material;

-- Parameters, under a generic plan.
SET pg_gpu.offload = require;
SET plan_cache_mode = force_generic_plan;
PREPARE above(int) AS SELECT count(*) FROM t WHERE k > $1 + 1;
EXECUTE above(0);
EXECUTE above(4);
EXECUTE above(NULL);
EXECUTE above(2147483647);
PREPARE top(text, int[], int, int) AS
	SELECT id FROM t WHERE v LIKE $1 AND k = ANY ($2) ORDER BY id DESC LIMIT $3 OFFSET $4;
EXECUTE top('%1', '{1,3}', 2, 1);
EXECUTE top(NULL, '{1}', 2, 1);
EXECUTE top('%', '{}', NULL, NULL);

-- A constant that fails is evaluated only if PostgreSQL would reach it.
PREPARE guarded(int, int) AS SELECT count(*) FROM t WHERE k = $1 AND id > 1000 / $2;
EXECUTE guarded(1, 2);
EXECUTE guarded(99, 0);
EXECUTE guarded(1, 0);
PREPARE branch(int) AS SELECT sum(CASE WHEN $1 <> 0 THEN 10 / $1 ELSE k END) FROM t;
EXECUTE branch(0);
EXECUTE branch(5);
SELECT count(*) FROM nothing WHERE k = (SELECT generate_series(1, 2));
SELECT count(*) FROM t WHERE k = 99 AND id + 0 = (SELECT generate_series(1, 2));
SELECT count(*) FROM t WHERE length(v) > 9 AND id + 0 + 0 = (SELECT generate_series(1, 2));
SELECT count(*) FROM t WHERE k = 1 AND id + 0 = (SELECT generate_series(1, 2));

-- A stored plan follows the setting.
EXPLAIN (COSTS OFF) EXECUTE above(0);
SET pg_gpu.offload = off;
EXPLAIN (COSTS OFF) EXECUTE above(0);
RESET plan_cache_mode;
DEALLOCATE ALL;

-- Cursors.
SET pg_gpu.offload = require;
BEGIN;
DECLARE sorted SCROLL CURSOR WITH HOLD FOR SELECT id, v FROM t WHERE id <= 5 ORDER BY id;
DECLARE grouped SCROLL CURSOR FOR SELECT k, sum(id) FROM t GROUP BY k ORDER BY k LIMIT 3;
DECLARE plain NO SCROLL CURSOR FOR SELECT id FROM t WHERE id = 1000;
FETCH 2 FROM sorted;
FETCH LAST FROM grouped;
DELETE FROM t WHERE id = 1000;
FETCH PRIOR FROM sorted;
FETCH ALL FROM sorted;
FETCH BACKWARD 2 FROM sorted;
FETCH BACKWARD ALL FROM grouped;
FETCH ALL FROM plain;
COMMIT;
FETCH FIRST FROM sorted;
CLOSE sorted;

-- Statements that store the result.
CREATE TABLE totals AS SELECT v, count(*) FROM t GROUP BY v;
INSERT INTO totals SELECT reverse(v), id FROM t WHERE id < 3;
INSERT INTO totals SELECT 'max', max(id) FROM t;
SELECT * FROM totals ORDER BY v;

-- "require" leaves writes and foreign keys alone.
ALTER TABLE t ADD PRIMARY KEY (id);
CREATE TABLE child AS SELECT 1 AS id;
ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t;
INSERT INTO child VALUES (2);
UPDATE t SET k = (SELECT max(k) + 1 FROM t) WHERE id = 3 RETURNING k;
DELETE FROM t WHERE id = 2;
SELECT id FROM t WHERE id = 1 FOR UPDATE;
SELECT xmin FROM t;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT count(*) FROM t;
ROLLBACK;
RESET pg_gpu.offload;

-- A partition whose columns are in another order.
CREATE TABLE parent (k int, v int) PARTITION BY LIST (k);
CREATE TABLE first PARTITION OF parent FOR VALUES IN (1);
CREATE TABLE second (v int, k int);
ALTER TABLE parent ATTACH PARTITION second FOR VALUES IN (2);
INSERT INTO parent SELECT n % 2 + 1, n FROM generate_series(1, 100) n;
SELECT FROM gpu.cache('first'), gpu.cache('second') s;
SELECT offloaded($$SELECT k, sum(v) FROM parent WHERE v > 10 GROUP BY k$$);

-- A query that only passes on a grouped join adds no node of its own.
SET pg_gpu.offload = force;
SELECT offloaded($$SELECT * FROM (SELECT a.k, round(avg(b.v), 3) FROM first a JOIN first b USING (v) GROUP BY 1) s$$);
RESET pg_gpu.offload;
DROP TABLE t, nothing, totals, child, parent;
