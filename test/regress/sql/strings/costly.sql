-- The engine cannot be cancelled within a row, so it leaves to PostgreSQL one that would take it long.
\pset format unaligned
\pset tuples_only on
CREATE TABLE t AS SELECT n, repeat('a', n) || 'c' AS s FROM unnest('{100,10000}'::int[]) n;
SELECT FROM gpu.cache('t');
SELECT name, n, offloaded(format('SELECT md5(%s) FROM t WHERE n = %s GROUP BY 1', call, n))
  FROM (VALUES ('one pass', $$regexp_replace(s || n, '(a)', '<\1>', 'g')$$),
			   ('many starts', $$substring(s || n FROM 'a{200}b|c')$$),
			   ('empty groups', $$regexp_replace(s || n, '', repeat('\&', 200), 'g')$$),
			   ('long set', $$ltrim(s || n, repeat('b', 2000) || 'a')$$)) v (name, call), t
 ORDER BY name, n;
SELECT offloaded(format('SELECT count(*) FILTER (WHERE s || n LIKE %L) FROM t', '%' || repeat('a', bytes) || 'c%'))
  FROM unnest('{253,254}'::int[]) bytes;
DROP TABLE t;

-- A part that nearly matches at every place is found in one pass.
CREATE TABLE t AS
SELECT n, repeat('a', n) || repeat(repeat('a', n / 2) || 'é', copies) || tail AS s, repeat('a', n / 2) || 'é' AS part
  FROM unnest(ARRAY[64, 65, 99, huge(200000)]) n, generate_series(0, 2) copies, unnest('{"",a}'::text[]) tail;
SELECT FROM gpu.cache('t');
SET statement_timeout = '1min';
SELECT offloaded($$SELECT n, strpos(s, part), strpos(upper(s), upper(part)), md5(replace(s, part, '-')),
						  length(split_part(s, part, 2)), length(split_part(s, part, -2)), count(*)
					 FROM t GROUP BY 1, 2, 3, 4, 5, 6$$);
RESET statement_timeout;
DROP TABLE t;

-- A join puts a long string in every pair, so a few thousand pairs take minutes on the CPU. The
-- engine still stops soon after a cancel, which shows in its memory.
CREATE TABLE documents AS SELECT repeat(md5(n::text), huge(32000)) AS body FROM generate_series(1, 10) n;
CREATE TABLE words AS SELECT left(md5('w' || n), 8) AS word FROM generate_series(1, 2000) n;
SELECT FROM gpu.cache('documents') a, gpu.cache('words') b;
CREATE FUNCTION run_until_cancelled(query text) RETURNS void LANGUAGE plpgsql SET pg_gpu.offload = require AS $$
BEGIN
	EXECUTE query;
EXCEPTION WHEN query_canceled THEN
END $$;
CREATE FUNCTION memory_falls_to(bytes bigint) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1 .. 300 LOOP
		EXIT WHEN (SELECT memory_used FROM gpu.devices) <= bytes;
		PERFORM pg_sleep(0.05);
	END LOOP;
	RETURN (SELECT memory_used FROM gpu.devices) <= bytes;
END $$;
SELECT memory_used AS idle FROM gpu.devices \gset
\set found 'strpos(lower(body), word)'
SET statement_timeout = '300ms';
SELECT run_until_cancelled(format('SELECT count(*) FROM documents, words WHERE %s > 0', :'found'));
SELECT run_until_cancelled(format('SELECT sum(%s) FROM documents, words', :'found'));
SELECT run_until_cancelled(format('SELECT word FROM documents, words ORDER BY %s', :'found'));
RESET statement_timeout;
SELECT memory_falls_to(:idle);
DROP FUNCTION run_until_cancelled, memory_falls_to;
DROP TABLE documents, words;
