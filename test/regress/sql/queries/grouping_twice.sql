-- A grouping of a grouped subquery is one query, since groups are rows like any others.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, nullif(n % 700, 3) AS customer, 'shop ' || n % 9 AS shop, md5(n::text) AS note,
	   (n % 1000 / 10.0)::numeric(9, 2) AS price, nullif(n % 5, 0)::float8 AS weight
  FROM generate_series(1, 5000) n;
CREATE VIEW spent AS SELECT customer, count(*) AS orders, sum(price) AS total FROM t GROUP BY customer;
SELECT FROM gpu.cache('t');
ANALYZE t;

-- Fails unless the top of the plan, below any Limit, is a Gpu node that did all the work.
CREATE FUNCTION whole(query text) RETURNS text LANGUAGE plpgsql SET pg_gpu.offload = force AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	ASSERT jsonb_path_query_array(plan, 'strict $.**."Node Type" ? (@ != "Limit")') = '["Custom Scan"]', plan;
	RETURN offloaded(query);
END $$;

SELECT whole(query) FROM unnest(ARRAY[
	'SELECT orders, count(*), sum(total), avg(total) FROM spent GROUP BY orders',
	'SELECT count(*), count(customer), max(total), min(orders) FROM spent',
	'SELECT DISTINCT orders FROM spent WHERE total > 300',
	'SELECT orders, count(*) FROM spent WHERE customer < 0 GROUP BY 1',
	'SELECT count(*), sum(n) FROM (SELECT count(*) n FROM t WHERE id < 0) s',
	'SELECT count(*) FROM (SELECT DISTINCT customer, shop FROM t) s',
	'SELECT shop, count(*), max(n) FROM (SELECT shop, customer, count(*) n FROM t GROUP BY 1, 2) s GROUP BY 1 ORDER BY 1',
	'SELECT left(m, 1), sum(w) FROM (SELECT min(note) m, sum(weight) w FROM t GROUP BY customer HAVING count(*) > 7) s
	  WHERE w > 10 GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT 3',
	'SELECT n, count(*) FROM (SELECT count(*) n FROM spent GROUP BY trunc(total / 10)) s GROUP BY 1',
	'SELECT count(*) FROM (SELECT count(*) FROM t GROUP BY id % 10) s GROUP BY s.count',
	'SELECT round(avg(a), 4) FROM (SELECT avg(price) a FROM t GROUP BY shop) s']) query;

SET pg_gpu.offload = force;
SELECT explained('FORMAT TEXT', $$SELECT n, count(*) FROM
	(SELECT count(*) n FROM t WHERE id > 5 GROUP BY customer HAVING sum(price) > 9) s GROUP BY n ORDER BY 2 DESC$$);
SELECT explained('FORMAT YAML', 'SELECT max(total) FROM spent') OFFSET 8;
SELECT operation, offloaded FROM gpu.why('SELECT orders FROM spent GROUP BY 1 ORDER BY 1');

-- A parameter, and a rescan when it changes.
SELECT offloaded($$SELECT m, (SELECT max(n) FROM (SELECT count(*) n FROM t WHERE customer < m GROUP BY shop) s)
	FROM volatile_series(200, 203) m$$);

-- An error in the subquery's select list is raised even if no outer row needs the value.
SELECT count(*) FILTER (WHERE n < 0 AND ratio > 0) FROM (SELECT count(*) n, 1 / min(id % 2) ratio FROM t GROUP BY id % 4) s;

-- What the outer query cannot do leaves the subquery offloaded, when planned and when run.
SELECT offloaded(query), (SELECT count(*) FROM gpu_nodes(query) node WHERE node ? 'Subquery') FROM unnest(ARRAY[
	'SELECT jsonb_agg(orders ORDER BY customer) FROM spent',
	'SELECT stddev(a) FROM (SELECT avg(price) a FROM t GROUP BY shop) s',
	'SELECT count(*) FROM (SELECT * FROM spent ORDER BY total, customer LIMIT 5) s',
	'SELECT count(*) FROM (SELECT count(*) FROM t) s WHERE now() < ''2000-01-01''',
	'SELECT sum(total * 1e27) FROM spent']) query;

-- A barrier's own conditions come first, and its rows can be grouped too.
CREATE VIEW even WITH (security_barrier) AS SELECT id, shop FROM t WHERE id % 2 = 0;
SELECT whole('SELECT shop, count(*) FROM even WHERE 1 / (1 - id % 2) = 1 GROUP BY shop');
RESET pg_gpu.offload;

DROP FUNCTION whole;
DROP VIEW spent, even;
DROP TABLE t;
