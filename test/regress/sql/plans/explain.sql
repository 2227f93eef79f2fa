-- What EXPLAIN shows.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t (id int, k int, v text, price money, extra int);
INSERT INTO t SELECT n, n % 10, 'v' || n % 4, 1.5, n FROM generate_series(1, 50000) n;
ALTER TABLE t ADD PRIMARY KEY (id);
ANALYZE t;
SELECT FROM gpu.cache('t', '{id,k,v}');
SET pg_gpu.offload = force;

EXPLAIN (COSTS OFF)
SELECT v, sum(k) FROM t WHERE id > 5 AND v LIKE 'v%' GROUP BY v HAVING count(*) > 1 AND stddev(k) > 2
 ORDER BY 2 DESC NULLS LAST, v COLLATE "C" LIMIT 2;
EXPLAIN (COSTS OFF, VERBOSE) SELECT initcap(reverse(v)) FROM t x ORDER BY k NULLS FIRST LIMIT 2;
EXPLAIN (COSTS OFF) SELECT id FROM t WHERE k = 1 AND id # 1 = 2;
SELECT explained('FORMAT JSON', 'SELECT k FROM t WHERE id % 2 = 0 GROUP BY k ORDER BY k');

-- What ANALYZE adds, with the figures that vary masked.
CREATE FUNCTION analyzed(options text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	plan text;
BEGIN
	FOR plan IN EXECUTE format('EXPLAIN (ANALYZE, BUFFERS OFF, %s) SELECT count(*) FROM t', options) LOOP
		RETURN QUERY SELECT regexp_replace(trim(line), 'cuda|cpu|\d+\.\d+', '_')
					   FROM string_to_table(plan, E'\n') line WHERE line ~ 'Device|Pages|(Validation|Engine|Kernel|Copy).Time|Fallback';
	END LOOP;
END $$;
SELECT analyzed('TIMING OFF');
SELECT analyzed('FORMAT ' || format) FROM unnest('{text,json,yaml,xml}'::text[]) format;
DROP FUNCTION analyzed;

-- Every clause in every format, with and without a fallback.
CREATE FUNCTION document(options text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	plan text;
BEGIN
	EXECUTE format('EXPLAIN (%s) %s', options, query) INTO plan;
	RETURN plan;
END $$;
-- The parts of a node's time are measured, and lie within it.
SELECT validation > 0 AS validated, engine > 0 AS waited, validation + engine <= total + 0.002 AS within
  FROM jsonb_to_record(document('ANALYZE, FORMAT JSON', 'SELECT count(*) FROM t')::jsonb #> '{0,Plan}')
	   AS node ("Validation Time" float8, "Engine Time" float8, "Actual Total Time" float8),
	   LATERAL (VALUES ("Validation Time", "Engine Time", "Actual Total Time")) ms (validation, engine, total);

\set clauses 'SELECT v, sum(k) FROM t WHERE id > 5 GROUP BY v HAVING count(*) > 1 ORDER BY 2'
SELECT plan::json IS NOT NULL, plan::jsonb #> '{0,Plan}' ?& '{Row Filter,Group Key,Group Filter,Sort Key,Device}'
  FROM document('ANALYZE, VERBOSE, BUFFERS, SETTINGS, WAL, FORMAT JSON', :'clauses') plan;
SELECT format, (SELECT count(*) FROM regexp_matches(plan, '(?n)^ *<?(Row.Filter|Group.Key|Group.Filter|Sort.Key|Device)', 'g'))
  FROM unnest('{yaml,xml}'::text[]) format, document('ANALYZE, VERBOSE, FORMAT ' || format, :'clauses') plan;
PREPARE counted AS SELECT count(*) FROM t;
EXECUTE counted;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT plan #>> '{Fallback}', plan #>> '{Plans,0,Node Type}'
  FROM jsonb_path_query(document('ANALYZE, FORMAT JSON', 'EXECUTE counted')::jsonb, '$[0].Plan') plan;
SELECT format, plan ~ 'Fallback.*serializable.*Aggregate'
  FROM unnest('{yaml,xml}'::text[]) format, document('ANALYZE, FORMAT ' || format, 'EXECUTE counted') plan;
COMMIT;
DEALLOCATE counted;
DROP FUNCTION document;

-- An offloaded plan is not compiled.
SET jit_above_cost = 0;
CREATE FUNCTION is_compiled(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	RETURN plan->0 ? 'JIT';
END $$;
SELECT is_compiled('SELECT avg(k) + 1 FROM t');
DROP FUNCTION is_compiled;
RESET jit_above_cost;

DROP TABLE t;
