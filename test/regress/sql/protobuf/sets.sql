-- What gpu.pb_register makes of the many ways to write a descriptor set, and of enums' JSON strings.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

CREATE FUNCTION pb.common(VARIADIC parts bytea[]) RETURNS bytea
	RETURN pb.file('common.proto', 'common', 'proto3', pb.message('Money', VARIADIC parts));
CREATE FUNCTION pb.importer(name text) RETURNS bytea
	RETURN pb.file(name || '.proto', name, 'proto3', pb.import('common.proto'),
				   pb.message('M', pb.fields('.common.Money price = 1')));

-- Other things than a set.
SELECT gpu.pb_register('\x1f8b0800000000000003e3600700');
SELECT gpu.pb_register('\x28b52ffd04581100000807');
SELECT gpu.pb_register('{"file": [{"name": "common.proto"}]}');
SELECT gpu.pb_register(gpu.pb_bytes(pb.common(pb.field('int64 minor_units = 1')), '1:bytes'));

-- Joined sets may write a shared import with source info, a tool's own field, or the usual JSON names.
CREATE VIEW pb.writings AS
SELECT plain, pb.bytes(1, gpu.pb_bytes(plain, '1:bytes') || pb.bytes(9, pb.bytes(1, pb.string(3, 'a comment')))) AS with_source,
	   pb.bytes(1, gpu.pb_bytes(plain, '1:bytes') || pb.bytes(8042, pb.int(1, 1))) AS from_tool,
	   pb.common(pb.field('int64 minor_units = 1', json_name => 'minorUnits')) AS with_names
  FROM pb.common(pb.field('int64 minor_units = 1')) plain;
SELECT FROM pb.writings, gpu.pb_register(plain || pb.importer('a') || with_source || pb.importer('b') || from_tool || with_names);
SELECT gpu.pb_to_jsonb('\x0a020807', 'a.M'), gpu.pb_to_jsonb('\x0a020807', 'b.M');

-- Any difference in meaning still makes two versions.
SELECT pb.outcome(format('SELECT gpu.pb_register(%L)', plain || pb.common(other)))
  FROM pb.writings, unnest(ARRAY[
	pb.field('int32 minor_units = 1'), pb.field('int64 minor_units = 2'), pb.field('int64 minorUnits = 1'),
	pb.field('repeated int64 minor_units = 1'), pb.field('int64 minor_units = 1', json_name => 'cents'),
	pb.fields('int64 minor_units = 1', 'bool more = 2')]) other;

-- Another role may repeat a file in another writing, and still may not change it.
CREATE ROLE regress_pb_repeater;
GRANT USAGE ON SCHEMA pb TO regress_pb_repeater;
SELECT with_source FROM pb.writings \gset
SET ROLE regress_pb_repeater;
SELECT FROM gpu.pb_register(:'with_source');
SELECT FROM gpu.pb_unregister('common.proto');
SELECT FROM gpu.pb_register(pb.common(pb.field('int32 minor_units = 1')));
RESET ROLE;

-- FOO_BAR = 1 [(pb.enumvalue.json).string = "bar"]. As in Python, an option with no string gives "".
CREATE FUNCTION pb.named_enum(option bytea) RETURNS bytea
	RETURN pb.file('named.proto', 'named', '2026',
		pb.bytes(4, pb.string(1, 'Foo') || pb.bytes(2, pb.string(1, 'FOO_ZERO') || pb.int(2, 0))
					|| pb.bytes(2, pb.string(1, 'FOO_BAR') || pb.int(2, 1) || pb.bytes(3, pb.bytes(998, option)))),
		pb.message('M', pb.fields('enum .named.Foo one = 1', 'repeated enum .named.Foo many = 2'),
				   pb.map('.named.M', 'int32', 'enum .named.Foo', 'keyed', 3)));
SELECT FROM gpu.pb_register(pb.named_enum(pb.string(1, 'bar')));
SELECT gpu.pb_to_jsonb(pb.int(1, 1) || pb.packed(2, 0, 1, 5) || pb.bytes(3, pb.int(2, 1)), 'named.M'),
	   gpu.pb_text(pb.int(1, 1), 'named.M:one');
SELECT FROM gpu.pb_register(pb.named_enum(''));
SELECT gpu.pb_to_jsonb(pb.int(1, 1), 'named.M');
SELECT FROM gpu.pb_register(pb.named_enum(pb.bytes(1, '\x6100')));

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
DROP ROLE regress_pb_repeater;
SELECT FROM unnest('{a.proto,b.proto,common.proto,named.proto}'::text[]) file, gpu.pb_unregister(file);
