-- Helpers that build descriptor sets, as protoc -o would. Include pb_build.sql first.
--
-- pb.file() gives a set of one file, and sets join with ||. Its parts, and those of pb.message(),
-- come from the other functions here. A type's name is given in full, with a leading dot.

-- The FieldDescriptorProto of a declaration such as 'repeated int32 r = 4', '.shop.Item item = 1',
-- 'enum .shop.Kind kind = 2' or 'group .shop.M.G g = 3'.
CREATE FUNCTION pb.declaration(declared text) RETURNS bytea IMMUTABLE
	RETURN (SELECT pb.string(1, m[4]) || pb.int(3, m[5]::numeric)
				   || pb.int(4, coalesce(array_position('{optional,required,repeated}', m[1]), 1))
				   || pb.int(5, coalesce(array_position(types, coalesce(m[2], m[3])), 11))
				   || CASE WHEN m[3] = ANY (types) THEN '' ELSE pb.string(6, m[3]) END
			  FROM regexp_match(declared, '^(?:(optional|required|repeated) )?(?:(enum|group) )?'
										  '(\S+) (\S+) = (-?\d+)$') m,
				   CAST('{double,float,int64,uint64,int32,fixed64,fixed32,bool,string,group,message,'
						'bytes,uint32,enum,sfixed32,sfixed64,sint32,sint64}' AS text[]) types);

-- An edition's features, for pb.field() and pb.options(). Each is a number from descriptor.proto.
CREATE FUNCTION pb.features(presence int DEFAULT NULL, enum_type int DEFAULT NULL,
							utf8 int DEFAULT NULL, encoding int DEFAULT NULL) RETURNS bytea IMMUTABLE
	RETURN coalesce(pb.int(1, presence), '') || coalesce(pb.int(2, enum_type), '')
		   || coalesce(pb.int(4, utf8), '') || coalesce(pb.int(5, encoding), '');

-- oneof counts the message's pb.oneof() parts from 0. A proto3 "optional" field has one of its own.
CREATE FUNCTION pb.field(declared text, oneof int DEFAULT NULL, dflt text DEFAULT NULL,
						 json_name text DEFAULT NULL, proto3_optional bool DEFAULT false,
						 features bytea DEFAULT NULL) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(2, pb.declaration(declared) || coalesce(pb.string(7, dflt), '')
					   || coalesce(pb.bytes(8, pb.bytes(21, features)), '')
					   || coalesce(pb.int(9, oneof), '') || coalesce(pb.string(10, json_name), '')
					   || CASE WHEN proto3_optional THEN pb.int(17, 1) ELSE '' END);

CREATE FUNCTION pb.fields(VARIADIC declared text[]) RETURNS bytea IMMUTABLE
	RETURN (SELECT string_agg(pb.field(d), '' ORDER BY i) FROM unnest(declared) WITH ORDINALITY u(d, i));

CREATE FUNCTION pb.oneof(name text) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(8, pb.string(1, name));

CREATE FUNCTION pb.extensions(first int, last int) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(5, pb.int(1, first) || pb.int(2, last + 1));

CREATE FUNCTION pb.extend(extendee text, declared text, dflt text DEFAULT NULL) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(6, pb.declaration(declared) || pb.string(2, extendee) || coalesce(pb.string(7, dflt), ''));

-- Members are written 'A = 1'.
CREATE FUNCTION pb.enum(name text, VARIADIC members text[]) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(4, pb.string(1, name) || (
		SELECT string_agg(pb.bytes(2, pb.string(1, split_part(m, ' = ', 1))
									  || pb.int(2, split_part(m, ' = ', 2)::int)), '' ORDER BY i)
		  FROM unnest(members) WITH ORDINALITY u(m, i)));

CREATE FUNCTION pb.message(name text, VARIADIC parts bytea[] DEFAULT '{}') RETURNS bytea IMMUTABLE
	RETURN pb.bytes(3, pb.string(1, name) || coalesce(
		(SELECT string_agg(p, '' ORDER BY i) FROM unnest(parts) WITH ORDINALITY u(p, i)), ''));

-- map<key, value> name = number, in the message of this full name.
CREATE FUNCTION pb.map(message text, key text, value text, name text, number int) RETURNS bytea IMMUTABLE
	RETURN (SELECT pb.field(format('repeated %s.%s %s = %s', message, entry, name, number))
				   || pb.message(entry, pb.fields(key || ' key = 1', value || ' value = 2'),
								 pb.bytes(7, pb.int(7, 1)))
			  FROM concat(replace(initcap(name), '_', ''), 'Entry') entry);

-- Two parts that only a file has.
CREATE FUNCTION pb.import(file text) RETURNS bytea IMMUTABLE
	RETURN pb.string(1, file);
CREATE FUNCTION pb.options(features bytea) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(7, pb.bytes(50, features));

-- The syntax is 'proto2', 'proto3', '2023', '2024' or '2026'. A part is one field, whose number a
-- file's descriptor has otherwise than a message's.
CREATE FUNCTION pb.file(name text, package text, syntax text, VARIADIC parts bytea[] DEFAULT '{}')
RETURNS bytea IMMUTABLE
	RETURN pb.bytes(1, pb.string(1, name) || coalesce(pb.string(2, package), '')
		|| coalesce((SELECT string_agg(set_byte(p, 0, get_byte(p, 0) + CASE get_byte(p, 0) >> 3 WHEN 1 THEN 16 ELSE 8 END),
									   '' ORDER BY i)
					   FROM unnest(parts) WITH ORDINALITY u(p, i)), '')
		|| CASE WHEN syntax ~ '^\d+$' THEN pb.string(12, 'editions') || pb.int(14, CASE syntax WHEN '2026' THEN 1002 ELSE syntax::int - 1023 END)
				ELSE pb.string(12, syntax) END);

-- Two schemas with a field for each rule of the wire format: SELECT gpu.pb_register(pb.wire3()).
CREATE FUNCTION pb.wire3() RETURNS bytea IMMUTABLE
	RETURN pb.file('wire3.proto', 'wire3', 'proto3',
		pb.enum('E', 'Z = 0', 'A = 1'),
		pb.message('S', pb.fields('int32 a = 1', 'int32 b = 2', 'repeated int32 r = 3', 'string s = 4')),
		pb.message('M',
			pb.fields('int32 i = 1', 'string s = 2', '.wire3.S m = 3', 'repeated int32 r = 4'),
			pb.map('.wire3.M', 'int32', 'int32', 'mp', 5),
			pb.oneof('o'), pb.field('.wire3.S om = 6', oneof => 0), pb.field('int32 oi = 7', oneof => 0),
			pb.fields('bool b = 8', 'sint32 z = 9', 'enum .wire3.E e = 10', 'repeated fixed32 f = 11'),
			pb.map('.wire3.M', 'int32', '.wire3.S', 'mm', 12),
			pb.fields('uint64 u = 13', '.wire3.M self = 14'),
			pb.oneof('_opt'), pb.field('int32 opt = 15', oneof => 1, proto3_optional => true)));

CREATE FUNCTION pb.wire2() RETURNS bytea IMMUTABLE
	RETURN pb.file('wire2.proto', 'wire2', 'proto2',
		pb.enum('E', 'A = 1', 'B = 2'),
		pb.message('R', pb.fields('required int32 a = 1', 'required int32 b = 2')),
		pb.message('M',
			pb.field('int32 i = 1', dflt => '7'),
			pb.fields('string s = 2', '.wire2.R m = 3', 'repeated enum .wire2.E r = 4'),
			pb.oneof('o'), pb.field('enum .wire2.E oe = 6', oneof => 0), pb.field('int32 oi = 7', oneof => 0),
			pb.fields('enum .wire2.E e = 10', 'group .wire2.M.G g = 11'),
			pb.message('G', pb.fields('int32 x = 1', 'int32 y = 2'))));
