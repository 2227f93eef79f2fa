-- What only the newer versions of PostgreSQL have or do.
\pset format unaligned
\pset tuples_only on

-- A bulk load leaves blank pages: at the table's end, or before the next load's.
CREATE TABLE t (n int, pad char(100) DEFAULT '');
COPY t (n) FROM PROGRAM 'seq 1200';
SELECT gpu.cache('t');
SELECT cached_pages = pg_relation_size('t') / 8192, stale_pages FROM gpu.cached_tables;
INSERT INTO t SELECT generate_series(1, 500);
SELECT offloaded('SELECT count(*), sum(n) FROM t');
TRUNCATE t;
COPY t (n) FROM PROGRAM 'seq 1200';
COPY t (n) FROM PROGRAM 'seq 12000';
SELECT gpu.refresh('t');
SELECT offloaded('SELECT count(*), sum(n) FROM t');
DROP TABLE t;

CREATE TABLE t AS
SELECT n, ('{a,B,é,Z,€,😀}'::text[])[1 + n % 6] || n AS s,
	   CASE n WHEN 1 THEN '-infinity' ELSE timestamp '2000-01-01' END AS ts
  FROM generate_series(1, 300) n;

-- Fails unless the query gives this result, after the statement if there is one. Older servers pass.
CREATE PROCEDURE since(version int, statement text, query text, expected text) LANGUAGE plpgsql AS $$
DECLARE
	actual text;
BEGIN
	IF current_setting('server_version_num')::int / 10000 >= version THEN
		EXECUTE statement;
		COMMIT;
		PERFORM gpu.cache('t');
		BEGIN
			EXECUTE query INTO actual;
		EXCEPTION WHEN data_exception THEN
			actual := SQLERRM;
		END;
		ASSERT actual = expected, actual;
	END IF;
END $$;

-- Rules make an ICU collation differ from its locale's, so sort keys will not do.
CALL since(16, $$CREATE COLLATION pg_temp.ruled (provider = icu, locale = 'und', rules = '&Z < a')$$,
	$$SELECT offloaded('SELECT s FROM t ORDER BY s COLLATE pg_temp.ruled') ~ 'same 300'$$, 'true');

-- The builtin provider compares bytes.
CALL since(17, 'SELECT', $$SELECT offloaded('SELECT s FROM t ORDER BY reverse(s) COLLATE pg_c_utf8')$$,
	'GpuSort: same 300 rows');

CALL since(17, 'SELECT', $$SELECT rows_under('force', 'SELECT count(ts + interval ''infinity'') FROM t WHERE n = 1')$$,
	'timestamp out of range');

-- A virtual column is not stored, and is offloaded as its expression.
CALL since(18, 'ALTER TABLE t ADD twice int GENERATED ALWAYS AS (2 * n) VIRTUAL',
	$$SELECT offloaded('SELECT twice % 3, sum(twice) FROM t GROUP BY 1') || ', ' ||
			 string_agg(column_name, ' ' ORDER BY column_name) FROM gpu.cached_columns$$,
	'GpuAgg: same 3 rows, n s ts');

-- Neither may be taken for the operation on plain text.
CALL since(18, 'ALTER TABLE t ADD b bytea DEFAULT ''\xc3a9ff''',
	$$SELECT offloaded('SELECT reverse(b) FROM t')$$, 'GpuScan: same 300 rows');
CALL since(18, $$CREATE COLLATION pg_temp.loose
				 (provider = icu, locale = 'und-u-ks-level1', deterministic = false)$$,
	$$SELECT offloaded('SELECT n FROM t WHERE s LIKE ''b%'' COLLATE pg_temp.loose')$$,
	'GpuScan: same 50 rows');

DROP PROCEDURE since;
DROP TABLE t;
