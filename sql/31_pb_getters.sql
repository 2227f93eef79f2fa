-- The protobuf getters on single messages.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/pb_rules.sql
\set ECHO all

-- The helpers give the bytes of a known message, and every rule holds.
SELECT pb.bytes(3, pb.int(1, 150)) = '\x1a03089601' AS helpers_agree;
SELECT count(*) AS rules, count(*) FILTER (WHERE expected LIKE 'error%') AS errors FROM pb.rules;
SELECT rule, path, on_error, expected, actual
  FROM pb.rules, unnest(ARRAY['error', 'null']) on_error,
	   pb.outcome(format('SELECT gpu.pb_%s(msg, path, %L)::text FROM pb.rules WHERE id = %s', getter, on_error, id)) actual
 WHERE actual <> CASE WHEN on_error = 'null' AND expected LIKE 'error%' THEN 'NULL' ELSE expected END;

-- Each fault gives its place, its cause and a remedy.
SELECT gpu.pb_bigint(pb.int(1, 1) || pb.tag(2, 2) || pb.varint(5), '1:int32');
SELECT gpu.pb_bigint(pb.tag(1, 0) || '\x8180808080808080808000', '1:int32');
SELECT gpu.pb_bigint(pb.int(0, 0), '1:int32');
SELECT gpu.pb_numeric(pb.tag(1, 6), '1:int32');
SELECT gpu.pb_bigint(pb.tag(1, 4), '1:int32');
SELECT gpu.pb_bigint(pb.nest(1, 101, '', true), '1:int32');
SELECT gpu.pb_bytes(pb.bytes(2, '\xff'), '2:string');
SELECT gpu.pb_text(pb.bytes(2, '\x00'), '2:string');
SELECT gpu.pb_bigint(pb.int(1, -1), '1:uint64');

-- A wrong getter is a mistake in the query, whatever the message and on_error are.
SELECT gpu.pb_text('', '1:int32', 'null');
SELECT gpu.pb_text('', '1:bytes');
SELECT gpu.pb_bigint('', '1:double');
SELECT gpu.pb_numeric('', '1:string');
SELECT gpu.pb_bool('', '1:enum');
SELECT gpu.pb_bytes('', '1:bool');
SELECT gpu.pb_float8('', '1:message');

SELECT gpu.pb_text('\x00', '1:string', on_error => ' NULL ') IS NULL AS any_case,
	   gpu.pb_has(NULL, '1:string') IS NULL AS null_message;
SELECT gpu.pb_text('', '1:string', on_error => 'skip');

-- Getters are immutable, so they serve in indexes and generated columns.
CREATE TABLE orders (msg bytea, city text GENERATED ALWAYS AS (gpu.pb_text(msg, '2.1:string')) STORED);
CREATE INDEX orders_id ON orders (gpu.pb_bigint(msg, '1:int64'));
INSERT INTO orders VALUES (pb.int(1, 7) || pb.bytes(2, pb.string(1, 'Oslo')));
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) SELECT city FROM orders WHERE gpu.pb_bigint(msg, ' 1: INT64') = 7;
SELECT city FROM orders WHERE gpu.pb_bigint(msg, ' 1: INT64') = 7;
DROP TABLE orders;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
