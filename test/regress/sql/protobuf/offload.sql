-- The protobuf getters over a cached table.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_rules.sql
\set ECHO all
SELECT gpu.cache('pb.rules', '{id,msg}');
SELECT cached > 0 AS from_cache, heap FROM pages($$SELECT gpu.pb_has(msg, '1:bool', 'null') FROM pb.rules$$);

-- Each rule's message, alone. A GpuSort shows that the engine ran the getter. It has no numerics of floats.
CREATE VIEW pb.queries AS
SELECT rule, getter, on_error, on_error = 'error' AND expected LIKE 'error%' AS fails, expected,
	   format('SELECT %s FROM pb.rules WHERE id = %s ORDER BY %1$s IS NULL', call, id) AS query
  FROM pb.rules, unnest(ARRAY['error', 'null']) on_error, format('gpu.pb_%s(msg, %L, %L)', getter, path, on_error) call;
SELECT offloaded(query) COLLATE "C", count(*), string_agg(DISTINCT getter, ' ') AS getters
  FROM pb.queries WHERE NOT fails GROUP BY 1 ORDER BY 1;

-- A fault gives the error that the plain function gives.
SET pg_gpu.offload = force;
SELECT count(*) AS faults, count(*) FILTER (WHERE pb.outcome(query) = expected) AS same_error,
	   count(*) FILTER (WHERE (SELECT bool_and(offloaded) FROM gpu.why(query))) AS offloaded
  FROM pb.queries WHERE fails;
RESET pg_gpu.offload;

-- Every path over every message. A damaged message affects no other row.
SELECT offloaded(format('SELECT id, %s FROM pb.rules ORDER BY %1$s IS NULL, id', call)) COLLATE "C", count(*)
  FROM (SELECT DISTINCT format('gpu.pb_%s(msg, %L, ''null'')', getter, path) AS call FROM pb.rules) calls
 GROUP BY 1 ORDER BY 1;

-- The rules about a whole message, which PostgreSQL checks on what the engine scans.
SELECT gpu.pb_register(pb.wire2() || pb.wire3());
CREATE TABLE pb.whole (rule text, msg bytea);
INSERT INTO pb.whole VALUES
	('required fields in two pieces', pb.bytes(3, pb.int(1, 1)) || pb.bytes(3, pb.int(2, 2))),
	('required field missing', pb.bytes(3, pb.int(1, 1))),
	('self 100 deep', pb.nest(14, 100, pb.int(1, 7))),
	('self 101 deep', pb.nest(14, 101, pb.int(1, 7)));
SELECT gpu.cache('pb.whole');
\set required 'SELECT rule, gpu.pb_is_valid(msg, ''wire2.M'') FROM pb.whole WHERE rule LIKE ''required%'''
\set nested 'SELECT rule, gpu.pb_is_valid(msg, ''wire3.M''), gpu.pb_to_jsonb(msg, ''wire3.M'', ''null'') IS NOT NULL AS has_json FROM pb.whole WHERE rule LIKE ''self%'''
SELECT offloaded(query), cached, heap FROM unnest(ARRAY[:'required', :'nested']) query, pages(query);
SET pg_gpu.offload = require;
:required;
:nested;
SELECT gpu.pb_to_jsonb(msg, 'wire3.M') FROM pb.whole WHERE rule = 'self 101 deep';
SELECT gpu.pb_has(msg, ('wire3.M:self' || repeat('.self', 100))::gpu.pbpath) FROM pb.whole;
RESET pg_gpu.offload;
SELECT gpu.pb_unregister('wire2.proto'), gpu.pb_unregister('wire3.proto');

-- Getters in filters, keys, aggregate arguments, sort keys and outputs.
CREATE TABLE pb.events AS
SELECT i AS id,
	   CASE WHEN i % 50 > 0 THEN
			pb.int(1, i * 1000003::bigint) || pb.int(4, i % 3 - 1) || pb.int(5, i % 2) ||
			CASE WHEN i % 7 > 0 THEN pb.bytes(2, pb.string(1, (ARRAY['Oslo', 'Århus', '東京', ''])[1 + i % 4])) ELSE '' END ||
			pb.fixed64(3, float8send(i / 4.0)) || pb.packed(6, i, -i) || pb.bytes(7, pb.int(1, i % 5))
	   END AS msg
  FROM generate_series(1, 1000) i;
SELECT gpu.cache('pb.events');
SELECT offloaded($$SELECT gpu.pb_text(msg, '2.1:string'), count(*), sum(gpu.pb_bigint(msg, '1:int64')),
						  max(gpu.pb_float8(msg, '3:double')), min(gpu.pb_bigint(msg, '6[-1]:int32'))
					 FROM pb.events WHERE gpu.pb_bool(msg, '5:bool') GROUP BY 1$$);
SELECT offloaded($$SELECT gpu.pb_text(msg, '4:enum'), gpu.pb_has(msg, '2:message'), count(*) FROM pb.events GROUP BY 1, 2$$);
SELECT offloaded($$SELECT id FROM pb.events WHERE reverse(gpu.pb_text(msg, '2.1:string')) LIKE '%Å'$$);
SELECT offloaded($$SELECT id, gpu.pb_bytes(msg, '7:message') FROM pb.events
					ORDER BY gpu.pb_text(msg, '2.1:string') COLLATE "C" DESC NULLS LAST, id LIMIT 300$$);
SELECT offloaded($$SELECT gpu.pb_bigint(gpu.pb_bytes(msg, '7:bytes'), '1:int32'), count(*) FROM pb.events GROUP BY 1$$);

-- Only columns and shortcuts. One message, whose field 2 is in two pieces, makes the pass start again.
CREATE TABLE pb.pieces AS
SELECT id, 'kind ' || id % 3 AS kind, CASE id WHEN 900 THEN msg || pb.bytes(2, pb.int(2, 5)) ELSE msg END AS msg
  FROM pb.events;
SELECT gpu.cache('pb.pieces');
SELECT offloaded(format($$SELECT %s, count(*), max(id), sum(gpu.pb_bigint(msg, '2.2:int32')),
								 round(var_pop(gpu.pb_float8(msg, '3:double'))::numeric, 3)
							FROM pb.pieces WHERE id < %s GROUP BY 1$$, key, bound))
  FROM unnest(ARRAY['kind', $$gpu.pb_text(msg, '2.1:string')$$]) key, unnest(ARRAY[800, 950]) bound;

-- A message may be a constant.
SELECT offloaded($$SELECT gpu.pb_has(coalesce(msg, ''), '1:int64'), count(*) FROM pb.events GROUP BY 1$$);

-- A getter is not run on a row that an earlier condition has ruled out.
INSERT INTO pb.events VALUES (0, pb.tag(1, 7));
SELECT offloaded($$SELECT sum(gpu.pb_bigint(msg, '1:int64')) FROM pb.events WHERE id > 0$$);
SELECT offloaded($$SELECT sum(CASE WHEN id > 0 THEN gpu.pb_bigint(msg, '1:int64') END) FROM pb.events$$);

-- Mistakes in the query are errors under offload too.
SET pg_gpu.offload = force;
SELECT count(gpu.pb_bigint(msg, '1:int64')) FROM pb.events;
SELECT count(gpu.pb_bigint(msg, '2.1:string', 'null')) FROM pb.events;
SELECT count(gpu.pb_bigint(msg, '1:int64', 'skip')) FROM pb.events;
RESET pg_gpu.offload;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
