-- The type gpu.pbpath.

-- The printed form is canonical, and reads back.
SELECT typed, typed::gpu.pbpath AS printed,
	   gpu.pbpath_send(typed::gpu.pbpath::text::gpu.pbpath) = gpu.pbpath_send(typed::gpu.pbpath) AS reads_back
  FROM unnest(ARRAY['2.1:string', ' 2 . 1 : STRING ', '3[0].1:Enum', '3 [ -1 ] :sint64', '007[-0]:bool',
					'536870911[-2147483647]:message', '3[ * ].2[*]:sint64', '9[ 1 = "a@\/é\n😀" ].2:string',
					'9[1=-5]:bytes', '9[1=TRUE].1:bool', '9[1:uint64=18446744073709551615].1:bool']) typed;
SELECT E'\t2.1:string\r\n'::gpu.pbpath;

-- Stored values must open in every later release: these bytes may never change.
SELECT path, gpu.pbpath_send(path) FROM unnest('{2.1:string,3[0].300[-2]:sint64}'::gpu.pbpath[]) path;
SELECT path, gpu.pbpath_send(path)
  FROM unnest('{double,float,int64,uint64,int32,fixed64,fixed32,bool,string,message,bytes,uint32,enum,
				sfixed32,sfixed64,sint32,sint64}'::text[]) type, CAST('1:' || type AS gpu.pbpath) path;

-- Binary input takes those bytes, and refuses a version that it does not know.
CREATE TABLE paths (path gpu.pbpath);
\getenv results PG_ABS_BUILDDIR
\set file :results '/results/pbpath.bin'
\set load '\\copy paths FROM ' :'file' ' (FORMAT binary)'
COPY (SELECT '2[-1].1:string'::gpu.pbpath) TO STDOUT (FORMAT binary) \g :file
:load
COPY (SELECT set_byte(gpu.pbpath_send('1:bool'), 0, 2)) TO STDOUT (FORMAT binary) \g :file
:load
TABLE paths;
DROP TABLE paths;

-- A bad path is named, with what was expected.
\set SHOW_CONTEXT never
CREATE FUNCTION parse(path text) RETURNS gpu.pbpath RETURN path::gpu.pbpath;
SELECT parse('');
SELECT parse('2.1');
SELECT parse('2.1:');
SELECT parse('2.1:str');
SELECT parse('2.1:int322');
SELECT parse('2..1:string');
SELECT parse('2,1:string');
SELECT parse('2:string.1');
SELECT parse('0:string');
SELECT parse('536870912:string');
SELECT parse('99999999999999999999999:string');
SELECT parse('3[]:string');
SELECT parse('3[1:string');
SELECT parse('3[2147483648]:string');
SELECT parse('5["env"]:string');
SELECT parse('5[1="env]:string');
SELECT parse('5[1="\ud83d"].2:string');
SELECT parse('5[1="env"]:string');
SELECT parse('5[1=env].2:string');
SELECT parse('5[1:uint32=-1].2:string');
SELECT parse('5[1:double=1].2:string');

-- A path goes through at most 100 messages.
SELECT length(parse(repeat('1.', 100) || '1:bool')::text), length(parse(repeat('1.', 99) || '1:message')::text);
SELECT parse(repeat('1.', 101) || '1:bool');
SELECT parse(repeat('1.', 100) || '1:message');

-- Paths by name. The same path has the same bytes however it is typed.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_rules.sql
\set ECHO all
SELECT FROM gpu.pb_register(pb.wire3() || pb.wire2() || pb.kinds());
SELECT typed, split_part(parse(typed)::text, '@', 1) AS name,
	   parse(typed) OPERATOR(gpu.=) parse(split_part(parse(typed)::text, '@', 1)) AS same
  FROM unnest(ARRAY[' .wire3 . S : r ', 'S:a', 'wire3.M:mp[ "-1" ]', 'k3.M:labels["é"]', 'k3.M:labels[key="a"].value',
					'k3.M:kids[kind="LOW"].kids[kind=3].flags[false]', 'k2.M:(ext).(k2.more)[-1]', 'k3.M']) typed;

SELECT parse('wire3.M:');
SELECT parse('wire3.M:1');
SELECT parse('wire3.M:i:int32');
SELECT parse('wire3.M:i.a');
SELECT parse('wire3.M:o.oi');
SELECT parse('wire3.M:m[0]');
SELECT parse('k3.M:kids.n');
SELECT parse('k3.M:labels[env]');
SELECT parse('k3.M:labels[0]');
SELECT parse('k3.M:labels[value="a"]');
SELECT parse('wire3.M:mp[2147483648]');
SELECT parse('k3.M:kids["a"]');
SELECT parse('k3.M:kids[kind=HIGH]');
SELECT parse('k3.M:kids[us=1]');
SELECT parse('k3.M:kids[one.n=1]');
SELECT parse('wire3.M:' || repeat('self.', 101) || 'i');

-- These printed forms, which have every kind of step and note, must read in every later release.
SELECT parse(typed)
  FROM unnest(ARRAY['wire3.M:m.a', 'wire2.M:i', 'wire2.M:oi', 'wire2.M:o', 'wire2.M:g.x', 'wire2.M:r[*]', 'k2.M:s',
					'k2.M:es[0]', 'k3.M:labels[*].key', 'k3.M:kids[s="a"].n', 'k3.M:at', 'k3.M:wi']) typed;
SELECT gpu.pbpath_send('9[1="a"].2[*]:bool');
SELECT count(*) AS unregistered
  FROM unnest('{wire3.proto,wire2.proto,k3.proto,k2.proto,ed.proto,closed.proto}'::text[]) file, gpu.pb_unregister(file);

-- With no schema, every path reads back from its text and from its bytes.
CREATE TABLE paths (path gpu.pbpath);
COPY (SELECT path FROM pb.rules) TO STDOUT (FORMAT binary) \g :file
:load
SELECT count(*) > 200 AS many, bool_and(parse(' ' || path || E'\n') OPERATOR(gpu.=) path) AS reads_back FROM paths;
SELECT path FROM pb.rules EXCEPT ALL SELECT path FROM paths;

-- Editing the name cannot leave a path that reads the old field.
SELECT parse(replace(path::text, 'm.a', 'm.b')) FROM paths WHERE path::text LIKE 'wire3.M:m.a@%';
SELECT parse('wire3.M:i@');

-- Paths can be sorted and hashed.
SELECT DISTINCT path FROM unnest('{2:bool,1:bool,01:BOOL}'::gpu.pbpath[]) path ORDER BY 1;
SET enable_sort = off;
SELECT count(*) FROM (SELECT DISTINCT unnest('{2:bool,1:bool,01:BOOL}'::gpu.pbpath[])) hashed;
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'pbpath_ops';

DROP TABLE paths;
DROP FUNCTION parse;
SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
