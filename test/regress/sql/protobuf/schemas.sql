-- Registering protobuf schemas, and what their names then mean.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset null NULL

SELECT 'wire3.M:i'::gpu.pbpath;
SELECT gpu.pb_register(pb.wire3() || pb.wire2() || pb.wire3());
SELECT message, field, number, label, type, type_name, oneof, default_value, json_name, file
  FROM gpu.pb_fields WHERE message LIKE '%.M' ORDER BY 1, 3;

-- A short name serves where it is unique. An unknown one gets the near choices.
SELECT gpu.pb_bigint(pb.int(1, 5), 'S:a'), gpu.pb_bigint(pb.int(2, 6), 'M.G:y');
SELECT 'M:i'::gpu.pbpath;
SELECT 'wire3.m:i'::gpu.pbpath;
SELECT 'shop.Order:id'::gpu.pbpath;
SELECT 'wire3.M:slef.i'::gpu.pbpath;
SELECT 'wire3.S:customer'::gpu.pbpath;
SELECT gpu.pb_unregister('wire.proto');

-- What is not a descriptor set.
SELECT gpu.pb_register(convert_to(E'\uFEFFsyntax = "proto3";\r\nmessage A { int32 a = 1; }\r\n', 'UTF8'));
SELECT gpu.pb_register(E'\nmessage A {}\n');
SELECT gpu.pb_register(convert_to(encode(pb.wire2(), 'base64'), 'UTF8'));
SELECT gpu.pb_register('');
SELECT gpu.pb_register(substr(pb.wire2(), 1, 100));
CREATE FUNCTION pb.refusal(VARIADIC parts bytea[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	detail text;
BEGIN
	PERFORM gpu.pb_register(pb.file('bad.proto', 'bad', 'proto2', VARIADIC parts));
	RETURN 'accepted';
EXCEPTION WHEN invalid_parameter_value THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN detail;
END $$;
SELECT pb.refusal(part) FROM unnest(ARRAY[
	pb.message('A'),
	pb.message('A''; --'),
	pb.message(repeat('A', 1001)),
	pb.message('A', pb.fields('int32 a = 0')),
	pb.message('A', pb.fields('int32 a = 536870912')),
	pb.message('A', pb.fields('int32 a = 1', 'int32 b = 1')),
	pb.message('A', pb.fields('int32 a = 1', 'int32 a = 2')),
	pb.message('A', pb.field('int32 a = 1', oneof => 0)),
	pb.message('A', pb.field('int32 a = 1', dflt => '2147483648')),
	pb.message('A', pb.fields('enum .bad.A a = 1')),
	pb.message('A', pb.fields('.bad.B b = 1')),
	pb.message('A', pb.message('B'), pb.message('B')),
	pb.message('A', pb.map('.bad.A', 'double', 'int32', 'm', 1)),
	pb.extend('.bad.B', 'int32 e = 1')]) part;
SELECT gpu.pb_unregister('bad.proto');
SELECT gpu.pb_register(pb.file('future.proto', 'future', '2099'));
WITH RECURSIVE nested(depth, m) AS (
	SELECT 1, pb.message('N') UNION ALL SELECT depth + 1, pb.message('N', m) FROM nested WHERE depth < 101)
SELECT pb.refusal(m) FROM nested WHERE depth = 101;

-- Defaults, as descriptors write them.
SELECT gpu.pb_register(pb.file('defaults.proto', NULL, 'proto2', pb.enum('Kind', 'A = 1', 'B = -2'),
	pb.message('Defaults',
		pb.field('uint64 u = 1', dflt => '18446744073709551615'), pb.field('sint32 i = 2', dflt => '-2147483648'),
		pb.field('float f = 3', dflt => '0.1'), pb.field('double d = 4', dflt => '-inf'),
		pb.field('bool b = 5', dflt => 'true'), pb.field('string s = 6', dflt => 'é\n'),
		pb.field('bytes y = 7', dflt => '\000\377a\n\\\"\x41'), pb.field('enum Kind k = 8', dflt => 'B'),
		pb.field('string empty = 9', dflt => ''), pb.field('int32 none = 10'))));
SELECT gpu.pb_numeric('', 'Defaults:u') AS u, gpu.pb_bigint('', 'Defaults:i') AS i,
	   gpu.pb_float8('', 'Defaults:f') AS f, gpu.pb_float8('', 'Defaults:d') AS d,
	   gpu.pb_bool('', 'Defaults:b') AS b, gpu.pb_text('', 'Defaults:s') AS s,
	   gpu.pb_bytes('', 'Defaults:y') AS y, gpu.pb_text('', 'Defaults:k') AS k,
	   gpu.pb_text('', 'Defaults:empty') AS empty, gpu.pb_bigint('', 'Defaults:none') AS none;

-- An edition's features come from the field, else from the file, else from the edition.
SELECT gpu.pb_register(pb.file('edition.proto', 'ed', '2023',
	pb.options(pb.features(enum_type => 2, encoding => 2)), pb.enum('E', 'Z = 0'),
	pb.message('M', pb.fields('int32 explicit = 1', 'enum .ed.E e = 2', 'string checked = 3', '.ed.M grouped = 4'),
		pb.field('int32 implicit = 5', features => pb.features(presence => 2)),
		pb.field('int32 needed = 6', features => pb.features(presence => 3)),
		pb.field('string unchecked = 7', features => pb.features(utf8 => 3)),
		pb.field('.ed.M prefixed = 8', features => pb.features(encoding => 1)),
		pb.map('.ed.M', 'int32', '.ed.M', 'entries', 9))));
SELECT field, label, type FROM gpu.pb_fields WHERE message = 'ed.M' ORDER BY number;
SELECT gpu.pb_bigint(pb.int(2, 9), 'ed.M:e') AS closed,
	   gpu.pb_is_valid(pb.int(6, 0) || pb.bytes(3, '\xff'), 'ed.M') AS checked,
	   gpu.pb_is_valid(pb.int(6, 0) || pb.bytes(7, '\xff'), 'ed.M') AS unchecked,
	   gpu.pb_to_jsonb(pb.bytes(9, pb.bytes(2, pb.group(4, pb.int(1, 0)))), 'ed.M');

-- Imports: registered earlier, well known, or used only for options.
\set trip 'pb.file(''trip.proto'', ''transit'', ''proto2'', pb.message(''Trip'', pb.fields(''string id = 1''), pb.extensions(1000, 1999)))'
\set nyc 'pb.file(''nyc.proto'', ''nyc'', ''proto2'', pb.import(''trip.proto''), pb.import(''google/protobuf/timestamp.proto''), pb.import(''google/protobuf/descriptor.proto''), pb.message(''Train'', pb.fields(''.google.protobuf.Timestamp due = 1'')), pb.extend(''.transit.Trip'', ''.nyc.Train train = 1001''), pb.extend(''.google.protobuf.FieldOptions'', ''bool secret = 5000''))'
SELECT gpu.pb_register(:nyc);
SELECT gpu.pb_register(:trip), gpu.pb_register(:nyc);
SELECT gpu.pb_bigint(m, 'Trip:(nyc.train).due.seconds'), gpu.pb_has(m, 'Trip:(train)'), gpu.pb_to_jsonb(m, 'Trip')
  FROM pb.bytes(1001, pb.bytes(1, pb.int(1, 60))) m;
SELECT 'Trip:(nyc.trian)'::gpu.pbpath;
SELECT gpu.pb_unregister('trip.proto');
SELECT gpu.pb_register(pb.file('trip.proto', 'transit', 'proto2'));
SELECT gpu.pb_unregister('nyc.proto'), gpu.pb_unregister('trip.proto');

-- A newer version leaves views and indexes as they were, and warns of indexes that it outdates.
CREATE FUNCTION pb.shop(file text, VARIADIC declared text[]) RETURNS bytea
	RETURN pb.file(file, 'shop', 'proto3', pb.message('Order', pb.fields(VARIADIC declared)));
SELECT gpu.pb_register(pb.shop('shop.proto', 'int64 id = 1', 'int32 total = 2', 'string note = 3'));
CREATE TABLE pb.orders AS SELECT pb.int(1, 1) || pb.int(2, 3) || pb.string(3, 'hi') AS msg;
CREATE INDEX by_id ON pb.orders (gpu.pb_bigint(msg, 'Order:id'), gpu.pb_bigint(msg, '2:int32'));
CREATE INDEX by_total ON pb.orders (gpu.pb_bigint(msg, 'Order:total'));
CREATE INDEX with_note ON pb.orders (msg) WHERE gpu.pb_has(msg, 'Order:note');
CREATE VIEW pb.first AS SELECT gpu.pb_bigint(msg, 'Order:total'), gpu.pb_to_jsonb(msg, 'Order') FROM pb.orders;
SELECT gpu.pb_register(pb.shop('shop.proto', 'bool paid = 4', 'int64 id = 1', 'int32 total = 2', 'string note = 3'));
SELECT gpu.pb_register(pb.shop('shop.proto', 'int64 id = 1', 'sint32 total = 2'));
SELECT gpu.pb_register(pb.shop('shop.proto', 'int64 id = 1', 'sint32 total = 2'));
SELECT first.*, gpu.pb_bigint(msg, 'Order:total') AS anew FROM pb.first, pb.orders;

-- Registering is transactional.
BEGIN;
SELECT gpu.pb_register(pb.shop('shop.proto', 'int64 id = 1', 'sint32 total = 2', 'bool undone = 9'));
SELECT gpu.pb_bool('', 'Order:undone');
ROLLBACK;
SELECT gpu.pb_bool('', 'Order:undone');
BEGIN READ ONLY;
SELECT gpu.pb_unregister('shop.proto');
ROLLBACK;

-- A renamed file takes over its types.
SELECT gpu.pb_register(pb.shop('shop_v2.proto', 'int64 id = 1', 'sint32 total = 2', 'bool added = 5'));
SELECT gpu.pb_bool('', 'Order:added');
SELECT gpu.pb_unregister('shop_v2.proto'), gpu.pb_unregister('shop.proto');
REINDEX TABLE pb.orders;
SELECT * FROM pb.first;

-- No role can replace, remove or spoil another's schema, even with a file registered earlier.
CREATE ROLE regress_pb_author;
CREATE ROLE regress_pb_rival;
CREATE ROLE regress_pb_reader;
DROP TABLE pb.orders CASCADE;
GRANT USAGE ON SCHEMA pb TO PUBLIC;
SET ROLE regress_pb_rival;
SELECT gpu.pb_register(pb.file('early.proto', NULL, 'proto3'));
SET ROLE regress_pb_author;
SELECT gpu.pb_register(pb.shop('shop.proto', 'int64 id = 1'));
SET ROLE regress_pb_rival;
SELECT gpu.pb_register(pb.shop('shop.proto', 'sint64 id = 1'));
SELECT gpu.pb_unregister('shop.proto');
DELETE FROM gpu.pb_files;
SELECT gpu.pb_register(pb.file('more.proto', 'more', 'proto2', pb.import('shop.proto'),
	pb.extend('.shop.Order', 'int32 extra = 100')));
SELECT gpu.pb_to_jsonb(pb.int(1, 2) || pb.int(100, 3), 'shop.Order') AS own_view;
SELECT gpu.pb_register(pb.shop('shop.proto', 'sint64 id = 1') || pb.file('user.proto', NULL, 'proto3',
	pb.import('shop.proto'), pb.message('Order', pb.fields('sint64 id = 1'))));
SELECT gpu.pb_register(pb.shop('early.proto', 'sint64 id = 1'));
CREATE FUNCTION pg_temp.meanings() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	m bytea := pb.int(1, 2) || pb.int(100, 3);
BEGIN
	RETURN concat_ws(' ', current_user, gpu.pb_to_jsonb(m, 'Order'::text::gpu.pbpath),
					 gpu.pb_to_jsonb(m, 'shop.Order'::text::gpu.pbpath));
END $$;
SELECT pg_temp.meanings();
SET ROLE regress_pb_author;
SELECT pg_temp.meanings();
SELECT gpu.pb_register(pb.shop('shop.proto', 'int32 id = 1'));
SET ROLE regress_pb_reader;
SELECT pg_temp.meanings();
RESET ROLE;
SELECT pg_temp.meanings() = current_user || ' {"id": 2} {"id": 2}' AS as_the_author_has_it;

-- An index is judged by what its names mean to its owner.
CREATE TABLE pb.authored (msg bytea);
CREATE INDEX authored_id ON pb.authored (gpu.pb_bigint(msg, 'shop.Order:id'));
ALTER TABLE pb.authored OWNER TO regress_pb_author;
SET ROLE regress_pb_reader;
SELECT gpu.pb_register(pb.shop('own.proto', 'string other = 1')), current_user;
RESET ROLE;
SELECT gpu.pb_register(pb.shop('shop.proto', 'int32 renamed = 1')), current_user = session_user AS same_user;
DROP TABLE pb.authored;

-- A set cannot replace the files of two roles, but may hold another's as it is.
SELECT gpu.pb_register(pb.shop('shop.proto', 'int32 id = 1') || pb.file('own.proto', 'own', 'proto3'));
SET ROLE regress_pb_reader;
SELECT gpu.pb_register(pb.file('own.proto', 'own', 'proto3'));
RESET ROLE;
SELECT gpu.pb_register(pb.file('own.proto', 'own', 'proto3') || pb.shop('shop.proto', 'int32 id = 1'));
SELECT gpu.pb_to_jsonb(pb.int(1, 2), 'shop.Order');
SELECT count(gpu.pb_unregister('own.proto')) FROM generate_series(1, 2);

-- A superuser acts for the owner, and can tidy up after a role that is dropped.
SELECT gpu.pb_register(pb.shop('shop.proto', 'int64 id = 1'));
SELECT owner, file FROM gpu.pb_list_files() WHERE owner::text LIKE 'regress_pb%' ORDER BY owner::text, file;
DROP FUNCTION pg_temp.meanings;
DROP ROLE regress_pb_author, regress_pb_rival, regress_pb_reader;
SELECT gpu.pb_to_jsonb(pb.int(1, 2), 'shop.Order');
SELECT count(gpu.pb_unregister(file)) FROM unnest('{user.proto,more.proto,early.proto,shop.proto,shop.proto,
	edition.proto,defaults.proto,wire2.proto,wire3.proto}'::text[]) file;
SELECT count(*) FROM gpu.pb_fields;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
