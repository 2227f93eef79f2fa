-- The protobuf getters on single messages.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_rules.sql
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
SELECT gpu.pb_timestamptz(pb.pair(1, 0, 1000000000), '1:message');
SELECT gpu.pb_timestamptz(pb.int(1, 1700000000000000), '1:int64', unit => 's');

-- A wrong getter is a mistake in the query, whatever the message and on_error are.
SELECT gpu.pb_text('', '1:int32', 'null');
SELECT gpu.pb_text('', '1:bytes');
SELECT gpu.pb_bigint('', '1:double');
SELECT gpu.pb_numeric('', '1:string');
SELECT gpu.pb_bool('', '1:enum');
SELECT gpu.pb_bytes('', '1:bool');
SELECT gpu.pb_float8('', '1:message');
SELECT gpu.pb_text('', '1[*]:string');
SELECT gpu.pb_text_array('', '1:string');
SELECT gpu.pb_text_array('', '1[*]:bool');
SELECT gpu.pb_count('', '1:string');
SELECT gpu.pb_timestamptz('', '1:int64');
SELECT gpu.pb_timestamptz('', '1:message', unit => 's');
SELECT gpu.pb_timestamptz('', '1:int64', unit => 'days');
SELECT gpu.pb_bigint('', path) FROM pb.rules WHERE path::text LIKE 'wire3.M:o@%';
SELECT gpu.pb_text('', path) FROM pb.rules WHERE path::text LIKE 'k3.M:wi@%';
SELECT gpu.pb_timestamptz('', path) FROM pb.rules WHERE path::text LIKE 'wire3.M:om@%';

-- A call is checked again when its path changes.
SELECT gpu.pb_bigint('', path) FROM unnest('{1:int32,1:string}'::gpu.pbpath[]) path;

-- Integers as times. Parts of a microsecond are dropped, toward the past.
SELECT n, type, unit, gpu.pb_timestamptz(pb.int(1, n), ('1:' || type)::gpu.pbpath, 'null', unit) AT TIME ZONE 'UTC' AS time
  FROM (VALUES (1700000000, 'int32', 's'), (1700000000123, 'int64', 'ms'), (1700000000123456, 'int64', ' US '),
			   (1700000000123456789, 'int64', 'ns'), (-1, 'int64', 'ns'), (-1000, 'int64', 'ns'), (-1, 'uint64', 'ns'),
			   (-210866803200, 'int64', 's'), (-210866803201, 'int64', 's'), (9224318015999, 'int64', 's'),
			   (9224318016000, 'int64', 's'), (-1, 'uint64', 'us')) t(n, type, unit);
SELECT gpu.pb_timestamptz_array(pb.packed(1, 0, 86400), '1[*]:int32', unit => 's') = '{epoch,1970-01-02 00:00Z}' AS times,
	   gpu.pb_timestamptz(NULL, '1:message') IS NULL AS null_message, gpu.pb_timestamptz('', NULL) IS NULL AS null_path;

-- Confluent's framing: a zero, a schema id, and a count of indexes, where 0 stands for one.
SELECT framed, gpu.pb_confluent_payload(framed, 'null')
  FROM unnest(ARRAY['\x0000000007000801', '\x00000000070402060801', '\x00000000070280010801', '\x000000000700',
					'', '\x0000000007', '\x0100000007000801', '\x00000000070402', '\x000000000701', '\x00000000070203']::bytea[]) framed;
SELECT gpu.pb_confluent_payload('\x00000000070402');

-- Many keys, each twice: the later entries stay, in order.
SELECT gpu.pb_text_array(string_agg(pb.label(key, i::text), '' ORDER BY i),
						 (SELECT path FROM pb.rules WHERE path::text LIKE 'k3.M:labels[*].key@%'))
	   = array_agg(key ORDER BY i) FILTER (WHERE i >= 1000) AS later_keys
  FROM generate_series(0, 1999) i, LATERAL (SELECT repeat('k', i % 5) || i * 7 % 1000) k(key);

-- A million entries with different keys would take hours if each were compared with each.
CREATE TABLE pb.large AS
SELECT string_agg('\x32060a04'::bytea || int4send(i), '') AS msg FROM generate_series(1, 1000000) i;
SELECT gpu.pb_count(large.msg, path) FROM pb.large, pb.rules WHERE path::text LIKE 'k3.M:labels[*].key@%';

-- An array's length has a limit, and counting has none.
CREATE VIEW pb.long AS SELECT pb.bytes(1, convert_to(repeat('1', 67108865), 'UTF8')) AS msg;
SELECT gpu.pb_count(msg, '1[*]:bool') FROM pb.long;
SELECT gpu.pb_bool_array(msg, '1[*]:bool') FROM pb.long;

SELECT gpu.pb_text('\x00', '1:string', on_error => ' NULL ') IS NULL AS any_case,
	   gpu.pb_has(NULL, '1:string') IS NULL AS null_message;
SELECT gpu.pb_text('', '1:string', on_error => 'skip');

-- Getters are immutable, so they serve in indexes and generated columns.
CREATE TABLE orders (msg bytea, city text GENERATED ALWAYS AS (gpu.pb_text(msg, '2.1:string')) STORED);
CREATE INDEX orders_id ON orders (gpu.pb_bigint(msg, '1:int64'));
INSERT INTO orders VALUES (pb.int(1, 7) || pb.bytes(2, pb.string(1, 'Oslo')));
SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT city FROM orders WHERE gpu.pb_bigint(msg, ' 1: INT64') = 7;
SELECT city FROM orders WHERE gpu.pb_bigint(msg, ' 1: INT64') = 7;

-- A call matches an index whether or not either spells out a default.
CREATE INDEX orders_city ON orders (gpu.pb_text(gpu.pb_confluent_payload(msg, 'null'), '2.1:string', 'error'));
EXPLAIN (COSTS OFF) SELECT city FROM orders WHERE gpu.pb_bigint(msg, '1:int64', on_error => 'error') = 7;
EXPLAIN (COSTS OFF) SELECT city FROM orders WHERE gpu.pb_text(gpu.pb_confluent_payload(msg, 'null'), '2.1:string') = '';
SELECT proname AS lacks_support FROM pg_proc WHERE 'on_error' = ANY (proargnames) AND provolatile = 'i' AND prosupport = 0;
DROP TABLE orders;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
