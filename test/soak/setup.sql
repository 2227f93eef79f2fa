-- What the soak test's clients share: the queries, the comparison, and the record of its outcomes.
CREATE EXTENSION pg_gpu;

-- Row n of a table. It takes a tenth of a page at fillfactor 10, so updates have room.
CREATE FUNCTION make_row(n int, OUT id int, OUT k int, OUT amount numeric(12, 2), OUT tag text)
LANGUAGE sql AS $$ SELECT n, n % 23, n * 0.37, lpad((n % 50)::text, 32, 't') $$;

CREATE TABLE queries (number int GENERATED ALWAYS AS IDENTITY, kind text DEFAULT 'table',
					  ordered bool DEFAULT false, query text);
INSERT INTO queries (ordered, query) VALUES
	(false, 'SELECT k, count(*), sum(amount), min(tag), max(id) FROM %s GROUP BY k'),
	(false, 'SELECT tag, count(*), sum(id), sum(amount) FROM %s GROUP BY tag'),
	(false, 'SELECT count(*), sum(id), sum(amount), count(DISTINCT tag) FROM %s'),
	(false, 'SELECT id, amount, reverse(tag) FROM %s WHERE k = 0 OR amount < 0'),
	(false, 'SELECT k, count(*), sum(amount) FROM %s WHERE id BETWEEN 400 AND 1200 GROUP BY k'),
	(true, 'SELECT id, amount, tag FROM %s ORDER BY amount, id LIMIT 40');

INSERT INTO queries (kind, query) VALUES
	('join', 'SELECT a.k, count(*), sum(b.amount), min(b.tag) FROM %s a JOIN %s b USING (id) GROUP BY 1'),
	('join', 'SELECT a.tag, count(*), sum(a.id) FROM %s a JOIN %s b ON a.tag = b.tag AND b.id < 100 GROUP BY 1'),
	('join', 'SELECT b.k, count(*), sum(a.amount) FROM %s a LEFT JOIN %s b USING (id, amount) GROUP BY 1'),
	('join', 'SELECT id, a.k, b.tag FROM %s a FULL JOIN %s b USING (id) WHERE a.amount IS DISTINCT FROM b.amount'),
	('join', 'SELECT k, count(*), sum(id) FROM %s WHERE amount IN (SELECT amount FROM %s) GROUP BY k'),
	('join', 'SELECT id, amount FROM %s a WHERE NOT EXISTS (SELECT FROM %s b WHERE b.id = a.id AND b.k = a.k)'),
	-- These answers change only if a query sees a transaction in one twin and not in the other.
	('twins', 'SELECT count(*), sum(id) FROM %s a JOIN %s b USING (id, amount)'),
	('twins', 'SELECT count(b.id), sum(a.amount - b.amount) FROM %s a LEFT JOIN %s b USING (id, k)'),
	('twins', 'SELECT count(*), count(a.k), count(b.k) FROM %s a FULL JOIN %s b USING (id, amount)'),
	('twins', 'SELECT count(*), sum(id) FROM %s WHERE (id, amount) IN (SELECT id, amount FROM %s)'),
	('twins', 'SELECT id FROM %s a WHERE NOT EXISTS (SELECT FROM %s b WHERE b.id = a.id AND b.amount = a.amount)');

CREATE UNLOGGED TABLE outcomes (outcome text, relation text, cached int, heap int, detail text,
								engine_joined bool);
CREATE SEQUENCE offloaded;

-- The caller's transaction gives both runs one snapshot, unless they join the twins. The offloaded
-- run leaves its answer in a setting, so that EXPLAIN describes the very execution that is compared.
CREATE FUNCTION compare(of_kind text, which int, rel text, other text DEFAULT NULL) RETURNS outcomes
LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
DECLARE
	statement text := (
		SELECT format($q$SELECT set_config('soak.answer', concat(string_agg(q::text, ' ' %s)), true)
						   FROM (%s OFFSET 0) q$q$,
					  CASE WHEN NOT ordered THEN 'ORDER BY q::text' END, format(query, rel, other))
		  FROM queries WHERE kind = of_kind ORDER BY number
		OFFSET which % (SELECT count(*) FROM queries WHERE kind = of_kind) LIMIT 1);
	plain text;
	plan jsonb;
	node jsonb;
	top jsonb;
	result outcomes;
BEGIN
	result.relation := rel;
	EXECUTE statement INTO plain;
	PERFORM set_config('soak.answer', 'none', true), set_config('pg_gpu.offload', 'force', true);
	EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || statement INTO plan;
	node := jsonb_path_query_first(plan, 'strict $.** ? (exists (@."Cached Pages"))');
	top := jsonb_path_query_first(plan,
		'strict $.** ? (exists (@."Custom Plan Provider") || exists (@."Join Type"))');

	IF current_setting('soak.answer') <> plain THEN
		result.outcome := 'wrong';
		result.detail := concat_ws(E'\n', statement, current_setting('soak.answer'), plain, node);
	ELSIF node IS NULL OR plan @? 'strict $.** ? (exists (@."Fallback"))' THEN
		result.outcome := 'ordinary';
	ELSE
		result := ('offloaded'::text, rel, (node->'Cached Pages')::int, (node->'Heap Pages')::int, NULL::text,
				   CASE WHEN other IS NOT NULL THEN top ? 'Custom Plan Provider' END);
	END IF;
	RETURN result;
EXCEPTION
	WHEN deadlock_detected OR serialization_failure THEN
		RAISE;
	WHEN OTHERS THEN
		result.outcome := 'error';
		result.detail := SQLERRM;
		RETURN result;
END $$;

CREATE FUNCTION keep(result outcomes) RETURNS void LANGUAGE sql AS $$
	INSERT INTO outcomes SELECT result.*;
	SELECT nextval('offloaded') WHERE result.outcome IN ('offloaded', 'wrong');
$$;

-- It may fail, since tables are uncached and engines killed under it.
CREATE FUNCTION try_refresh(rel text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM gpu.refresh(rel);
EXCEPTION WHEN OTHERS THEN
	RAISE LOG 'could not refresh %: %', rel, SQLERRM;
END $$;
