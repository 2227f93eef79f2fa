-- The type gpu.pbpath.

-- The printed form is canonical, and reads back.
SELECT typed, typed::gpu.pbpath AS printed,
	   gpu.pbpath_send(typed::gpu.pbpath::text::gpu.pbpath) = gpu.pbpath_send(typed::gpu.pbpath) AS reads_back
  FROM unnest(ARRAY['2.1:string', ' 2 . 1 : STRING ', '3[0].1:Enum', '3 [ -1 ] :sint64', '007[-0]:bool',
					'536870911[-2147483647]:message']) typed;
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

-- A path goes through at most 100 messages.
SELECT length(parse(repeat('1.', 100) || '1:bool')::text), length(parse(repeat('1.', 99) || '1:message')::text);
SELECT parse(repeat('1.', 101) || '1:bool');
SELECT parse(repeat('1.', 100) || '1:message');
DROP FUNCTION parse;
