-- What the soak test's clients share: the queries, the comparison, and the record of its outcomes.
CREATE EXTENSION pg_gpu;

-- Row n of a table. It takes a tenth of a page at fillfactor 10, so updates have room.
CREATE FUNCTION make_row(n int, OUT id int, OUT k int, OUT amount numeric(12, 2), OUT tag text)
LANGUAGE sql AS $$ SELECT n, n % 23, n * 0.37, lpad((n % 50)::text, 32, 't') $$;

CREATE TABLE queries (number int GENERATED ALWAYS AS IDENTITY, ordered bool, query text);
INSERT INTO queries (ordered, query) VALUES
	(false, 'SELECT k, count(*), sum(amount), min(tag), max(id) FROM %s GROUP BY k'),
	(false, 'SELECT tag, count(*), sum(id), sum(amount) FROM %s GROUP BY tag'),
	(false, 'SELECT count(*), sum(id), sum(amount), count(DISTINCT tag) FROM %s'),
	(false, 'SELECT id, amount, reverse(tag) FROM %s WHERE k = 0 OR amount < 0'),
	(false, 'SELECT k, count(*), sum(amount) FROM %s WHERE id BETWEEN 400 AND 1200 GROUP BY k'),
	(true, 'SELECT id, amount, tag FROM %s ORDER BY amount, id LIMIT 40');

CREATE UNLOGGED TABLE outcomes (outcome text, relation text, cached int, heap int, detail text);
CREATE SEQUENCE offloaded;

-- The caller's transaction gives both runs one snapshot. The offloaded run leaves its answer in a
-- setting, so that EXPLAIN describes the very execution that is compared.
CREATE FUNCTION compare(rel text, which int) RETURNS void
LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
DECLARE
	statement text := (
		SELECT format($q$SELECT set_config('soak.answer', concat(string_agg(q::text, ' ' %s)), true)
						   FROM (%s OFFSET 0) q$q$,
					  CASE WHEN NOT ordered THEN 'ORDER BY q::text' END, format(query, rel))
		  FROM queries WHERE number = 1 + which % (SELECT count(*) FROM queries));
	plain text;
	plan jsonb;
	node jsonb;
BEGIN
	EXECUTE statement INTO plain;
	PERFORM set_config('soak.answer', 'none', true), set_config('pg_gpu.offload', 'force', true);
	EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || statement INTO plan;
	node := jsonb_path_query_first(plan, 'strict $.** ? (exists (@."Cached Pages"))');

	IF current_setting('soak.answer') <> plain THEN
		INSERT INTO outcomes (outcome, relation, detail)
		VALUES ('wrong', rel, concat_ws(E'\n', statement, current_setting('soak.answer'), plain, node));
		PERFORM nextval('offloaded');
	ELSIF node IS NULL OR node ? 'Fallback' THEN
		INSERT INTO outcomes (outcome, relation) VALUES ('ordinary', rel);
	ELSE
		INSERT INTO outcomes
		VALUES ('offloaded', rel, (node->'Cached Pages')::int, (node->'Heap Pages')::int);
		PERFORM nextval('offloaded');
	END IF;
EXCEPTION
	WHEN deadlock_detected THEN
		RAISE;
	WHEN OTHERS THEN
		INSERT INTO outcomes (outcome, relation, detail) VALUES ('error', rel, SQLERRM);
END $$;

-- It may fail, since tables are uncached and engines killed under it.
CREATE FUNCTION try_refresh(rel text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM gpu.refresh(rel);
EXCEPTION WHEN OTHERS THEN
	RAISE LOG 'could not refresh %: %', rel, SQLERRM;
END $$;
