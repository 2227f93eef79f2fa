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

BEGIN;
DELETE FROM t;
ROLLBACK;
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
CREATE TABLE long AS SELECT n, nullif(n % 3, 0) AS k FROM generate_series(1, 600000) n;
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
