-- gpu.why tells every cause once, and claims no work that stays in PostgreSQL.
\pset format unaligned
\pset tuples_only on

CREATE TABLE t AS
SELECT n AS id, n % 10 AS k, 'v' || n % 4 AS v, md5(n::text) AS hash, n AS extra, n AS "Other's"
  FROM generate_series(1, 50000) n;
ALTER TABLE t ADD PRIMARY KEY (id);
CREATE TABLE big AS SELECT n AS id, n % 10 AS k, 'v' || n % 4 AS v FROM generate_series(1, 50000) n;
ALTER TABLE big ADD PRIMARY KEY (id);
CREATE TABLE few AS SELECT generate_series(0, 2) AS k;
ANALYZE t, big, few;
SELECT FROM gpu.cache('t', '{id,k,v,hash}');
CREATE FUNCTION slow(int) RETURNS int STABLE COST 1000 LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE FUNCTION why(query text) RETURNS SETOF text
BEGIN ATOMIC
	SELECT concat_ws(' | ', relation, operation, offloaded, regexp_replace(reason, '\d+\.\d+', '_', 'g'), hint)
	  FROM gpu.why(query);
END;

-- Causes that hide behind one another.
SET pg_gpu.offload = force;
SELECT why($$SELECT bit_xor(k), sum(slow(id)) FROM t
			  WHERE quote_ident(hash) <> '' AND quote_literal(hash) <> '' ORDER BY 1$$);
SELECT why($$SELECT sum(extra), bit_xor("Other's") FROM t$$);
SELECT why('SELECT initcap(v), bit_xor(k) FROM big GROUP BY 1');
SELECT why('SELECT bit_xor(t.k) FROM t JOIN t u ON t.id = u.k AND slow(t.k + u.k) > 0');
SET pg_gpu.offload = off;
SELECT why('SELECT bit_xor(k) FROM t');

-- Work that stays above, or within, a Gpu node.
SET pg_gpu.offload = force;
SELECT why('SELECT bit_xor(n) FROM (SELECT id, count(*) AS n FROM t GROUP BY id) q');
SELECT why('SELECT * FROM (SELECT id, k FROM t OFFSET 0) q ORDER BY k');
SELECT why('SELECT sum(k) OVER (ROWS 2 PRECEDING) FROM (SELECT k FROM t ORDER BY id) q');
SELECT why('SELECT array_agg(k) FROM (SELECT k FROM t ORDER BY id) q');
SELECT why('SELECT DISTINCT count(*)::text::xml::text FROM t GROUP BY id');
SELECT why('SELECT k, mode() WITHIN GROUP (ORDER BY slow(id)) FROM t GROUP BY k');
SELECT why('SELECT rank(3) WITHIN GROUP (ORDER BY k) FROM t');
SELECT why('SELECT slow(k) FROM t');
SELECT why('SELECT slow(k) FROM (SELECT k FROM t OFFSET 0) q');
SELECT why('SELECT generate_series(1, k) FROM t');
SELECT why('SELECT id FROM t GROUP BY id HAVING slow(sum(k)::int) > 0');
SELECT why('SELECT t.id FROM t JOIN t u ON t.id = u.k AND slow(t.k + u.k) > 0');
SELECT why('WITH RECURSIVE r AS (SELECT id FROM t UNION SELECT id + 1 FROM r WHERE id < 5) SELECT count(*) FROM r');
SELECT why('UPDATE big SET k = 0 FROM (SELECT k FROM t GROUP BY k) q WHERE big.k = q.k');

-- Only an output can be moved past a sort and its limit.
SELECT why('SELECT slow(k) FROM t ORDER BY id LIMIT 5');
SELECT offloaded('SELECT slow(k) FROM (SELECT k FROM t ORDER BY id LIMIT 5) q');
SELECT why('SELECT id FROM t ORDER BY slow(k) LIMIT 5');
SELECT why('SELECT id FROM t WHERE slow(k) > 0 ORDER BY id LIMIT 5');

-- A query with no table has a reason too.
SELECT why('SELECT count(*) FROM generate_series(1, 10)');
SELECT why('SELECT count(*) FROM t WHERE false');

-- A remedy is given only where it would help.
RESET pg_gpu.offload;
SELECT why('SELECT k, count(*) FROM big GROUP BY k');
SELECT why('SELECT v FROM big WHERE id = 7');
SELECT why('SELECT bit_xor(k) FROM t WHERE id = 7');
SELECT why('SELECT count(*) FROM t JOIN few USING (k)');
SELECT substring(hint FROM 'SELECT.*') FROM gpu.why($$SELECT sum(extra + "Other's") FROM t$$) WHERE hint <> '' \gexec
SELECT why($$SELECT sum(extra + "Other's") FROM t$$);

-- The costs are those of EXPLAIN, as it stands and with offload forced.
CREATE FUNCTION total_cost(offload text, query text) RETURNS text LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
DECLARE
	plan jsonb;
BEGIN
	PERFORM set_config('pg_gpu.offload', offload, true);
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	RETURN plan #>> '{0,Plan,Total Cost}';
END $$;
SELECT regexp_match(reason, '\(([\d.]+).* ([\d.]+)\)') = ARRAY[total_cost('auto', query), total_cost('force', query)]
  FROM (VALUES ('SELECT v FROM t WHERE id = 7')) q(query), gpu.why(query) WHERE operation = 'scan';

-- A generic plan's node tests the arguments when it runs.
PREPARE ranged(int, int) AS SELECT k, count(*) FROM t WHERE id >= $1 AND id < $2 GROUP BY k;
SET plan_cache_mode = force_generic_plan;
SELECT why('EXECUTE ranged');
SELECT why('EXECUTE ranged(1, 50000)');
SELECT why('EXECUTE ranged(1, 3)');
RESET plan_cache_mode;
DEALLOCATE ranged;

-- With its argument the offset is a constant, and in a generic plan it is not. PostgreSQL prefers
-- that plan once planning counts as costly.
SET pg_gpu.offload = force;
SET cpu_operator_cost = 1;
PREPARE earlier(int) AS SELECT lag(k, $1) OVER (ORDER BY id) FROM t WHERE id < 3;
SELECT why('EXECUTE earlier(1)');
SELECT DISTINCT rows_under('force', 'EXECUTE earlier(1)') FROM generate_series(1, 6);
SELECT generic_plans FROM pg_prepared_statements WHERE name = 'earlier';
SELECT why('EXECUTE earlier(1)');
SET plan_cache_mode = force_custom_plan;
SELECT why('EXECUTE earlier(1)');
DEALLOCATE earlier;
RESET ALL;

-- The planner does not weigh a node for tables this small, whatever the query does with them.
SELECT FROM gpu.cache('few');
SELECT bool_or(offloaded) FROM gpu.why('SELECT count(*) FROM few a, few b, few c, few d, few e, few f, few g,
										 few h, few i, few j, few k');
SELECT gpu.uncache('few');

-- A Limit is charged for a WITH query that the node below it runs.
SET pg_gpu.offload = force;
SELECT why('WITH a AS (SELECT k, v, sum(id) AS n FROM t GROUP BY 1, 2)
			SELECT c.n - p.n FROM a c JOIN a p ON c.k = p.k + 1 ORDER BY 1 LIMIT 10');
RESET ALL;

DROP FUNCTION why, slow, total_cost;
DROP TABLE t, big, few;
