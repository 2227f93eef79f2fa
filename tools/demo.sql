-- What "make demo" runs. The psql variable "rows" is the size of the table.
\set ON_ERROR_STOP on
\set QUIET on
\pset pager off
\pset footer off
\pset null NULL
CREATE EXTENSION pg_gpu;
\ir ../bench/protobuf.sql

\echo Loading :rows events
CREATE TABLE events (host text, url text, amount int, payload bytea);
INSERT INTO events
  WITH places AS MATERIALIZED (
	SELECT array_agg(bytes_field(2, text_field(1, city))) AS place
	  FROM unnest('{Astana,Berlin,Cairo,Kraków,Lagos,Lima,Montréal,Oslo,Pune,São Paulo,Sydney,東京}'::text[]) city)
SELECT host, 'https://' || host || '/item/' || to_hex(a),
	   CASE WHEN b % 20 > 0 THEN b % 997 END,
	   int_field(1, i % 1000000) || place[1 + a % 1009 % 12] || int_field(3, b % 101)
  FROM places, generate_series(1, :'rows'::int) i,
	   LATERAL (SELECT hashint4(i) & 2147483647, hashint4(-i) & 2147483647) hashes(a, b),
	   LATERAL (SELECT 'www' || a % 50 || '.example.' || ('{org,com,net}'::text[])[1 + a % 3]) h(host);
CREATE TABLE sites AS
SELECT host, 'Team ' || row_number() OVER (ORDER BY host) % 4 AS team FROM events GROUP BY host;
ANALYZE events, sites;

\echo 'SELECT gpu.cache(''events'');'
SELECT FROM gpu.cache('events') \gset
SELECT state, rows, pg_size_pretty(bytes) AS size, kind AS device, name
  FROM gpu.cached_tables, gpu.devices;

CREATE TABLE shown (operation text, off_ms numeric, on_ms numeric, node text, device text, agree bool);

-- A query's rows, and the best of three times, under one value of pg_gpu.offload.
CREATE FUNCTION timed(offload text, query text, OUT answer text[], OUT ms numeric)
LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
DECLARE
	start timestamptz;
BEGIN
	PERFORM set_config('pg_gpu.offload', offload, true);
	FOR run IN 1..3 LOOP
		start := clock_timestamp();
		EXECUTE format('SELECT ARRAY(SELECT q::text FROM (%s) q)', query) INTO answer;
		ms := least(ms, 1000 * extract(epoch FROM clock_timestamp() - start));
	END LOOP;
END $$;

CREATE PROCEDURE compare(operation text, query text)
LANGUAGE plpgsql AS $$
DECLARE
	without record := timed('off', query);
	offloaded record := timed('auto', query);
	node jsonb;
BEGIN
	EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO node;
	node := jsonb_path_query_first(node, 'strict $.** ? (exists(@.Device) && !exists(@.Fallback))');
	INSERT INTO shown VALUES (operation, without.ms, offloaded.ms, node->>'Custom Plan Provider',
							  node->>'Device', without.answer = offloaded.answer);
END $$;

\set query 'SELECT team, count(*), sum(amount) FROM events JOIN sites USING (host) GROUP BY 1 ORDER BY 1'
\echo :query;
:query;
CALL compare('join', :'query');

\set query 'SELECT gpu.pb_text(payload, ''2.1:string'') AS city, count(*), sum(amount)\n  FROM events WHERE reverse(host) LIKE ''gro.%''\n GROUP BY 1 ORDER BY 3 DESC LIMIT 10'
\echo :query;
:query;
CALL compare('decode protobuf', :'query');

\set query 'SELECT count(*) FROM events WHERE reverse(url) LIKE ''ab%'''
\echo :query;
:query;
CALL compare('reverse strings', :'query');

\set query 'SELECT url FROM events ORDER BY url COLLATE "C" LIMIT 100'
\echo :query';  -- the first 3'
SELECT * FROM (:query) q LIMIT 3;
CALL compare('sort strings', :'query');

\set query 'SELECT host, count(*), sum(amount), max(amount) FROM events GROUP BY 1 ORDER BY 1'
\echo :query';  -- the first 3'
SELECT * FROM (:query) q LIMIT 3;
CALL compare('group: GROUP BY', :'query');

\set query 'SELECT * FROM unnest((SELECT gpu.group_agg(host, amount) FROM events)) ORDER BY key'
\echo :query';  -- the first 3'
SELECT * FROM (:query) q LIMIT 3;
CALL compare('group: gpu.group_agg', :'query');

SELECT operation, round(off_ms, 1) AS "offload off, ms", round(on_ms, 1) AS "default, ms",
	   round(off_ms / on_ms, 1) AS "speed-up", coalesce(node, 'not offloaded') AS node, device,
	   CASE WHEN agree THEN 'agree' ELSE 'DIFFER' END AS answers
  FROM shown;

DO $$
BEGIN
	IF EXISTS (SELECT FROM shown WHERE agree IS NOT TRUE) THEN
		RAISE 'an offloaded query gave another answer than PostgreSQL';
	END IF;
END $$;
