-- Cursors over Gpu nodes, and many scans open at once.
CREATE TABLE t AS SELECT n AS id, n % 7 AS k FROM generate_series(1, 1000) n;
SELECT gpu.cache('t');
\pset tuples_only on
\pset format unaligned
SET pg_gpu.offload = force;

-- WHERE CURRENT OF never passes over a row in silence, whichever way the node made it.
BEGIN;
DECLARE plain CURSOR FOR SELECT id FROM t WHERE k = 2;
DECLARE projected CURSOR FOR SELECT ARRAY[id] FROM t WHERE k = 2;
DECLARE sorted CURSOR FOR SELECT id FROM t ORDER BY id;
DECLARE fallen_back CURSOR FOR SELECT 1 / (id - 1000) FROM t;
DECLARE locking CURSOR FOR SELECT id FROM t FOR UPDATE;
MOVE plain; MOVE projected; MOVE sorted; MOVE fallen_back; MOVE locking;
\set ON_ERROR_ROLLBACK on
DELETE FROM t WHERE CURRENT OF plain;
DELETE FROM t WHERE CURRENT OF projected;
DELETE FROM t WHERE CURRENT OF sorted;
DELETE FROM t WHERE CURRENT OF fallen_back;
DELETE FROM t WHERE CURRENT OF locking RETURNING id;
\set ON_ERROR_ROLLBACK off
ROLLBACK;

-- Each of these scans stays open, since its Limit never reads to the end.
SELECT string_agg(format('(SELECT id FROM t WHERE id > %s ORDER BY id LIMIT 1)', n), ' UNION ALL ')
	AS many FROM generate_series(1, 400) n \gset
SELECT rows_under('force', :'many') = rows_under('off', :'many');
SELECT DISTINCT node->>'Fallback' FROM gpu_nodes(:'many') node ORDER BY 1;
SELECT offloaded('SELECT count(*) FROM t');

DROP TABLE t;
