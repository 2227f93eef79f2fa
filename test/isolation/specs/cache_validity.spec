# A reader gets its own snapshot's rows, whatever other transactions and the loader do meanwhile.

setup
{
	CREATE EXTENSION pg_gpu;
	CREATE TABLE t (id int, v int) WITH (fillfactor = 90);
	INSERT INTO t SELECT n, 1 FROM generate_series(1, 1000) n;

	CREATE FUNCTION compare(OUT plain int, OUT offloaded int, OUT cached int, OUT heap int)
	LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE 'SELECT sum(v) FROM t' INTO plain;
		SET LOCAL pg_gpu.offload = require;
		EXECUTE 'SELECT sum(v) FROM t' INTO offloaded;
		EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT sum(v) FROM t' INTO plan;
		cached := jsonb_path_query_first(plan, '$.**."Cached Pages"');
		heap := jsonb_path_query_first(plan, '$.**."Heap Pages"');
	END $$;

	CREATE FUNCTION refresh(OUT cached bigint, OUT stale bigint)
	LANGUAGE sql AS $$
		SELECT gpu.refresh('t');
		SELECT cached_pages, stale_pages FROM gpu.cached_tables;
	$$;
}
setup { SELECT FROM gpu.cache('t'); }

teardown
{
	DROP TABLE IF EXISTS t;
	DROP FUNCTION compare, refresh;
	DROP EXTENSION pg_gpu;
}

session reader
step r_begin	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM pg_class LIMIT 0; }
step r_compare	{ SELECT * FROM compare(); }
step r_declare	{ SET LOCAL pg_gpu.offload = require;
				  DECLARE c CURSOR FOR SELECT id, v FROM t WHERE id % 300 = 1 ORDER BY id;
				  FETCH 1 FROM c; }
step r_fetch	{ FETCH ALL FROM c; }
step r_commit	{ COMMIT; }

session writer
step w_begin	{ BEGIN; }
step w_update	{ UPDATE t SET v = v + 100 WHERE id = 301; }
step w_insert	{ INSERT INTO t SELECT n, 1 FROM generate_series(1001, 1400) n; }
step w_vacuum	{ VACUUM t; }
step w_cache	{ SELECT FROM gpu.cache('t', ARRAY['v']); }
step w_commit	{ COMMIT; }
step w_rollback	{ ROLLBACK; }

session admin
step a_refresh	{ SELECT * FROM refresh(); }
step a_cache	{ SELECT FROM gpu.cache('t', ARRAY['id', 'v']); }
step a_uncache	{ SELECT FROM gpu.uncache('t'); }
step a_drop		{ DROP TABLE t; }
step a_list		{ TABLE gpu.registrations; }

# A write shows once it commits, and not before.
permutation w_begin w_update a_refresh r_compare w_commit r_compare w_vacuum r_compare a_refresh r_compare
permutation w_begin w_update a_refresh w_rollback r_compare a_refresh r_compare

# A snapshot older than the load reads the newer pages from the heap.
permutation r_begin w_update w_insert a_refresh r_compare r_commit a_refresh r_compare

# A cursor outlives the version that it reads.
permutation r_begin r_declare w_update a_refresh a_uncache r_fetch r_commit

# Changes to one registration take turns.
permutation w_begin w_cache a_cache w_commit a_list r_compare
permutation w_begin w_cache a_uncache w_rollback a_list
permutation a_uncache w_begin w_cache a_drop w_commit a_list
