-- The rules that need a schema, or give an array. Part of pb_rules.sql.
\ir pb_descriptors.sql

CREATE FUNCTION pb.kinds() RETURNS bytea IMMUTABLE RETURN
	pb.file('k3.proto', 'k3', 'proto3',
		pb.import('google/protobuf/timestamp.proto'), pb.import('google/protobuf/wrappers.proto'),
		pb.enum('Kind', 'NONE = 0', 'BIG = 70000', 'LOW = -1', 'LARGE = 70000'),
		pb.message('M',
			pb.fields('string key = 1', 'int32 n = 2', 'repeated .k3.M kids = 3', '.k3.M one = 4', 'enum .k3.Kind kind = 5'),
			pb.map('.k3.M', 'string', 'string', 'labels', 6), pb.map('.k3.M', 'bool', '.k3.M', 'flags', 7),
			pb.oneof('value'), pb.field('string s = 8', oneof => 0), pb.field('.k3.M m = 9', oneof => 0),
			pb.fields('.google.protobuf.Timestamp at = 10', 'repeated .google.protobuf.Timestamp ats = 11',
					  '.google.protobuf.Int64Value wi = 12', 'repeated .google.protobuf.StringValue ws = 13',
					  '.google.protobuf.FloatValue wf = 14', '.google.protobuf.BoolValue wb = 15', 'double d = 16',
					  'repeated uint64 us = 17', 'repeated double ds = 18', 'repeated bool bs = 19',
					  'repeated bytes bys = 20', 'repeated enum .k3.Kind kinds = 21')))
	|| pb.file('k2.proto', 'k2', 'proto2',
		pb.enum('E', 'Z = 0', 'A = 1'),
		pb.message('M',
			pb.field('string s = 1', dflt => 'é'), pb.field('bytes y = 2', dflt => '\000\377'),
			pb.field('float f = 3', dflt => '0.1'), pb.field('uint64 u = 4', dflt => '18446744073709551615'),
			pb.field('enum .k2.E e = 5', dflt => 'A'), pb.field('bool b = 6', dflt => 'true'),
			pb.fields('.k2.M m = 7', 'repeated group .k2.M.G g = 8'), pb.message('G', pb.field('int32 x = 1', dflt => '-3')),
			pb.map('.k2.M', 'sint32', 'enum .k2.E', 'es', 9), pb.extensions(100, 199)),
		pb.extend('.k2.M', '.k2.M ext = 100'), pb.extend('.k2.M', 'repeated sint32 more = 101'))
	|| pb.file('ed.proto', 'ed', '2023',
		pb.enum('E', 'Z = 0'),
		pb.message('M', pb.fields('int32 explicit = 1', 'string checked = 3', 'enum .ed.E open = 6'),
			pb.field('int32 implicit = 2', features => pb.features(presence => 2)),
			pb.field('string unchecked = 4', features => pb.features(utf8 => 3)),
			pb.field('.ed.M delimited = 5', features => pb.features(encoding => 2))))
	|| pb.file('closed.proto', 'closed', '2023', pb.options(pb.features(enum_type => 2)),
		pb.enum('E', 'Z = 0'), pb.message('M', pb.fields('enum .closed.E e = 1')));

CREATE FUNCTION pb.label(key text, value text) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(6, pb.string(1, key) || pb.string(2, value));
CREATE FUNCTION pb.pair(field int, first numeric, second numeric) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(field, pb.int(1, first) || pb.int(2, second));

DO $$ BEGIN PERFORM gpu.pb_register(pb.wire3() || pb.wire2() || pb.kinds()); END $$;

INSERT INTO pb.rules (rule, msg, getter, path, expected) VALUES
	('last scalar wins', pb.int(1, 1) || pb.int(1, 2), 'bigint', 'wire3.M:i', '2'),
	('pieces merge', pb.bytes(3, pb.int(1, 1)) || pb.bytes(3, pb.int(2, 2)), 'bigint', 'wire3.M:m.a', '1'),
	('pieces merge', pb.bytes(3, pb.int(1, 1)) || pb.bytes(3, pb.int(2, 2)), 'bigint', 'wire3.M:m.b', '2'),
	('pieces merge', pb.bytes(3, pb.int(1, 1)) || pb.bytes(3, pb.int(2, 2)), 'bytes', 'wire2.M:m', '\x08011002'),
	('each piece parses alone', pb.bytes(3, pb.tag(1, 0)) || pb.bytes(3, pb.varint(1)), 'bigint', 'wire3.M:m.a', 'damaged at 2'),
	('a whole message', pb.int(1, 1), 'bytes', 'wire3.M', '\x0801'),
	('a whole message', pb.int(1, 1) || pb.tag(2, 0), 'bytes', 'wire3.M', 'damaged at 2'),
	('packed and unpacked mix', pb.packed(4, 1, 2) || pb.int(4, 3) || pb.bytes(4, '') || pb.packed(4, 4), 'bigint_array', 'wire3.M:r[*]', '{1,2,3,4}'),
	('packed and unpacked mix', pb.packed(4, 1, 2) || pb.int(4, 3) || pb.bytes(4, '') || pb.packed(4, 4), 'count', 'wire3.M:r', '4'),
	('packed and unpacked mix', pb.fixed32(11, int4send(1)) || pb.bytes(11, '\x02000000'), 'bigint_array', 'wire3.M:f', '{1,2}'),
	('no value spans two packed runs', pb.bytes(4, '\x80') || pb.int(4, 1), 'bigint_array', 'wire3.M:r', 'damaged at 2'),
	('no value spans two packed runs', pb.bytes(4, '\x80') || pb.int(4, 1), 'count', 'wire3.M:r', 'damaged at 2'),
	('an index counts only its own field', pb.int(1, 1) || pb.int(4, 9), 'bigint', 'wire3.M:r[0]', '9'),
	('an element has no zero value', '', 'bigint', 'wire3.M:r[0]', 'NULL'),
	('a wrong wire type is unknown', pb.int(1, 5) || pb.fixed32(1, int4send(1)), 'bigint', 'wire3.M:i', '5'),
	('a group is not a message', pb.group(3, pb.int(1, 1)), 'bigint', 'wire3.M:m.a', 'NULL'),
	('a message is not a group', pb.bytes(11, pb.int(1, 1)), 'has', 'wire2.M:g', 'false'),
	('a group''s fields are not the parent''s', pb.int(1, 1) || pb.group(20, pb.int(1, 9)), 'bigint', 'wire3.M:i', '1'),
	('groups merge', pb.group(11, pb.int(1, 1)) || pb.group(11, pb.int(2, 2)), 'bigint', 'wire2.M:g.x', '1'),
	('groups merge', pb.group(11, pb.int(1, 1)) || pb.group(11, pb.int(2, 2)), 'bigint', 'wire2.M:g.y', '2'),
	('repeated groups', pb.group(8, pb.int(1, 1)) || pb.group(8, ''), 'bigint_array', 'k2.M:g[*].x', '{1,-3}'),
	('32-bit types truncate', pb.int(1, 4294967295), 'bigint', 'wire3.M:i', '-1'),
	('unsigned stays unsigned', pb.int(13, -1), 'numeric', 'wire3.M:u', '18446744073709551615'),
	('text is UTF-8', pb.bytes(2, '\xff'), 'text', 'wire3.M:s', 'error: invalid UTF-8 in protobuf string at byte offset 2'),
	('proto2 strings need not be UTF-8', pb.bytes(2, '\xff'), 'bytes', 'wire2.M:s', '\xff'),
	('proto2 strings need not be UTF-8', pb.bytes(2, '\xff'), 'text', 'wire2.M:s', 'error: invalid UTF-8 in protobuf string at byte offset 2'),
	('NUL is not text', pb.bytes(2, '\x610062'), 'bytes', 'wire3.M:s', '\x610062'),
	('100 messages deep', pb.nest(14, 100, pb.int(1, 7)), 'bigint', ('wire3.M:' || repeat('self.', 100) || 'i')::gpu.pbpath, '7'),
	('100 lists deep', pb.nest(3, 100, pb.int(2, 7)), 'bigint_array', ('k3.M:' || repeat('kids[*].', 100) || 'n')::gpu.pbpath, '{7}'),
	('an extension', pb.bytes(100, pb.string(1, 'x')), 'text', 'k2.M:(k2.ext).s', 'x'),
	('an extension', pb.bytes(7, pb.packed(101, 1, 2)), 'bigint_array', 'k2.M:m.(k2.more)', '{-1,1}');

-- Presence and defaults.
INSERT INTO pb.rules (rule, msg, getter, path, expected) VALUES
	('presence is not zero', '', 'bigint', 'wire3.M:i', '0'),
	('presence is not zero', '', 'bigint', 'wire3.M:opt', 'NULL'),
	('presence is not zero', pb.int(15, 0), 'bigint', 'wire3.M:opt', '0'),
	('presence is not zero', pb.int(15, 0), 'has', 'wire3.M:opt', 'true'),
	('without presence, zero is absent', pb.int(1, 0), 'has', 'wire3.M:i', 'false'),
	('without presence, zero is absent', pb.string(2, 'a'), 'has', 'wire3.M:s', 'true'),
	('without presence, zero is absent', pb.fixed64(16, float8send('-0')), 'has', 'k3.M:d', 'true'),
	('zero values', '', 'text', 'wire3.M:s', ''),
	('zero values', '', 'bool', 'wire3.M:b', 'false'),
	('zero values', '', 'text', 'wire3.M:e', 'Z'),
	('zero values', '', 'float8', 'k3.M:d', '0'),
	('an absent parent', '', 'bigint', 'wire3.M:m.a', 'NULL'),
	('an absent parent', pb.bytes(3, ''), 'bigint', 'wire3.M:m.a', '0'),
	('an absent parent', '', 'text', 'k2.M:m.s', 'NULL'),
	('declared defaults', '', 'bigint', 'wire2.M:i', '7'),
	('declared defaults', '', 'has', 'wire2.M:i', 'false'),
	('declared defaults', pb.int(1, 0), 'bigint', 'wire2.M:i', '0'),
	('declared defaults', '', 'text', 'wire2.M:e', 'NULL'),
	('declared defaults', pb.bytes(7, ''), 'text', 'k2.M:m.s', 'é'),
	('declared defaults', '', 'bytes', 'k2.M:y', '\x00ff'),
	('declared defaults', '', 'float8', 'k2.M:f', '0.10000000149011612'),
	('declared defaults', '', 'numeric', 'k2.M:u', '18446744073709551615'),
	('declared defaults', pb.int(5, 9), 'text', 'k2.M:e', 'A'),
	('declared defaults', '', 'bool', 'k2.M:b', 'true'),
	('editions', '', 'bigint', 'ed.M:explicit', 'NULL'),
	('editions', '', 'bigint', 'ed.M:implicit', '0'),
	('editions', pb.bytes(3, '\xff'), 'bytes', 'ed.M:checked', 'error: invalid UTF-8 in protobuf string at byte offset 2'),
	('editions', pb.bytes(4, '\xff'), 'bytes', 'ed.M:unchecked', '\xff'),
	('editions', pb.group(5, pb.int(1, 1)) || pb.bytes(5, pb.int(1, 2)), 'bigint', 'ed.M:delimited.explicit', '1'),
	('editions', pb.int(6, 9), 'bigint', 'ed.M:open', '9'),
	('editions', pb.int(1, 9), 'bigint', 'closed.M:e', 'NULL');

-- Enums and oneofs.
INSERT INTO pb.rules (rule, msg, getter, path, expected) VALUES
	('an open enum keeps its number', pb.int(10, 99), 'bigint', 'wire3.M:e', '99'),
	('an open enum keeps its number', pb.int(10, 99), 'text', 'wire3.M:e', '99'),
	('an enum''s first name', pb.packed(21, 70000, -1, 0, 3), 'text_array', 'k3.M:kinds', '{BIG,LOW,NONE,3}'),
	('a closed enum ignores other numbers', pb.int(10, 1) || pb.int(10, 99), 'text', 'wire2.M:e', 'A'),
	('a closed enum ignores other numbers', pb.packed(4, 1, 99, 2) || pb.int(4, 0), 'text_array', 'wire2.M:r', '{A,B}'),
	('a closed enum ignores other numbers', pb.packed(4, 1, 99, 2), 'bigint', 'wire2.M:r[1]', '2'),
	('a closed enum ignores other numbers', pb.int(7, 5) || pb.int(6, 99), 'bigint', 'wire2.M:oi', '5'),
	('a closed enum ignores other numbers', pb.bytes(9, pb.int(1, 2) || pb.int(2, 1)) || pb.pair(9, 2, 99), 'text', 'k2.M:es[1]', 'A'),
	('a closed enum ignores other numbers', pb.pair(9, 1, 1) || pb.pair(9, 2, 99), 'bigint_array', 'k2.M:es[*].key', '{-1}'),
	('a sibling clears a member', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5), 'has', 'wire3.M:om', 'false'),
	('a sibling clears a member', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5), 'bigint', 'wire3.M:om.a', 'NULL'),
	('a sibling clears a member', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5), 'bigint', 'wire3.M:oi', '5'),
	('a sibling clears a member', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5) || pb.bytes(6, pb.int(2, 2)), 'bigint', 'wire3.M:om.a', '0'),
	('a sibling clears a member', pb.bytes(6, pb.int(1, 1)) || pb.int(7, 5) || pb.bytes(6, pb.int(2, 2)) || pb.bytes(6, pb.int(2, 3)), 'bytes', 'wire3.M:om', '\x10021003'),
	('a sibling clears a member', pb.bytes(6, pb.int(3, 1)) || pb.int(7, 5) || pb.bytes(6, pb.int(3, 2)), 'bigint_array', 'wire3.M:om.r', '{2}'),
	('a sibling clears a member', pb.bytes(6, pb.int(3, 1)) || pb.int(7, 5), 'bigint_array', 'wire3.M:om.r', 'NULL'),
	('a sibling clears a member', pb.bytes(14, pb.int(7, 5)) || pb.bytes(14, pb.bytes(6, '')), 'bigint', 'wire3.M:self.oi', 'NULL'),
	('an unknown field is no sibling', pb.bytes(6, pb.int(1, 1)) || pb.fixed32(7, int4send(1)), 'bigint', 'wire3.M:om.a', '1'),
	('a oneof''s member', pb.bytes(6, '') || pb.int(7, 0), 'text', 'wire3.M:o', 'oi'),
	('a oneof''s member', '', 'text', 'wire3.M:o', 'NULL'),
	('a oneof''s member', pb.int(7, 0), 'has', 'wire3.M:o', 'true'),
	('a oneof''s member', pb.bytes(9, pb.string(8, '')) || pb.string(8, '') || pb.bytes(9, ''), 'text', 'k3.M:m.value', 'NULL'),
	('a oneof''s member', pb.bytes(3, pb.string(8, '')) || pb.bytes(3, '') || pb.bytes(3, pb.bytes(9, '')), 'text_array', 'k3.M:kids[*].value', '{s,NULL,m}');

-- Maps and predicates.
INSERT INTO pb.rules (rule, msg, getter, path, expected) VALUES
	('a later key replaces', pb.pair(5, 1, 1) || pb.pair(5, 1, 2), 'bigint', 'wire3.M:mp[1]', '2'),
	('a later key replaces', pb.pair(5, 1, 1) || pb.pair(5, 2, 2) || pb.pair(5, 4294967297, 3), 'bigint_array', 'wire3.M:mp[*].value', '{2,3}'),
	('a later key replaces', pb.pair(5, 0, 1) || pb.bytes(5, ''), 'count', 'wire3.M:mp', '1'),
	('a later key replaces', pb.label('a', '1') || pb.label('ab', '2') || pb.label('', '3') || pb.label('a', '4'), 'text_array', 'k3.M:labels[*].key', '{ab,"",a}'),
	('a later key replaces', pb.bytes(12, pb.int(1, 1) || pb.bytes(2, pb.int(1, 1))) || pb.bytes(12, pb.int(1, 1) || pb.bytes(2, pb.int(2, 2))), 'bigint', 'wire3.M:mm[1].a', '0'),
	('each map has its own keys', pb.bytes(3, pb.label('a', '1')) || pb.bytes(3, pb.label('a', '2') || pb.label('a', '3')), 'text_array', 'k3.M:kids[*].labels[*].value', '{1,3}'),
	('a missing half is zero', pb.bytes(5, ''), 'bigint', 'wire3.M:mp[0]', '0'),
	('a missing half is zero', pb.bytes(5, ''), 'has', 'wire3.M:mp[0]', 'true'),
	('a missing half is zero', pb.bytes(12, pb.int(1, 1)), 'bigint', 'wire3.M:mm[1].a', '0'),
	('a missing half is zero', pb.bytes(12, pb.int(1, 1)), 'bytes', 'wire3.M:mm[1]', '\x'),
	('a missing key', pb.pair(5, 1, 1), 'bigint', 'wire3.M:mp[2]', 'NULL'),
	('an entry with an unknown field is unknown', pb.pair(5, 1, 1) || pb.bytes(5, pb.int(1, 1) || pb.int(3, 2)), 'bigint', 'wire3.M:mp[1]', '1'),
	('a damaged entry', pb.bytes(5, pb.tag(1, 0)) || pb.pair(5, 1, 1), 'bigint', 'wire3.M:mp[1]', 'damaged at 2'),
	('keys are quoted as in JSON', pb.label('é"@😀', 'x'), 'text', 'k3.M:labels["\u00e9\"@\ud83d\ude00"]', 'x'),
	('a bool key', pb.bytes(7, pb.int(1, 2) || pb.bytes(2, pb.int(2, 5))), 'bigint', 'k3.M:flags[true].n', '5'),
	('the last match', pb.bytes(3, pb.string(1, 'a') || pb.int(2, 1)) || pb.bytes(3, pb.int(2, 2) || pb.string(1, 'a')) || pb.bytes(3, pb.string(1, 'b')), 'bigint', 'k3.M:kids[key="a"].n', '2'),
	('the last match', pb.bytes(3, pb.string(1, 'a') || pb.int(2, 1)) || pb.bytes(3, pb.string(1, 'a') || pb.string(1, 'b')), 'bigint', '3[1="a"].2:int32', '1'),
	('a predicate sees zero values', pb.bytes(3, pb.string(1, 'a')), 'text', 'k3.M:kids[n=0].key', 'a'),
	('a predicate sees zero values', pb.bytes(3, pb.string(1, 'a')), 'text', '3[2=0].1:string', 'NULL'),
	('a predicate sees defaults', pb.group(8, ''), 'has', 'k2.M:g[x=-3]', 'true'),
	('a predicate sees oneofs', pb.bytes(3, pb.string(8, 'a') || pb.bytes(9, '')), 'has', 'k3.M:kids[s="a"]', 'false'),
	('a predicate on an enum', pb.bytes(3, pb.int(5, -1) || pb.int(2, 4)), 'bigint', 'k3.M:kids[kind=LOW].n', '4'),
	('a typed predicate', pb.pair(3, 1, 4), 'bigint', '3[1:sint32=-1].2:int32', '4');

-- Arrays.
INSERT INTO pb.rules (rule, msg, getter, path, expected) VALUES
	('an absent parent is not an empty list', '', 'bigint_array', 'wire3.M:m.r', 'NULL'),
	('an absent parent is not an empty list', '', 'count', 'wire3.M:m.r', 'NULL'),
	('an absent parent is not an empty list', pb.bytes(3, ''), 'bigint_array', 'wire3.M:m.r', '{}'),
	('an absent parent is not an empty list', pb.bytes(3, ''), 'count', '3.3[*]:int32', '0'),
	('an absent parent is not an empty list', '', 'bigint_array', 'k3.M:kids[0].us', 'NULL'),
	('a list runs across merged parents', pb.bytes(3, pb.int(3, 7)) || pb.bytes(3, pb.packed(3, 8, 9)), 'bigint_array', 'wire3.M:m.r', '{7,8,9}'),
	('arrays line up', pb.bytes(3, pb.bytes(4, pb.int(2, 1))) || pb.bytes(3, '') || pb.bytes(3, pb.bytes(4, '')), 'bigint_array', 'k3.M:kids[*].one.n', '{1,NULL,0}'),
	('arrays line up', pb.bytes(3, pb.int(2, 1)) || pb.bytes(3, ''), 'count', '3[*].2:int32', '2'),
	('arrays line up', pb.bytes(3, pb.label('a', 'x')) || pb.bytes(3, ''), 'text_array', 'k3.M:kids[*].labels["a"]', '{x,NULL}'),
	('nested lists are flat', pb.bytes(3, pb.packed(2, 1, 2)) || pb.bytes(3, '') || pb.bytes(3, pb.int(2, 3)), 'bigint_array', '3[*].2[*]:sint64', '{-1,1,-2}'),
	('any element is present', pb.bytes(3, '') || pb.bytes(3, pb.int(2, 0)), 'has', '3[*].2:int32', 'true'),
	('any element is present', pb.bytes(3, ''), 'has', '3[*].2:int32', 'false'),
	('any element is present', '', 'has', 'wire3.M:r', 'false'),
	('repeated messages', pb.bytes(3, pb.int(2, 1)) || pb.bytes(3, ''), 'bytes_array', 'k3.M:kids', '{"\\x1001","\\x"}'),
	('repeated messages', pb.bytes(3, pb.bytes(4, pb.int(2, 1)) || pb.bytes(4, pb.int(5, 1))), 'bytes_array', 'k3.M:kids[*].one', '{"\\x10012801"}'),
	('a damaged element', pb.bytes(3, pb.int(2, 1)) || pb.bytes(3, pb.tag(2, 0)), 'bigint_array', 'k3.M:kids[*].n', 'damaged at 6'),
	('a damaged element', pb.bytes(3, pb.int(2, 1)) || pb.bytes(3, pb.tag(2, 0)), 'count', 'k3.M:kids', 'damaged at 6'),
	('arrays of each type', pb.int(17, -1) || pb.int(17, 1), 'numeric_array', 'k3.M:us', '{18446744073709551615,1}'),
	('arrays of each type', pb.int(17, -1), 'bigint_array', 'k3.M:us', 'error: protobuf value is out of range for type bigint at byte offset 2'),
	('arrays of each type', pb.fixed64(18, float8send(1e-7)) || pb.fixed64(18, float8send('NaN')), 'float8_array', 'k3.M:ds', '{1e-07,NaN}'),
	('arrays of each type', pb.packed(19, 2, 0), 'bool_array', 'k3.M:bs', '{t,f}'),
	('arrays of each type', pb.bytes(20, '\x00ff') || pb.bytes(20, ''), 'bytes_array', 'k3.M:bys', '{"\\x00ff","\\x"}');

-- Timestamp and the wrappers.
INSERT INTO pb.rules (rule, msg, getter, path, expected) VALUES
	('a Timestamp', pb.pair(10, 1700000000, 123456999), 'timestamptz', 'k3.M:at', timestamptz '2023-11-14 22:13:20.123456Z'::text),
	('a Timestamp', pb.bytes(10, pb.int(2, 500000000)) || pb.bytes(10, pb.int(1, -1)), 'timestamptz', '10:message', timestamptz '1969-12-31 23:59:59.5Z'::text),
	('a Timestamp', '', 'timestamptz', 'k3.M:at', 'NULL'),
	('a Timestamp', pb.bytes(11, '') || pb.pair(11, 253402300799, 0), 'timestamptz_array', 'k3.M:ats', '{epoch,9999-12-31 23:59:59Z}'::timestamptz[]::text),
	('a Timestamp', pb.pair(10, 253402300800, 0), 'timestamptz', 'k3.M:at', 'error: invalid protobuf Timestamp at byte offset 3'),
	('a Timestamp', pb.pair(10, 0, -1), 'timestamptz', 'k3.M:at', 'error: invalid protobuf Timestamp at byte offset 5'),
	('a wrapper', '', 'bigint', 'k3.M:wi', 'NULL'),
	('a wrapper', pb.bytes(12, ''), 'bigint', 'k3.M:wi', '0'),
	('a wrapper', pb.bytes(12, ''), 'has', 'k3.M:wi', 'true'),
	('a wrapper', pb.bytes(12, pb.int(1, -5)) || pb.bytes(12, ''), 'bigint', 'k3.M:wi', '-5'),
	('a wrapper', pb.bytes(12, pb.int(1, 5)), 'bigint', 'k3.M:wi.value', '5'),
	('a wrapper', pb.bytes(13, pb.string(1, 'a')) || pb.bytes(13, ''), 'text_array', 'k3.M:ws', '{a,""}'),
	('a wrapper', pb.bytes(14, pb.fixed32(1, float4send(0.5))), 'float8', 'k3.M:wf', '0.5'),
	('a wrapper', pb.bytes(15, pb.int(1, 1)), 'bool', 'k3.M:wb', 'true');

-- The paths need their schemas no longer.
DO $$ BEGIN
	PERFORM gpu.pb_unregister(file) FROM unnest('{wire3.proto,wire2.proto,k3.proto,k2.proto,ed.proto,closed.proto}'::text[]) file;
END $$;
