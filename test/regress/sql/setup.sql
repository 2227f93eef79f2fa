-- The extension, and the helpers that the other tests share.
CREATE EXTENSION pg_gpu;
\set ECHO none

-- Runs a query with offload forced and returns its Gpu nodes, as EXPLAIN ANALYZE shows them.
CREATE FUNCTION gpu_nodes(query text) RETURNS SETOF jsonb
LANGUAGE plpgsql SET pg_gpu.offload = force AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ' || query INTO plan;
	RETURN QUERY
		SELECT jsonb_path_query(plan, 'strict $.** ? (@."Custom Plan Provider" starts with "Gpu")');
END $$;

-- A query's rows as text, under one value of pg_gpu.offload. The SET clause undoes set_config.
CREATE FUNCTION rows_under(offload text, query text) RETURNS text[]
LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
DECLARE
	result text[] := '{}';
	r record;
BEGIN
	PERFORM set_config('pg_gpu.offload', offload, true);
	FOR r IN EXECUTE query LOOP
		result := array_append(result, r::text);
	END LOOP;
	RETURN result;
END $$;

-- Whether a query has an ORDER BY outside all parentheses and quotes.
CREATE FUNCTION is_ordered(query text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
	query := regexp_replace(query, '''[^'']*''|"[^"]*"', ' ', 'g');
	WHILE query ~ '\([^()]*\)' LOOP
		query := regexp_replace(query, '\([^()]*\)', ' ', 'g');
	END LOOP;
	RETURN (query ~* '\morder\s+by\M');
END $$;

-- Says how a query ran with offload forced, and whether it gave the rows it gives with offload off.
CREATE FUNCTION offloaded(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	expected text[] := rows_under('off', query);
	actual text[] := rows_under('force', query);
	how text;
BEGIN
	SELECT coalesce(string_agg(concat(node->>'Custom Plan Provider',
									  ' fallback (' || (node->>'Fallback') || ')',
									  CASE node->>'Actual Loops' WHEN '0' THEN ' never executed' END),
							   ', '), 'not offloaded')
	  INTO how FROM gpu_nodes(query) node;

	IF NOT is_ordered(query) THEN
		expected := ARRAY(SELECT r FROM unnest(expected) r ORDER BY r COLLATE "C");
		actual := ARRAY(SELECT r FROM unnest(actual) r ORDER BY r COLLATE "C");
	END IF;
	IF actual = expected THEN
		RETURN format('%s: same %s rows', how, cardinality(actual));
	END IF;
	RETURN (SELECT format('DIFFERENT %s: %s rows, expected %s; row %s is %s, expected %s',
						  how, cardinality(actual), cardinality(expected), n,
						  coalesce(left(a, 200), 'missing'), coalesce(left(e, 200), 'none'))
			  FROM unnest(actual, expected) WITH ORDINALITY pair(a, e, n)
			 WHERE a IS DISTINCT FROM e ORDER BY n LIMIT 1);
END $$;

-- How many pages a query takes from the cache and from the heap, with offload forced.
CREATE FUNCTION pages(query text, OUT cached bigint, OUT heap bigint) LANGUAGE sql AS $$
	SELECT sum((node->>'Cached Pages')::bigint), sum((node->>'Heap Pages')::bigint)
	  FROM gpu_nodes(query) node
$$;

-- EXPLAIN's lines, less what differs between versions of PostgreSQL.
CREATE FUNCTION explained(options text, query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	plan text;
BEGIN
	FOR plan IN EXECUTE format('EXPLAIN (COSTS OFF, BUFFERS OFF, %s) %s', options, query) LOOP
		RETURN QUERY SELECT regexp_replace(line, '\.00(?= loops)| \(returns .*', '')
					   FROM string_to_table(plan, E'\n') line WHERE line !~ 'Disabled';
	END LOOP;
END $$;

-- The engine takes no volatile input, so a Gpu node that is joined with this stays apart from it.
CREATE FUNCTION volatile_series(first int, last int) RETURNS SETOF int ROWS 3 PARALLEL SAFE
LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT generate_series(first, last); END $$;

-- A count of repeats for a value of megabytes. One thread reads such a value, which takes many
-- minutes under compute-sanitizer, so tools/sanitize sets a divisor.
CREATE FUNCTION huge(repeats int) RETURNS int IMMUTABLE
RETURN repeats / coalesce(current_setting('test.huge_divisor', true)::int, 1);

-- Comes before a VACUUM whose effect a test counts on. A loader or an autovacuum worker that merely
-- looks at the database holds a snapshot for a moment, even before pg_stat_activity lists it.
CREATE PROCEDURE await_older_snapshots() LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1 .. 6000 LOOP
		PERFORM FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
		  WHERE locktype = 'virtualxid' AND pid <> pg_backend_pid()
			AND (a.pid IS NULL OR a.datname = current_database());
		IF NOT FOUND THEN
			RETURN;
		END IF;
		COMMIT;
		PERFORM pg_sleep(0.01);
	END LOOP;
	RAISE 'another transaction in this database does not end';
END $$;

\set ECHO all
-- The helpers tell when answers differ, and when order counts.
SELECT offloaded('SELECT generate_series(1, 3)');
SELECT offloaded($$SELECT current_setting('pg_gpu.offload')$$);
\set shuffled 'SELECT * FROM generate_series(1, 2) n ORDER BY (n = 1) = (current_setting(''pg_gpu.offload'') = ''off'')'
SELECT offloaded(:'shuffled');
SELECT offloaded(format('SELECT * FROM (%s) q', :'shuffled'));
