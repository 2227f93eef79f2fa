-- unnest of array getters: plans, refusals, errors and privileges.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_orders.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

SET pg_gpu.offload = force;
SELECT pb.spelled($$EXPLAIN (COSTS OFF)
	SELECT label, count(*) FROM pb.orders, unnest($items) WITH ORDINALITY i(item, n)
	  LEFT JOIN unnest(gpu.pb_text_array(item, '3[*]:string')) label ON true
	 WHERE id > 10 AND n < 4 GROUP BY 1 ORDER BY 2$$) \gexec
SELECT pb.spelled($$EXPLAIN (COSTS OFF, VERBOSE)
	SELECT city, tag, count(*) FROM (SELECT id, $city AS city, unnest($tags) AS tag FROM pb.orders o) s
	 WHERE id > 10 AND tag <> '' GROUP BY 1, 2$$) \gexec
SELECT pb.spelled('EXPLAIN (COSTS OFF) SELECT unnest($codes), count(*) FROM pb.orders GROUP BY 1') \gexec
RESET pg_gpu.offload;

-- Where the unnest is refused, the engine still scans.
SELECT * FROM pb.why('SELECT tag, count(*) FROM (SELECT unnest($tags) AS tag FROM pb.orders WHERE id > 0) s GROUP BY 1 ORDER BY 2');
SELECT pb.check(query), (SELECT reason FROM pb.why(query) WHERE operation <> 'scan' LIMIT 1)
  FROM unnest(ARRAY[
	'SELECT code, count(*) FROM pb.orders LEFT JOIN unnest($codes) code ON code > 0 GROUP BY 1',
	'SELECT one, count(*) FROM pb.orders LEFT JOIN LATERAL (SELECT 1 AS one FROM unnest($codes)) s ON true GROUP BY 1',
	'SELECT x, count(*) FROM pb.orders, unnest($codes || 1::bigint) x GROUP BY 1',
	'SELECT count(*) FROM pb.orders, unnest($codes) code, generate_series(1, code)',
	'SELECT count(quote_ident(tag)) FROM pb.orders, unnest($tags) tag',
	'SELECT count(*) FROM pb.orders, unnest($tags) tag WHERE initcap(tag) ~ $$e$$',
	'SELECT count(*) FROM pb.orders, unnest($tags) tag WHERE encode(msg, $$hex$$) ~ $$01$$',
	'SELECT bit_xor(code) FROM pb.orders, unnest($codes) code',
	'SELECT bit_xor(code) OVER () FROM pb.orders, unnest($codes) code',
	'SELECT s FROM (SELECT id, unnest($codes) FROM pb.orders) s',
	'SELECT count(*) FROM (SELECT unnest($codes) FROM pb.orders WHERE id > (SELECT 5)) s',
	'SELECT count(*) FROM (SELECT unnest($codes), random() FROM pb.orders) s',
	'SELECT count(*) FROM (SELECT unnest($codes) FROM pb.orders LIMIT 5) s',
	'SELECT count(*) FROM pb.orders, unnest($flags) a, unnest($flags) b, unnest($flags) c, unnest($flags) d, unnest($flags) e',
	'SELECT count(*) FROM pb.orders, unnest($tags, $tags, $tags, $tags, $tags, $tags, $tags, $tags, $tags)',
	'SELECT count(*) FROM pb.orders, unnest($codes) code, (VALUES (1), (5)) v(n) WHERE n = code']) query;

-- A damaged message gives PostgreSQL's error, unless it is ruled out or on_error allows it.
INSERT INTO pb.orders VALUES (0, 'Shop 0', pb.tag(1, 7)), (-1, 'Shop 0', pb.bytes(2, '\xff')), (-2, 'Shop 0', pb.bytes(4, pb.tag(1, 7)));
SET pg_gpu.offload = require;
SELECT pb.outcome(pb.spelled(query)) FROM unnest(ARRAY[
	'SELECT count(*) FROM pb.orders, unnest($tags)',
	'SELECT count(*) FROM pb.orders, unnest($tags) WHERE id <> 0',
	$$SELECT count(*) FROM pb.orders, unnest(gpu.pb_text_array(msg, '3[*]:string', 'null'))$$,
	$$SELECT count(*) FROM pb.orders, unnest(gpu.pb_bytes_array(msg, '4[*]:bytes')) item WHERE id <> 0 AND gpu.pb_has(item, '2:int32')$$,
	'SELECT sum(1 / code) FROM pb.orders, unnest($codes) code WHERE id > 0',
	'SELECT sum(1 / code) FROM pb.orders, unnest($codes) code WHERE id > 0 AND code <> 0',
	'SELECT bit_xor(code) FROM pb.orders, unnest($codes) code WHERE id > 0']) query;

-- A select list is evaluated on a row that has no element, and a lateral query's is not.
SELECT pb.outcome(pb.spelled(query)) FROM unnest(ARRAY[
	'SELECT count(city) FROM (SELECT $city AS city, unnest($tags) FROM pb.orders WHERE id <> 0) s',
	'SELECT count(*) FROM (SELECT $city, unnest($tags) FROM pb.orders WHERE id <> 0 GROUP BY 1, 2) s',
	'SELECT count($city) FROM pb.orders, unnest($tags) WHERE id <> 0']) query;
RESET pg_gpu.offload;
DELETE FROM pb.orders WHERE id <= 0;

-- A prepared plan follows its parameters, and runs its fallback where the cache may not be read.
SET pg_gpu.offload = force;
SET plan_cache_mode = force_generic_plan;
PREPARE above (gpu.pbpath, int) AS
	SELECT count(*) FROM (SELECT unnest(gpu.pb_bigint_array(msg, $1)) AS x FROM pb.orders) s WHERE x > $2;
EXECUTE above('5[*]:int64', 1);
EXECUTE above('4[*].2:int32', 1);
EXECUTE above(NULL, 1);
BEGIN ISOLATION LEVEL SERIALIZABLE;
EXECUTE above('5[*]:int64', 1);
COMMIT;
RESET plan_cache_mode;
RESET pg_gpu.offload;

-- Privileges and row security.
CREATE ROLE regress_pb_reader;
GRANT USAGE ON SCHEMA pb TO regress_pb_reader;
GRANT SELECT (id) ON pb.orders TO regress_pb_reader;
SELECT pb.spelled('CREATE VIEW pb.some_codes WITH (security_barrier) AS SELECT id, unnest($codes) AS code FROM pb.orders WHERE id % 7 <> 3') \gexec
SELECT pb.spelled('CREATE VIEW pb.some_orders WITH (security_barrier) AS SELECT id, $tags AS tags FROM pb.orders WHERE id > 100') \gexec
GRANT SELECT ON pb.some_codes, pb.some_orders TO regress_pb_reader;
SET ROLE regress_pb_reader;
SET pg_gpu.offload = require;
SELECT pb.spelled('SELECT count(*) FROM pb.orders, unnest($codes)') \gexec
SELECT pb.spelled('SELECT count(*) FROM (SELECT unnest($codes) FROM pb.orders) s') \gexec
SELECT pb.check('SELECT code, count(*) FROM pb.some_codes WHERE 10 / (id % 7 - 3) > 0 GROUP BY 1');
SELECT pb.check('SELECT tag, count(*) FROM pb.some_orders, unnest(tags) tag WHERE 1000 / (id - 99) > 9 GROUP BY 1');
RESET ROLE;

GRANT SELECT ON pb.orders TO regress_pb_reader;
ALTER TABLE pb.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON pb.orders USING (shop = 'Shop 1');
INSERT INTO pb.orders VALUES (0, 'Shop 0', pb.tag(1, 7));
SET ROLE regress_pb_reader;
SELECT pb.check('SELECT shop, tag, count(*) FROM pb.orders, unnest($tags) tag WHERE $city = $$Oslo$$ GROUP BY 1, 2');
SELECT pb.check('SELECT shop, tag, count(*) FROM (SELECT shop, unnest($tags) AS tag FROM pb.orders) s GROUP BY 1, 2');
RESET ROLE;

BEGIN;
REVOKE EXECUTE ON FUNCTION gpu.pb_text_array FROM PUBLIC;
SET ROLE regress_pb_reader;
SELECT pb.spelled('SELECT count(*) FROM (SELECT unnest($tags) FROM pb.orders) s') \gexec
ROLLBACK;
RESET pg_gpu.offload;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
DROP ROLE regress_pb_reader;
