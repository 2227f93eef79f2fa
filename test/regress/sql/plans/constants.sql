-- A constant that can fail raises its error only where the ordinary plan would.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set VERBOSITY terse
CREATE TABLE t AS
SELECT n AS id, n % 10 AS x, CASE WHEN n < 900 THEN 'a' ELSE 'b' END AS k, NULL::text AS s, ',' AS m,
	   timestamptz '2020-01-01' + n * interval '1 day' AS ts
  FROM generate_series(1, 1000) n;
CREATE TABLE z AS SELECT 0 AS zero;
SELECT FROM gpu.cache('t');
CREATE FUNCTION fails() RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE
	AS 'BEGIN RAISE ''it fails''; END';
CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql STABLE
	AS 'BEGIN RAISE NOTICE ''called with %'', n; RETURN n; END';
CREATE FUNCTION same(n int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN RETURN n; END';

-- Only rows beyond the limit reach it: a user's function, a built-in one and a subquery.
\set late 'SELECT id FROM t WHERE x = 7 AND CASE WHEN k = ''a'' THEN true ELSE id = %s END %s'
SELECT offloaded(format(:'late', constant, 'LIMIT 5'))
  FROM unnest(ARRAY['fails()', 'current_setting(''TimeZone'')::int', '(SELECT 1 / zero FROM z)']) constant;
SET pg_gpu.offload = force;
SELECT rows_under('force', format(:'late', 'fails()', 'LIMIT 95'));
SELECT rows_under('force', format(:'late', '(SELECT 1 / zero FROM z)', 'LIMIT 95'));
SELECT rows_under('force', format(:'late', '(SELECT 1 / zero FROM z)', 'ORDER BY x + id LIMIT 5'));
SELECT offloaded('SELECT CASE WHEN k = ''a'' THEN id ELSE (SELECT 1 / zero FROM z) END FROM t LIMIT 5');

-- Those that succeed are offloaded, a subquery if the ordinary plan is sure to run it too.
SELECT offloaded(format(:'late', 'same(907)', 'LIMIT 95'));
SELECT offloaded(format(:'late', '(SELECT 907 + zero FROM z)', 'ORDER BY x + id LIMIT 5'));
SELECT offloaded('SELECT id FROM t WHERE x = 7 AND id + 0 > (SELECT zero FROM z) LIMIT 5');
SELECT offloaded('SELECT x, sum(CASE WHEN k = ''b'' THEN (SELECT zero FROM z) END) FROM t GROUP BY x');

-- One that no row reaches does no harm, and a user's function is then not called.
SELECT offloaded($$SELECT count(CASE WHEN id < 0 THEN current_setting('TimeZone')::int END) FROM t$$);
SELECT count(CASE WHEN id < 0 THEN noisy(1) WHEN id = 5 THEN noisy(2) END) FROM t;

-- An argument that is wrong for every row is no reason to run a subquery.
SELECT count(CASE WHEN id < 0 THEN (SELECT 1 / zero FROM z) ELSE length(split_part(s, m, 0)) END) FROM t;
SELECT count(CASE WHEN id < 0 THEN (SELECT 1 / zero FROM z) ELSE (gpu.sort_key(s, -1) IS NULL)::int END) FROM t;

-- Many arms take one pass, or two if they call a user's function. Each pass reads the changed page.
UPDATE t SET x = x WHERE id = 1000;
CREATE FUNCTION passes(arm text, arms int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	query text := (SELECT 'SELECT count(*) FROM t WHERE ' || string_agg(format(arm, n, n), ' OR ')
					 FROM generate_series(1, arms) n);
	fetched bigint := pg_stat_get_xact_tuples_returned('t'::regclass);
	one bigint;
BEGIN
	PERFORM count(*) FROM t;
	one := pg_stat_get_xact_tuples_returned('t'::regclass) - fetched;
	EXECUTE query;
	one := (pg_stat_get_xact_tuples_returned('t'::regclass) - fetched) / one - 1;
	RETURN one || ', ' || offloaded(query);
END $$;
SELECT passes($$(x = %s AND ts > now() - interval '%s days')$$, 30);
SELECT passes('(x = %s AND id > same(%s))', 9);
SELECT passes('(x = %s AND id > (SELECT %s + zero FROM z))', 9);

-- The same where the ordinary plan is parallel, which bars subtransactions.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT passes($$(x = %s AND ts > now() - interval '%s days')$$, 30);
SELECT offloaded('SELECT count(CASE WHEN id < 0 THEN fails() WHEN id = 5 THEN same(2) END) FROM t');
\set VERBOSITY sqlstate
SELECT count(CASE WHEN id = 5 THEN current_setting('TimeZone')::int END) FROM t;
RESET ALL;

-- An index spares the ordinary plan some rows, and with them a subquery that fails.
CREATE TABLE indexed AS SELECT n AS id, n % 7 AS g, n < 9000 AS early FROM generate_series(1, 10000) n;
CREATE INDEX ON indexed (id);
ANALYZE indexed;
SELECT FROM gpu.cache('indexed');
SET pg_gpu.offload = force;
SELECT DISTINCT id FROM indexed WHERE early OR g = (SELECT 1 / zero FROM z) LIMIT 1;
SELECT id, count(*) FROM indexed WHERE early OR g = (SELECT 1 / zero FROM z) GROUP BY id LIMIT 1;
SELECT offloaded('SELECT count(*) FROM indexed WHERE g = (SELECT 1 / zero FROM z) AND id < -1');
SELECT offloaded('SELECT count(*) FROM indexed WHERE g = (SELECT 1 / zero FROM z) AND id = (SELECT zero FROM z)');
SELECT count(*) FROM indexed WHERE g = (SELECT 1 / zero FROM z) AND id < 3;
DROP TABLE indexed;
RESET ALL;

-- An entry of a dictionary may fail on a row that is filtered out, with others evaluated after it.
CREATE TABLE hex AS
SELECT CASE n WHEN 1 THEN 'zz' ELSE to_hex(16 + n % 20) END AS s, n > 1 AS ok FROM generate_series(1, 200) n;
SELECT FROM gpu.cache('hex');
SELECT offloaded($$SELECT count(DISTINCT md5(decode(s, 'hex'))) FROM hex WHERE ok$$);

DROP FUNCTION fails, noisy, same, passes;
DROP TABLE t, z, hex;
