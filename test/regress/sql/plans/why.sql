-- gpu.why names the cause and the remedy.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, n % 10 AS k, 'v' || n % 4 AS v, n AS extra FROM generate_series(1, 50000) n;
ALTER TABLE t ADD PRIMARY KEY (id);
CREATE TABLE tiny AS SELECT generate_series(1, 100) AS k;
CREATE TABLE uncached (k int);
ANALYZE t, tiny;
SELECT FROM gpu.cache('t', '{id,k,v}'), gpu.cache('tiny') tiny;

-- With the costs masked.
CREATE FUNCTION why(query text) RETURNS TABLE (operation text, offloaded bool, reason text, hint text)
BEGIN ATOMIC
	SELECT w.operation, w.offloaded, regexp_replace(w.reason, '\d+\.\d+(, but[^)]*)?', '_', 'g'), w.hint FROM gpu.why(query) w;
END;

SELECT * FROM gpu.why('SELECT v, count(*) FROM t WHERE k > $1 GROUP BY v ORDER BY 2 LIMIT $2;');
SELECT * FROM why('EXPLAIN SELECT v FROM t WHERE id = 7');
SELECT * FROM gpu.why('SELECT * FROM uncached');
SET pg_gpu.offload = require;
SELECT * FROM gpu.why('SELECT sum(extra) FROM t');
SELECT * FROM gpu.why('SELECT bit_xor(k) FROM t');
SELECT * FROM gpu.why('SELECT count(*) FROM t WHERE quote_ident(v) = ''1''');
SELECT * FROM gpu.why('SELECT v FROM t ORDER BY k::text COLLATE "en-x-icu"');
SELECT * FROM gpu.why('SELECT count(*) FROM t JOIN tiny USING (k)');
SELECT * FROM gpu.why('DELETE FROM t');
SELECT count(*) FROM t;
SET pg_gpu.offload = off;
SELECT * FROM gpu.why('SELECT count(*) FROM t');
RESET pg_gpu.offload;
SELECT * FROM gpu.why('');
SELECT * FROM gpu.why('SELECT 1; SELECT 2');
SELECT * FROM gpu.why('DROP TABLE t');
SELECT * FROM gpu.why('SELECT missing FROM t');

-- A prepared statement is planned with those of its arguments that are constants.
PREPARE summed(bigint) AS SELECT sum(k) FROM t WHERE id < $1;
SELECT * FROM why('EXECUTE summed(5)');
SELECT * FROM why('EXPLAIN ANALYZE EXECUTE summed(''20000''::int * 2)');
SELECT * FROM why('CREATE TABLE made AS EXECUTE summed(40000)');
CREATE SEQUENCE unused;
SET pg_gpu.offload = force;
SELECT * FROM why('EXECUTE summed(nextval(''unused''))');
SELECT * FROM why('EXECUTE summed');
RESET pg_gpu.offload;
SELECT is_called FROM unused;
SELECT * FROM gpu.why('EXECUTE summed(1, 2)');
SELECT * FROM gpu.why('EXECUTE summed(now())');
SELECT * FROM gpu.why('EXECUTE missing');
EXECUTE summed(5);
DEALLOCATE summed;

SELECT * FROM why('DECLARE c CURSOR FOR SELECT id FROM t WHERE k = 3');

-- Changed pages are named where they tip the balance.
SELECT * FROM why('SELECT id FROM t WHERE k = 3');
DELETE FROM t WHERE id % 100 = 0;
SELECT * FROM why('SELECT id FROM t WHERE k = 3');
DROP FUNCTION why;
DROP SEQUENCE unused;
DROP TABLE t, tiny, uncached;
