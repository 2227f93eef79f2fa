-- Protobuf getters, reverse, grouping and sorting together, on a table that changes.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\set ECHO all
CREATE TABLE events AS
SELECT n AS id, 'h' || n % 6 || (ARRAY['.org', '.com'])[n % 2 + 1] AS host,
	   'https://example.org/' || md5(n::text) AS url, n::int8 AS amount,
	   pb.int(1, n) || pb.bytes(2, pb.string(1, 'città ' || n % 15)) || pb.fixed64(3, float8send(n / 4.0)) AS payload
  FROM generate_series(1, 3000) n;
SELECT FROM gpu.cache('events');

\set cities 'SELECT gpu.pb_text(payload, ''2.1:string'') AS city, count(*), sum(amount) FROM events WHERE reverse(host) LIKE ''gro.%'' GROUP BY 1 ORDER BY 3 DESC LIMIT 10'
\set urls 'SELECT url FROM events ORDER BY url COLLATE "C" LIMIT 100'
\set hosts 'SELECT * FROM unnest((SELECT gpu.group_agg(host, amount) FROM events))'
SET pg_gpu.offload = force;
EXPLAIN (COSTS OFF) :cities;
:cities;
RESET pg_gpu.offload;
SELECT offloaded(:'cities'), offloaded(:'urls'), offloaded(:'hosts'), heap FROM pages(:'cities');
SELECT offloaded($$SELECT gpu.pb_bigint(payload, '1:int32'), gpu.pb_float8(payload, '3:double'),
	gpu.pb_bool(payload, '1:bool'), gpu.pb_bytes(payload, '2:bytes'), gpu.pb_has(payload, '4:int32'),
	reverse(gpu.pb_text(payload, '1:enum')), gpu.pb_numeric(payload, '1:int32') FROM events$$);

-- A write shows in the next query, and the other pages still come from the cache.
UPDATE events SET amount = 1000000 WHERE id = 2;
SELECT offloaded(:'cities'), offloaded(:'urls'), offloaded(:'hosts'), cached > 40, heap <= 3 FROM pages(:'cities');

-- A damaged message is PostgreSQL's error, unless it is filtered out or on_error says otherwise.
INSERT INTO events (id, host, payload) VALUES (0, 'bad.com', pb.tag(2, 2));
SELECT offloaded(:'cities');
SELECT offloaded($$SELECT count(gpu.pb_text(payload, '2.1:string', on_error => 'null')) FROM events$$);
SET pg_gpu.offload = force;
SELECT count(gpu.pb_text(payload, '2.1:string')) FROM events;
SELECT count(gpu.pb_text(payload, '2.1:string', 'ignore')) FROM events;
SET plan_cache_mode = force_generic_plan;
PREPARE present(gpu.pbpath, text) AS SELECT count(*) FROM events WHERE gpu.pb_has(payload, $1, $2);
SET pg_gpu.offload = require;
EXECUTE present('2.1:string', 'null');
EXECUTE present(NULL, 'null');
DEALLOCATE present;
RESET ALL;
DROP TABLE events;
SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
