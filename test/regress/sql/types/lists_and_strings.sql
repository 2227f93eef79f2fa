-- Lists, parts of strings, and expressions that are too deep.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/each.sql
\set ECHO all
CREATE TABLE t (id int, s text, y bytea, a int, b int, l int8, d float8, n numeric, u uuid);
INSERT INTO t
SELECT row_number() OVER (), s, convert_to(s, 'UTF8'), a, b, a * 4000000000, a / 2.0, a / 4.0, md5(s)::uuid
  FROM unnest(ARRAY['', 'a', 'a€😀z é ', NULL]) s,
	   unnest('{-2147483648,-2,0,1,2,4,9,2147483647,NULL}'::int[]) a,
	   unnest('{0,1,3,2147483647,NULL}'::int[]) b;
INSERT INTO t (id, d, n) VALUES (200, 'NaN', 'NaN'), (201, '-0', 0.000);
SELECT FROM gpu.cache('t');

SELECT pg_temp.computed('substr(s, a)', 'substr(s, a, b)', 'substring(s FROM 2 FOR 3)',
	'substring(s FOR 2)', 'substring(s FROM 0)', 'substr(s, -1, 4)', 'substr(s, 3, 0)', 'substr(y, a, b)',
	'substring(y FROM a)', 'substr(reverse(s), a, b)', 'reverse(substr(s, 2, 3))', 'length(s)',
	'character_length(s)', 'octet_length(s)', 'length(y)', 'octet_length(y)', 'rtrim(s)',
	$$starts_with(s, 'a€')$$, $$s ^@ ''$$, $$'abc' ^@ s$$, 's::varchar(3)', 'a::text', 'l::varchar',
	'length(a::text)', $$a::text LIKE '-%'$$, 'greatest(a, b)', 'least(a, b, l, 3)', 'greatest(d, 0, a)',
	$$least(s, 'a', reverse(s))$$, 'a BETWEEN b AND 4', 'a NOT BETWEEN SYMMETRIC b AND 2');

SELECT pg_temp.computed(VARIADIC array_agg(format('%s %s (%L::%s[])', c, op, list, type)))
  FROM (VALUES ('a', 'int'), ('a', 'int8'), ('l', 'int2'), ('d', 'float4'), ('n', 'numeric'),
			   ('b::text', 'text')) columns(c, type),
	   unnest('{= ANY,<> ALL,= ALL,<> ANY,< ANY}'::text[]) op,
	   unnest(ARRAY['{}', '{1}', '{NULL,0}', '{9,1,0,1,-2}', '{{9,1,NULL},{0,3,4}}',
					'{NULL,NULL,NULL,NULL}']) list;
SELECT pg_temp.computed($$d IN ('NaN', 0, 1, 7, 8)$$, $$n IN ('NaN', 0.50, 1, 7, 8)$$,
	$$s NOT IN ('', 'b', 'c', 'a€😀z é ', 'a ')$$, 'a = ANY ((SELECT NULL::int[])::int[])',
	$$u = ANY (ARRAY(SELECT md5(chr(c))::uuid FROM generate_series(90, 100) c))$$);

SET pg_gpu.offload = require;
SET plan_cache_mode = force_generic_plan;
PREPARE listed(int[], text[]) AS
	SELECT count(*) FILTER (WHERE a = ANY ($1)), count(*) FILTER (WHERE a <> ALL ($1)),
		   count(*) FILTER (WHERE id::text = ANY ($2)) FROM t;
SELECT format('EXECUTE listed(%1$L, %1$L)', ARRAY(SELECT generate_series(100000, 2, -1))) AS listed \gset
SELECT offloaded(:'listed');
EXECUTE listed('{}', '{}');
EXECUTE listed(NULL, NULL);
EXECUTE listed('{1,2,NULL,4,5}', '{1,NULL}');
DEALLOCATE listed;
SELECT max(substr(s, 1, a)) FROM t;
SELECT max(substr(s, 1, -1)) FROM t;
RESET ALL;

-- The planner knows how many operands the engine can keep waiting.
CREATE FUNCTION pg_temp.nested(depth int) RETURNS text LANGUAGE sql
RETURN format('SELECT sum(%sid%s) FROM t', repeat('id + (', depth), repeat(')', depth));
SELECT offloaded(pg_temp.nested(12)), offloaded(pg_temp.nested(13));
SET pg_gpu.offload = force;
SELECT * FROM gpu.why(pg_temp.nested(13));
SELECT * FROM gpu.why(format('SELECT sum(%sid%s) FROM t', repeat('nullif(', 20), repeat(', 1)', 20)));
SELECT offloaded('SELECT substr(l::text, 2) FROM t GROUP BY 1');
RESET pg_gpu.offload;
DROP TABLE t;
