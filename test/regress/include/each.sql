-- Puts each part in the template, and sums up how the queries ran: those that were a GpuAgg with
-- PostgreSQL's rows are counted, and the others are listed.
CREATE FUNCTION pg_temp.each(template text, VARIADIC parts text[]) RETURNS SETOF text
LANGUAGE sql AS $$
	WITH runs AS MATERIALIZED (
		SELECT n, part, offloaded(format(template, part)) AS how
		  FROM unnest(parts) WITH ORDINALITY p(part, n))
	(SELECT part || ' -- ' || how FROM runs WHERE how NOT LIKE 'GpuAgg: same %' ORDER BY n)
	UNION ALL
	SELECT count(*) || ' as GpuAgg' FROM runs WHERE how LIKE 'GpuAgg: same %'
$$;

-- Has the engine compute each expression for every row of t, by making it a grouping key.
CREATE FUNCTION pg_temp.computed(VARIADIC exprs text[]) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT pg_temp.each('SELECT id, %s FROM t GROUP BY 1, 2', VARIADIC exprs)
$$;

-- The lines of a query's plan, with offload forced.
CREATE FUNCTION pg_temp.plan(query text) RETURNS SETOF text
LANGUAGE plpgsql SET pg_gpu.offload = force AS $$
BEGIN
	RETURN QUERY EXECUTE 'EXPLAIN (COSTS OFF) ' || query;
END $$;
