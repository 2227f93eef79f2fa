-- The engine's tree in EXPLAIN.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/shop.sql
\set ECHO all

SET pg_gpu.offload = force;
\set query 'SELECT name, sum(quantity) FROM customers c JOIN orders o ON c.id = customer JOIN items ON order_id = o.id WHERE c.id < 3 AND o.id NOT IN (SELECT id FROM products) GROUP BY 1 ORDER BY 2 LIMIT 1'
CREATE FUNCTION shown(options text, query text) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT replace(line, 'o.customer = c.id', 'c.id = o.customer') -- as from PostgreSQL 16 on
	  FROM explained(options, query) line WHERE line !~ 'Device|Pages'
$$;
SELECT shown('TIMING OFF', :'query');

-- After a run the inner joins are in the order that the engine chose.
SELECT shown('ANALYZE, TIMING OFF, SUMMARY OFF', :'query');
SELECT explained('VERBOSE', 'SELECT id FROM customers c WHERE credit > (SELECT avg(amount) FROM orders WHERE customer = c.id)');

-- In the other formats, each operator has its estimate, rows and time.
CREATE FUNCTION timed(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
	RETURN plan;
END $$;
SELECT o->>'Operator', o->>'Table', o->'Actual Rows', (o->'Actual Total Time')::float8 >= 0, o ? 'Plan Rows'
  FROM jsonb_path_query(timed('SELECT count(*) FROM customers c LEFT JOIN orders ON customer = c.id'),
						'strict $.** ? (exists (@.Operator))') o;
DROP FUNCTION shown, timed;
RESET pg_gpu.offload;
CALL drop_shop();
