-- Values reach the engine intact, from the loader and from changed pages alike.
\pset tuples_only on
\pset format unaligned
CREATE TABLE t (id int, b bool, skipped name, s text, i2 int2, dropped numeric, f8 float8,
				vc varchar(300), i8 int8, tags int[], f4 float4, raw bytea);
INSERT INTO t
SELECT n, nullif(n % 3, 0) = 1, CASE WHEN n % 4 > 0 THEN 'name' END,
	   CASE WHEN n % 5 > 0 THEN repeat('é', n % 90) END, nullif(n % 7, 0) * -4000,
	   CASE WHEN n % 2 = 0 THEN n / 3.0 END, nullif(n % 11, 0) / 3.0,
	   CASE WHEN n % 13 > 0 THEN repeat('x', n % 300) END, nullif(n % 17, 0) * 500000000000000000,
	   CASE WHEN n % 3 = 0 THEN ARRAY[n] END, nullif(n % 19, 0) / 7.0,
	   CASE WHEN n % 23 > 0 THEN substr('\x00ff0080'::bytea, 1, n % 5) END
  FROM generate_series(1, 3000) n;
INSERT INTO t (id, i2, i8, f4, f8)
VALUES (-2147483648, -32768, -9223372036854775808, '-Infinity', 'NaN'),
	   (2147483647, 32767, 9223372036854775807, '1e-45', '-0');

-- Compressed in the row, compressed out of line, and out of line as it is.
INSERT INTO t (id, s) VALUES (4001, repeat('abc', 3000)), (4002, repeat('é€a', 200000));
ALTER TABLE t ALTER raw SET STORAGE EXTERNAL;
INSERT INTO t (id, raw) VALUES (4003, repeat('raw', 50000)::bytea);

-- Rows older than a column take its default, or NULL.
ALTER TABLE t DROP dropped, ADD new_b bool DEFAULT true, ADD new_i2 int2 DEFAULT -2,
	ADD new_point point DEFAULT '(1,1)', ADD new_s text DEFAULT 'default', ADD new_null int,
	ADD new_f4 float4 DEFAULT 0.1;
INSERT INTO t (id, new_b, new_s, new_null) VALUES (4004, NULL, 'given', 5);

SELECT gpu.cache('t');
\set query '''SELECT id, b, s, i2, f8, vc, i8, f4, raw, new_b, new_i2, new_s, new_null, new_f4 FROM t WHERE id <> 0'''
SELECT offloaded(:query), cached > 0, heap FROM pages(:query);
SELECT column_name, max_length FROM gpu.cached_columns WHERE max_length IS NOT NULL ORDER BY 1;

-- A change that is rolled back counts once its WAL has been flushed.
BEGIN;
DELETE FROM t;
ROLLBACK;
CHECKPOINT;
SELECT offloaded(:query), cached, heap > 0 FROM pages(:query);
DROP TABLE t;

-- A dictionary tells apart strings that differ in any one byte, or only in their trailing zeros.
CREATE TABLE near AS
SELECT overlay(repeat('\000', size)::bytea PLACING byte FROM place) AS raw
  FROM generate_series(1, 20) size, generate_series(1, size) place,
	   unnest('{"\\x00", "\\x01", "\\x80"}'::bytea[]) byte, generate_series(1, 4);
SELECT gpu.cache('near');
SELECT encoding FROM gpu.cached_columns;
SELECT offloaded('SELECT raw, count(*) FROM near GROUP BY raw');
DROP TABLE near;

-- Numerics with each count of digits on either side of the point, and zeros at their ends.
CREATE TABLE digits AS
SELECT round(mantissa * 10.0 ^ exponent, scale) AS n
  FROM unnest('{0, 1, -7, 9999, -10001, 123456789, -9999999999999999}'::numeric[]) mantissa,
	   generate_series(-20, 3) exponent, generate_series(0, 9) scale;
SELECT gpu.cache('digits');
SELECT offloaded('SELECT n FROM digits WHERE n IS NOT NULL');
DROP TABLE digits;

-- More rows than a batch holds.
CREATE TABLE long (n int, k int);
INSERT INTO long SELECT n, nullif(n % 3, 0) FROM generate_series(1, 600000) n;
SELECT gpu.cache('long');
\set query '''SELECT k, count(*), sum(n) FROM long GROUP BY k'''
SELECT offloaded(:query), * FROM pages(:query);
DELETE FROM long WHERE n % 200 = 0;
SELECT offloaded(:query), * FROM pages(:query);
SELECT gpu.refresh('long');
SELECT offloaded(:query), * FROM pages(:query);
DROP TABLE long;

-- More bytes than a batch holds.
CREATE TABLE large AS SELECT n, n || repeat('x', 600000) AS s FROM generate_series(1, 100) n;
SELECT gpu.cache('large');
\set query '''SELECT sum(n) FROM large WHERE s LIKE ''''_7x%'''''''
SELECT offloaded(:query), * FROM pages(:query);
DELETE FROM large WHERE n = 17;
SELECT offloaded(:query), * FROM pages(:query);
DROP TABLE large;

-- A changed page's long values are read only if the query looks at their bytes.
CREATE FUNCTION detoasts(query text, OUT how text, OUT detoasts bool) LANGUAGE plpgsql AS $$
DECLARE
	counted text := 'SELECT sum(pg_stat_get_xact_blocks_fetched(reltoastrelid)) FROM pg_class
					  WHERE relname LIKE ''mail_%''';
	before bigint;
	after bigint;
BEGIN
	how := offloaded(query);
	EXECUTE counted INTO before;
	PERFORM rows_under('force', query);
	EXECUTE counted INTO after;
	detoasts := after > before;
END $$;
CREATE TABLE mail (k int, att text, raw bytea, padded bpchar) PARTITION BY LIST (k);
CREATE TABLE mail_0 PARTITION OF mail FOR VALUES IN (0, 1);
CREATE TABLE mail_2 PARTITION OF mail DEFAULT;
INSERT INTO mail SELECT n % 3, nullif('é' || n % 5, 'é0'), md5(n::text)::bytea, 'a ' FROM generate_series(1, 2000) n;
SELECT gpu.cache('mail');
INSERT INTO mail
SELECT n % 3, repeat('é' || n, size), repeat('b', size)::bytea, 'c' || repeat(' ', size)
  FROM generate_series(1, 3) n, unnest('{NULL, 0, 5, 3000, 400000}'::int[]) size;
SELECT query, (detoasts(query)).* FROM (VALUES
	('SELECT k, count(att), count(raw) FROM mail_0 GROUP BY 1'),
	('SELECT k, count(att), count(raw) FROM mail GROUP BY 1'),
	('SELECT count(att) FILTER (WHERE k = 1), count(coalesce(att, ''none'')) FROM mail'),
	('SELECT k FROM mail WHERE att IS NULL OR raw IS NULL'),
	('SELECT k, sum(octet_length(att)), max(length(raw)), count(att) FROM mail_0 GROUP BY 1'),
	('SELECT octet_length(att), octet_length(padded) FROM mail WHERE octet_length(raw) <> 32'),
	('SELECT octet_length(CASE WHEN k = 1 THEN att ELSE ''abc'' END), count(*) FROM mail GROUP BY 1'),
	('SELECT count(att), count(DISTINCT att) FROM mail'),
	('SELECT sum(octet_length(att)), sum(length(att)) FROM mail'),
	('SELECT sum(length(padded)) FROM mail'),
	('SELECT count(nullif(att, '''')) FROM mail'),
	('SELECT count(att) FROM mail WHERE att ~ ''1$'''),
	('SELECT att FROM mail WHERE att IS NOT NULL')) queries(query);
DROP TABLE mail;
DROP FUNCTION detoasts;
