-- gpu.pb_to_jsonb and gpu.pb_is_valid.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset null NULL
\pset format unaligned

SELECT gpu.pb_register(pb.wire3() || pb.wire2() || pb.file('json.proto', 'j', 'proto3',
	pb.message('Scalars', pb.field('string named = 1', json_name => 'Náme'),
		pb.fields('bytes raw_bytes = 2', 'repeated float f = 3', 'repeated double d = 4', 'sfixed64 big = 5', 'double zero = 6'),
		pb.map('.j.Scalars', 'bool', 'string', 'flags', 7), pb.map('.j.Scalars', 'string', 'uint64', 'counts', 8)),
	pb.message('Known', pb.fields('.google.protobuf.Timestamp at = 1', '.google.protobuf.Duration took = 2',
		'.google.protobuf.Int64Value n = 3', '.google.protobuf.FieldMask mask = 4', '.google.protobuf.Struct data = 5',
		'.google.protobuf.Any any = 6', '.google.protobuf.Empty nothing = 7', '.google.protobuf.Value v = 8'))));

CREATE FUNCTION pb.show(msg bytea, path gpu.pbpath) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	RETURN concat_ws(' ', coalesce(gpu.pb_is_valid(msg, path)::text, 'NULL'),
					 coalesce(gpu.pb_to_jsonb(msg, path)::text, 'NULL'));
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
	ASSERT gpu.pb_to_jsonb(msg, path, 'null') IS NULL;
	RETURN concat_ws(' ', gpu.pb_is_valid(msg, path)::text, SQLERRM);
END $$;

SELECT rule, pb.show(msg, 'wire3.M') FROM (VALUES
	('empty', ''::bytea),
	('last scalar', pb.int(1, 1) || pb.int(1, 2)),
	('zero', pb.int(1, 5) || pb.int(1, 4294967296) || pb.string(2, '') || pb.int(15, 0) || pb.bytes(4, '')),
	('pieces', pb.bytes(3, pb.int(1, 1) || pb.int(3, 7)) || pb.bytes(3, pb.int(2, 2) || pb.int(3, 8))),
	('split piece', pb.bytes(3, '\x08') || pb.bytes(3, '\x01')),
	('packed', pb.packed(4, 1, 2) || pb.int(4, 3) || pb.bytes(4, '') || pb.packed(4, -4)),
	('split run', pb.bytes(4, '\x80') || pb.int(4, 1)),
	('short fixed run', pb.bytes(11, '\x0100000002')),
	('oneof', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5)),
	('oneof again', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5) || pb.bytes(6, pb.int(2, 2)) || pb.bytes(6, pb.int(3, 3))),
	('cleared member', pb.bytes(6, '\x08') || pb.int(7, 5)),
	('later key', pb.bytes(12, pb.int(1, 1) || pb.bytes(2, pb.int(1, 1))) || pb.bytes(12, pb.int(1, 1) || pb.bytes(2, pb.int(2, 2)))),
	('missing halves', pb.bytes(5, '') || pb.bytes(12, pb.int(1, -1))),
	('odd entry', pb.bytes(5, pb.int(1, 1) || pb.int(3, 1))),
	('wire type', pb.int(1, 5) || pb.fixed32(1, '\x00000001') || pb.group(3, pb.int(1, 1))),
	('unknown group', pb.int(1, 1) || pb.group(20, pb.int(1, 9) || pb.group(21, ''))),
	('group end', pb.tag(20, 3) || pb.tag(21, 4)),
	('open group', pb.int(1, 1) || pb.tag(20, 3)),
	('numbers', pb.int(1, -1) || pb.int(8, 4294967296) || pb.int(9, 3) || pb.int(13, -1) || pb.int(10, 1)),
	('open enum', pb.int(10, 99)),
	('length', pb.int(1, 1) || pb.tag(2, 2) || pb.varint(5)),
	('UTF-8', pb.bytes(2, '\x61ff') || pb.string(2, 'a')),
	('NUL', pb.bytes(2, '\x610062')),
	('too deep', pb.nest(14, 101, '')),
	('groups too deep', pb.nest(14, 50, pb.nest(20, 51, '', groups => true)))) cases(rule, msg);
SELECT gpu.pb_is_valid(m, 'wire3.M'), gpu.pb_to_jsonb(m, 'wire3.M') #> (array_fill('self'::text, '{100}') || '{i}')
  FROM pb.nest(14, 100, pb.int(1, 7)) m;

SELECT rule, pb.show(msg, 'wire2.M') FROM (VALUES
	('presence', pb.int(1, 0)),
	('closed enum', pb.int(10, 1) || pb.int(10, 99) || pb.packed(4, 9, 2) || pb.int(7, 5) || pb.int(6, 99)),
	('only unknown numbers', pb.packed(4, 9)),
	('required', pb.bytes(3, pb.int(1, 1)) || pb.bytes(3, pb.int(2, 2))),
	('required missing', pb.bytes(3, pb.int(1, 1))),
	('groups', pb.group(11, pb.int(1, 1)) || pb.group(11, pb.int(2, 2))),
	('unchecked string', pb.bytes(2, '\xff'))) cases(rule, msg);

SELECT pb.show(msg, 'Scalars') FROM unnest(ARRAY[
	pb.string(1, 'é"') || pb.bytes(2, '\xfbff00fe') || pb.fixed64(5, int8send(-9223372036854775808)),
	pb.fixed32(3, float4send('0.1')) || pb.fixed32(3, float4send('16777216')) || pb.fixed32(3, float4send('NaN')),
	pb.fixed64(4, float8send('1e-7')) || pb.fixed64(4, float8send('1e23')) || pb.fixed64(4, float8send('-Infinity'))
		|| pb.fixed64(4, float8send(0.1::float8 + 0.2)) || pb.fixed64(6, float8send('-0')),
	pb.bytes(7, pb.int(1, 2)) || pb.bytes(7, pb.string(2, 'no')) || pb.bytes(8, pb.string(1, 'k') || pb.int(2, -1))]) msg;

SELECT pb.show(msg, 'Known') FROM unnest(ARRAY[
	pb.bytes(1, '') || pb.bytes(2, '') || pb.bytes(3, '') || pb.bytes(4, '') || pb.bytes(5, '')
		|| pb.bytes(6, '') || pb.bytes(7, '') || pb.bytes(8, ''),
	pb.bytes(1, pb.int(1, -62135596800) || pb.int(2, 1000)) || pb.bytes(2, pb.int(2, -500000000)),
	pb.bytes(1, pb.int(1, 253402300799) || pb.int(2, 1)) || pb.bytes(3, pb.int(1, -5)),
	pb.bytes(1, pb.int(1, 253402300800)),
	pb.bytes(2, pb.int(1, 1) || pb.int(2, -1)),
	pb.bytes(4, pb.string(1, 'user.display_name') || pb.string(1, 'id')),
	pb.bytes(4, pb.string(1, 'displayName')),
	pb.bytes(5, pb.bytes(1, pb.string(1, 'list') || pb.bytes(2, pb.bytes(6,
		pb.bytes(1, pb.int(1, 0)) || pb.bytes(1, pb.int(4, 0)) || pb.bytes(1, pb.fixed64(2, float8send(1.5))))))),
	pb.bytes(8, pb.fixed64(2, float8send('NaN'))),
	pb.bytes(6, pb.string(1, 'types/wire3.S') || pb.bytes(2, pb.int(1, 4))),
	pb.bytes(6, pb.string(1, 'types/google.protobuf.Duration') || pb.bytes(2, pb.int(1, 4))),
	pb.bytes(6, pb.string(1, 'types/wire3.S') || pb.bytes(2, '\x08'))]) msg;
SELECT gpu.pb_to_jsonb(pb.bytes(6, pb.string(1, 'types/other.Thing')), 'Known');
WITH RECURSIVE wrapped(depth, m) AS (
	SELECT 0, ''::bytea UNION ALL
	SELECT depth + 1, pb.string(1, '/google.protobuf.Any') || pb.bytes(2, m) FROM wrapped WHERE depth < 101)
SELECT depth, gpu.pb_to_jsonb(m, 'google.protobuf.Any', 'null') IS NOT NULL FROM wrapped WHERE depth >= 100;

-- A path may lead to a sub-message, a map or a list. Offsets still count from the outermost message.
SELECT path, pb.show(msg, path::gpu.pbpath)
  FROM (SELECT pb.bytes(3, pb.int(1, 1)) || pb.bytes(3, pb.int(2, 2)) || pb.bytes(14, pb.bytes(3, pb.bytes(4, '\xff')))
			   || pb.bytes(12, pb.int(1, 1) || pb.bytes(2, pb.int(1, 5))) || pb.bytes(12, pb.int(1, 2))) m(msg),
	   unnest('{wire3.M:m,wire3.M:om,wire3.M:self.m,wire3.M:mm,wire3.M:mm[1],wire3.M:mm[2],wire3.M:mm[3],
				wire3.M:mm[*].value,wire3.M:mp,wire3.M:self.self.mp}'::text[]) path;
SELECT gpu.pb_to_jsonb(pb.bytes(1, pb.int(1, 86400)), 'Known:at'), gpu.pb_to_jsonb(pb.bytes(8, ''), 'Known:v');
SELECT gpu.pb_to_jsonb('', 'wire3.M:i', 'null');
SELECT gpu.pb_to_jsonb('', 'wire3.M:o');
SELECT gpu.pb_is_valid('', '3:message');

-- A type with the name of Google's but other fields is a plain message, to getters as in JSON.
BEGIN;
SELECT gpu.pb_register(pb.file('odd.proto', 'google.protobuf', 'proto3', pb.message('Int32Value', pb.fields('sint32 value = 1'))));
SELECT gpu.pb_to_jsonb(pb.int(1, 3), 'Int32Value'), gpu.pb_bigint(pb.int(1, 3), 'Int32Value:value');
SELECT gpu.pb_bigint(pb.int(1, 3), 'Int32Value');
ROLLBACK;

-- Long messages: many pieces, many entries and a long run.
SELECT jsonb_array_length(j #> '{m,r}'), (SELECT count(*) FROM jsonb_object_keys(j -> 'mp')), jsonb_array_length(j -> 'r')
  FROM gpu.pb_to_jsonb(decode(repeat(encode(pb.bytes(3, pb.int(3, 1)) || pb.bytes(5, pb.int(1, 1)), 'hex'), 100000), 'hex')
					   || pb.bytes(4, decode(repeat('01', 100000), 'hex')), 'wire3.M') j;

-- The carried schema is a stored format: this value must always read, with nothing registered.
\set stored 'wire2.M@AQsAAAQAgQAAAAEEAAd3aXJlMi5NCAEFAgFpAAIJAgFzAAMLAgFtAAEEDgEBcgACBg4CAm9lAQIHBQICb2kBCg4CAWUAAgsLEgFnAAMAB3dpcmUyLlICAQUKAWEAAgUKAWIAAwd3aXJlMi5FAgEBQQIBQgAJd2lyZTIuTS5HAgEFAgF4AAIFAgF5ADs1k1o='
SELECT 'wire2.M'::gpu.pbpath::text = :'stored' AS still_written;
SELECT count(gpu.pb_unregister(file)) FROM unnest('{json.proto,wire2.proto,wire3.proto}'::text[]) file;
SELECT pb.show(pb.int(10, 2) || pb.int(10, 9) || pb.group(11, pb.int(1, 1)) || pb.bytes(3, ''), :'stored');

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
