-- Messages inside frames: the functions and the views, in the backend and offloaded.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned
\pset null NULL

-- Confluent's two headers, with indexes of one position and of several, and damaged ones.
CREATE TABLE pb.frames (n serial, value bytea);
INSERT INTO pb.frames (value) VALUES
	('\x000000002a000807'), ('\x000000002a02000807'), ('\x000001000002020807'), ('\x000000002a0402000807'),
	('\x007fffffff06c80118feffffff0f'), ('\x01000102030405060708090a0b0c0d0e0f000801'),
	('\x01ff0102030405060708090a0b0c0d0e0f0402000801'), (NULL),
	(''), ('\x01000102030405060708090a0b0c0d0e0f'), ('\x0200000001000807'), ('\x000000002a0402'),
	('\x000000002aca01' || decode(repeat('00', 101), 'hex'));
SELECT n, gpu.pb_confluent_schema_id(value, 'null'), gpu.pb_confluent_schema_guid(value, 'null'),
	   gpu.pb_confluent_index(value, 'null'), gpu.pb_confluent_payload(value, 'null'),
	   gpu.pb_confluent_message(value, '0', 'null'), gpu.pb_confluent_message(value, '1', 'null'),
	   gpu.pb_confluent_message(value, '1.0', 'null'), gpu.pb_confluent_message(value, '100.12.2147483647', 'null')
  FROM pb.frames ORDER BY n;
SELECT gpu.pb_confluent_message('\x000000002a0402000807', '1');
SELECT index, pb.outcome(format($$SELECT gpu.pb_confluent_message('\x000000002a00', %L, 'null')$$, index))
  FROM unnest('{"",1.,.1,1..2,-1,a,2147483648}'::text[]) index;

-- Framings with a length: sound, empty, cut short, followed by more, and compressed.
INSERT INTO pb.frames (value) VALUES
	('\x00000000020807'), ('\x0000000000'), ('\x00000000030807'), ('\x0000000002080708'), ('\x01000000020807'),
	('\x020807'), ('\x00'), ('\x030807'), ('\x020807020808'), ('\xffffffff7f'), ('\x000000020807'), ('\xffffffff0807');
SELECT value, gpu.pb_unframe(value, 'grpc', 'null'), gpu.pb_unframe(value, ' Delimited', 'null'),
	   gpu.pb_unframe(value, 'length32', 'null')
  FROM pb.frames WHERE n > 13 ORDER BY n;
SELECT gpu.pb_bigint(gpu.pb_unframe('\x00000000020807', 'grpc'), '1:int64'),
	   gpu.pb_bigint(gpu.pb_unframe('\x020807', 'delimited'), '1:int64'),
	   length(gpu.pb_unframe(pb.varint(300) || decode(repeat('00', 300), 'hex'), 'delimited'));
SELECT gpu.pb_unframe('\x00000000030807', 'grpc');
SELECT gpu.pb_unframe('\x01000000020807', 'grpc');
SELECT gpu.pb_unframe('\x020807020808', 'delimited');
SELECT gpu.pb_unframe('\x000000002a000807', 'grpc');
SELECT gpu.pb_confluent_payload('\x00000000020807');
SELECT gpu.pb_confluent_payload('\x0807');

-- Each function is offloaded, as an output, a key and a filter.
SELECT FROM gpu.cache('pb.frames');
SELECT call, offloaded(format('SELECT n, gpu.%s FROM pb.frames ORDER BY 1', call)),
	   offloaded(format('SELECT gpu.%s, count(*) FROM pb.frames GROUP BY 1', call)),
	   offloaded(format('SELECT count(*) FROM pb.frames WHERE gpu.%s IS NULL', call))
  FROM unnest(ARRAY[
		$$pb_confluent_schema_id(value, 'null')$$, $$pb_confluent_schema_guid(value, 'null')$$,
		$$pb_confluent_index(value, 'null')$$, $$pb_confluent_payload(value, 'null')$$,
		$$pb_confluent_message(value, '0', 'null')$$, $$pb_confluent_message(value, '1.0', 'null')$$,
		$$pb_unframe(value, 'grpc', 'null')$$, $$pb_unframe(value, 'delimited', 'null')$$,
		$$pb_unframe(value, 'length32', 'null')$$]) call;
SELECT offloaded($$SELECT split_part(gpu.pb_confluent_index(value), '.', 1), sum(gpu.pb_confluent_schema_id(value))
					 FROM pb.frames WHERE n < 9 GROUP BY 1$$),
	   offloaded($$SELECT count(gpu.pb_confluent_message(value, (SELECT NULL::text))), count(gpu.pb_unframe(value, (SELECT 'grpc'), 'null'))
					 FROM pb.frames$$);
SET pg_gpu.offload = force;
SELECT count(gpu.pb_confluent_message(value, (SELECT 'x'), 'null')) FROM pb.frames;
RESET pg_gpu.offload;

-- Nested indexes outgrow the engine's first guess at their memory.
CREATE TABLE pb.nested AS SELECT '\x000000000104'::bytea || pb.varint(2 * i) || '\x02' AS value FROM generate_series(1, 3000) i;
SELECT FROM gpu.cache('pb.nested');
SELECT offloaded('SELECT gpu.pb_confluent_index(value), count(*) FROM pb.nested GROUP BY 1');

-- Streams.
SELECT n, gpu.pb_bigint(msg, '1:int64') FROM gpu.pb_split('\x02080700020808') WITH ORDINALITY s(msg, n);
SELECT gpu.pb_split('\x0000000002080700000000020808', 'grpc'), gpu.pb_split('\x000000020807', 'length32');
SELECT count(*) FROM gpu.pb_split('');
SELECT gpu.pb_split('\x020807050808');
SELECT gpu.pb_split('\x020807050808', on_error => 'null');
CREATE TABLE pb.streams AS
SELECT string_agg(pb.varint(length(pb.int(1, i))) || pb.int(1, i), '') AS stream FROM generate_series(1, 3000) i GROUP BY i % 2;
SELECT count(*), sum(gpu.pb_bigint(msg, '1:int64')) FROM pb.streams, gpu.pb_split(stream) msg;

-- A view never reads another type of its file as its own.
SELECT FROM gpu.pb_register(pb.file('topic.proto', 'topic', 'proto3', pb.enum('Kind', 'NONE = 0'),
	pb.message('Sale', pb.fields('int64 amount = 1')),
	pb.message('Visit', pb.fields('int64 millis = 1'), pb.map('.topic.Visit', 'string', 'string', 'tags', 2),
			   pb.message('Page', pb.fields('int64 number = 1')))));
CREATE TABLE pb.topic AS SELECT * FROM (VALUES
	(1, '\x0000000001000805'::bytea), (2, '\x0000000001020208e807'), (3, '\x00000000010402020803'), (4, NULL)) v(n, value);
SELECT FROM gpu.cache('pb.topic');
SELECT count(gpu.pb_create_view('pb.' || view, 'pb.topic', 'value', type, framing, on_error)) FROM (VALUES
	('strict', 'Sale', 'confluent', 'error'), ('lenient', 'Sale', 'confluent', 'null'),
	('sales', 'Sale', 'confluent_mixed', 'error'), ('visits', 'Visit', 'confluent_mixed', 'error'),
	('pages', 'Page', 'confluent_mixed', 'null')) v(view, type, framing, on_error);
SELECT sum(amount) FROM pb.strict;
SET pg_gpu.offload = force;
SELECT sum(amount) FROM pb.strict;
RESET pg_gpu.offload;
SELECT query, pb.outcome(query), offloaded(query) FROM unnest(ARRAY[
	'SELECT sum(amount) FROM pb.strict WHERE n = 1', 'SELECT sum(amount) FROM pb.lenient',
	'SELECT sum(amount) FROM pb.sales', 'SELECT count(*) FROM pb.sales WHERE amount > 0',
	'SELECT sum(millis) FROM pb.visits', 'SELECT sum(number) FROM pb.pages']) query;

-- A tombstone is of no other type, and a damaged frame is not skipped in silence.
INSERT INTO pb.topic VALUES (5, '\x02');
SELECT n, amount FROM pb.sales WHERE n < 5 ORDER BY n;
SELECT sum(amount) FROM pb.sales;
SELECT n, number FROM pb.pages ORDER BY n;
SELECT gpu.pb_create_view('pb.v', 'pb.topic', 'value', 'google.protobuf.Int64Value', 'confluent');

SELECT FROM gpu.pb_create_view('pb.calls', 'pb.frames', 'value', 'Sale', 'grpc');
SELECT FROM gpu.pb_create_view('pb.records', 'pb.frames', 'value', 'Sale', 'delimited');
SELECT FROM gpu.pb_create_view('pb.packets', 'pb.frames', 'value', 'Sale', 'length32', 'null');
SELECT query, pb.outcome(query), offloaded(query) FROM unnest(ARRAY[
	'SELECT sum(amount) FROM pb.calls WHERE n = 14', 'SELECT sum(amount) FROM pb.records WHERE n = 19',
	'SELECT sum(amount) FROM pb.packets']) query;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
SELECT FROM gpu.pb_unregister('topic.proto');
