-- Errors name the real mistake: the form of the value, a field's default, or the call.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned
\pset null NULL

CREATE FUNCTION pb.complaint(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	detail text;
	hint text;
BEGIN
	EXECUTE query;
	RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
	RETURN concat_ws(E'\n    ', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''), nullif(hint, ''));
END $$;

-- The last three are only damaged.
SELECT value, pb.complaint(format($$SELECT gpu.pb_bigint(%L, '1:int64')$$, value))
  FROM unnest(ARRAY[
		'\x000000002a000807', '\x01000102030405060708090a0b0c0d0e0f000801', '\x00000000020807',
		'\x0000000002080700000000020808', '\x01000000021f8b', '\x020807', '\x020807020808', '\x000000020807',
		'CAc=', 'CP__Aw', '0a0161', '\\x0807', '{"id": 7}', 'id: 7 ',
		'\x1f8b0800000000000003e3600700', '\x28b52ffd045811000008079c51e2f3', '\x08071205', '\x0000', '\x0a05616263']::bytea[]) value;

SELECT FROM gpu.pb_register(pb.file('odd.proto', 'odd', 'proto2', pb.message('M',
	pb.bytes(2, pb.declaration('string nul = 1') || pb.bytes(7, '\x610062')),
	pb.bytes(2, pb.declaration('string latin = 2') || pb.bytes(7, '\x61e9')),
	pb.field('uint64 large = 3', dflt => '18446744073709551615'), pb.fields('repeated .odd.M more = 4'))));
SELECT gpu.pb_to_jsonb('\x020807', 'odd.M');

-- A default that the result cannot hold.
SELECT pb.complaint('SELECT gpu.' || call) FROM unnest(ARRAY[
	$$pb_text('', 'odd.M:nul')$$, $$pb_text('', 'odd.M:latin')$$, $$pb_bigint('', 'odd.M:large')$$,
	$$pb_timestamptz('', 'odd.M:large', unit => 's')$$, $$pb_text_array('\x2200', 'odd.M:more[*].nul')$$,
	$$pb_text('\x0a026100', 'odd.M:nul')$$]) call;
SELECT gpu.pb_bytes('', 'odd.M:nul'), gpu.pb_text('', 'odd.M:nul', 'null');

-- A call that no row could satisfy fails when it is planned.
CREATE TABLE pb.empty (msg bytea, unit text, path gpu.pbpath);
SELECT call, split_part(pb.complaint(format('EXPLAIN SELECT gpu.%s FROM pb.empty', call)), E'\n', 1) FROM unnest(ARRAY[
	$$pb_bigint(msg, 'odd.M:nul')$$, $$pb_text(msg, '1:int64', 'null')$$, $$pb_text(msg, '1[*]:string')$$,
	$$pb_bool_array(msg, '1:bool')$$, $$pb_count(msg, '1:bool')$$, $$pb_timestamptz(msg, '1:int64')$$,
	$$pb_timestamptz(msg, '1:string', unit => unit)$$, $$pb_timestamptz(msg, path, unit => 'days')$$,
	$$pb_to_jsonb(msg, '1:message')$$, $$pb_is_valid(msg, 'odd.M:nul')$$, $$pb_has(msg, path, 'skip')$$,
	$$pb_confluent_index(msg, 'skip')$$, $$pb_confluent_message(msg, 'first')$$, $$pb_unframe(msg, 'confluent')$$,
	$$pb_split(msg, 'lines')$$,
	$$pb_bigint(msg, path)$$, $$pb_timestamptz(msg, '1:int64', unit => unit)$$,
	$$pb_timestamptz(msg, '1:message', unit => unit)$$, $$pb_is_valid(msg, 'odd.M')$$, $$pb_unframe(msg, unit, unit)$$]) call;
CREATE INDEX ON pb.empty (gpu.pb_bigint(msg, '1:string'));

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
SELECT FROM gpu.pb_unregister('odd.proto');
