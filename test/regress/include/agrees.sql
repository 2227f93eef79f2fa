-- Whether gpu.group_agg prints every digit as GROUP BY does. The including test drops it.
CREATE FUNCTION agrees(k text, v text, source text, OUT groups bigint, OUT same bool) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format($q$
		WITH ours AS (SELECT g::text FROM unnest((SELECT gpu.group_agg(%1$s, %2$s) FROM %3$s)) g),
			 plain AS (SELECT (%1$s, count(*), count(%2$s), sum(%2$s), min(%2$s), max(%2$s), avg(%2$s))::text AS g
						 FROM %3$s GROUP BY %1$s)
		SELECT count(*), ARRAY(TABLE ours ORDER BY 1) = ARRAY(TABLE plain ORDER BY 1) FROM plain$q$, k, v, source)
	   INTO groups, same;
END $$;
