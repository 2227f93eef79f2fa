-- A key of a map, read with ->> from a view, is a getter.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

SELECT FROM gpu.pb_register(pb.file('maps.proto', 'maps', 'proto3',
	pb.message('Inner', pb.map('.maps.Inner', 'string', 'string', 'labels', 1)),
	pb.message('M', pb.map('.maps.M', 'string', 'string', 'labels', 1), pb.map('.maps.M', 'string', 'int64', 'counts', 2),
			   pb.map('.maps.M', 'string', 'bool', 'flags', 3), pb.map('.maps.M', 'string', 'double', 'shares', 4),
			   pb.fields('.maps.Inner inner = 5'))));

-- Keys come twice, or not at all, and so do values.
CREATE TABLE pb.t AS
SELECT n AS id,
	   pb.bytes(1, pb.string(1, 'env') || pb.string(2, 'e' || n % 3)) || pb.bytes(1, pb.string(2, 'no key')) ||
	   pb.bytes(1, pb.string(1, (ARRAY['env', 'é', 'other'])[1 + n % 3])) ||
	   pb.bytes(2, pb.string(1, 'n') || pb.int(2, n % 5 - 2)) || pb.bytes(3, pb.string(1, 'f' || n % 2) || pb.int(2, n % 3)) ||
	   CASE WHEN n % 4 = 0 THEN pb.bytes(5, pb.bytes(1, pb.string(1, 'env') || pb.string(2, 'in'))) ELSE '' END AS msg
  FROM generate_series(1, 200) n;

-- Another entry's key or value is not text, or the entry has an unknown field.
INSERT INTO pb.t
SELECT id, pb.bytes(1, pb.string(1, 'env') || pb.string(2, 'fine')) || pb.bytes(1, entry)
  FROM (VALUES (301, pb.bytes(1, '\xff')), (302, pb.string(1, 'k') || pb.bytes(2, '\x00')), (303, '\x0a09'),
			   (304, pb.string(1, 'env') || pb.string(2, 'skipped') || pb.int(3, 1))) v (id, entry);
SELECT FROM gpu.cache('pb.t');
SELECT FROM gpu.pb_create_view('pb.strict', 'pb.t', 'msg', 'maps.M');
SELECT FROM gpu.pb_create_view('pb.lenient', 'pb.t', 'msg', 'maps.M', on_error => 'null');
SELECT key, offloaded(format('SELECT id, %s FROM pb.strict WHERE id < 300 GROUP BY 1, 2', key)),
	   offloaded(format('SELECT id, %s FROM pb.lenient GROUP BY 1, 2', key))
  FROM unnest(ARRAY[$$labels->>'env'$$, $$labels->>''$$, $$labels->>'é'$$, $$labels->>'absent'$$, $$(counts->>'n')::int$$,
					$$(counts->>'n')::numeric$$, $$flags->>'f1'$$, $$inner_labels->>'env'$$, $$shares->>'a'$$]) key;
SET pg_gpu.offload = require;
SELECT count(labels->>'env') FROM pb.strict WHERE id = 302;
RESET pg_gpu.offload;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
SELECT FROM gpu.pb_unregister('maps.proto');
