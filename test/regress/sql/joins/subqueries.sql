-- Subqueries of every form, as part of one offloaded query.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/shop.sql
\set ECHO all

-- IN and its kin, with a NULL on neither side, on one or on both, and with no inner row.
SELECT test, array_agg(DISTINCT split_part(offloaded(format('SELECT id, %s FROM orders o WHERE id < 60',
														   format(test, outer_key, inner_rows))), ' rows', 1))
  FROM unnest(ARRAY['%s IN (SELECT quantity FROM items WHERE %s)', '%s NOT IN (SELECT quantity FROM items WHERE %s)',
					'%s < ALL (SELECT quantity FROM items WHERE %s)', '%s > ANY (SELECT quantity FROM items WHERE %s)',
					'(%s, id %% 9) NOT IN (SELECT quantity, product FROM items WHERE %s)',
					'%s NOT IN (SELECT quantity FROM items WHERE order_id = o.id AND %s)']) test,
	   unnest(ARRAY['id', 'customer']) outer_key,
	   unnest(ARRAY['quantity > 3', 'order_id < 30', 'product > 9']) inner_rows
 GROUP BY 1 ORDER BY test COLLATE "C";

-- The first rows for each outer row.
SELECT offloaded(format('SELECT c.id, o.* FROM customers c %s LATERAL (%s) o ON true ORDER BY 1, 2', kind, subquery))
  FROM unnest(ARRAY['SELECT id FROM orders WHERE customer = c.id ORDER BY day DESC, id LIMIT 3',
					'SELECT id FROM orders WHERE customer = c.id ORDER BY day, id OFFSET 55',
					'SELECT id FROM orders WHERE customer = c.id ORDER BY id LIMIT 0',
					'SELECT id FROM orders WHERE amount > c.credit ORDER BY weight LIMIT 9223372036854775807 OFFSET 2500',
					'SELECT day, count(*) FROM orders WHERE customer = c.id GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2',
					'SELECT DISTINCT day FROM orders WHERE customer = c.id ORDER BY 1 LIMIT 2 OFFSET 1',
					'SELECT count(*) FROM orders WHERE customer = c.id ORDER BY 1 LIMIT 1',
					'SELECT c.id + 1 FROM orders WHERE customer = c.id ORDER BY c.id LIMIT 2']) subquery,
	   unnest(ARRAY['JOIN', 'LEFT JOIN']) kind;
SELECT each_of(
	'SELECT id, (SELECT day FROM orders WHERE customer = c.id ORDER BY id DESC LIMIT 1) FROM customers c',
	'SELECT id FROM customers c WHERE id + 53 IN (SELECT id FROM orders WHERE customer = c.id ORDER BY id LIMIT 2) ORDER BY 1',
	'SELECT count(*), sum(o.id) FROM customers c JOIN orders o ON customer = c.id
	  WHERE o.id IN (SELECT max(id) FROM orders WHERE customer = c.id AND day = o.day)',
	'SELECT c.id, day FROM customers c, LATERAL (SELECT day FROM orders WHERE customer = c.id ORDER BY id LIMIT 1) o');
SELECT refusals('SELECT sum(o.id) FROM customers c, LATERAL (SELECT id FROM orders WHERE customer = c.id LIMIT 1) o');

-- Scalar subqueries. The count of no rows is 0, and the other aggregates are NULL.
SELECT offloaded(format('SELECT id, (%s) FROM customers c', subquery)) FROM unnest(ARRAY[
	'SELECT count(*) FROM orders WHERE customer = c.id',
	'SELECT coalesce(sum(amount), -1) + count(day) + c.id FROM orders WHERE customer = c.id',
	'SELECT count(*) FROM orders WHERE customer = c.id HAVING count(*) < 57',
	'SELECT max(day) FROM orders WHERE customer = c.id GROUP BY customer',
	'SELECT day FROM orders WHERE id = c.id * 55',
	'SELECT count(*) FROM orders WHERE amount > c.credit',
	'SELECT count(*) FROM orders o LEFT JOIN items ON order_id = o.id AND product = c.id WHERE customer = c.id',
	'SELECT count(*) FROM (SELECT FROM orders WHERE customer = c.id) o FULL JOIN items ON false',
	'SELECT n FROM (SELECT customer, count(*) AS n FROM orders GROUP BY 1) g WHERE customer = c.id',
	'SELECT count(*) FROM orders o WHERE customer = c.id
		AND amount > (SELECT avg(quantity) FROM items WHERE order_id = o.id AND product <> c.id)',
	'SELECT count(*) FROM orders WHERE amount > (SELECT min(amount) + 9 FROM orders WHERE customer = c.id)']) subquery;

-- In WHERE, under OR, in HAVING, in ON, as a key and inside an aggregate.
SELECT each_of(
	'SELECT count(*) FROM orders o WHERE amount > (SELECT avg(amount) FROM orders WHERE customer = o.customer)',
	'SELECT id FROM customers c WHERE id = 55 OR EXISTS (SELECT FROM orders WHERE customer = c.id AND id < 9)',
	'SELECT customer FROM orders GROUP BY 1 HAVING count(*) > (SELECT credit * 9 FROM customers WHERE id = customer)',
	'SELECT c.id FROM customers c JOIN orders ON customer = c.id GROUP BY 1 HAVING count(*) > (SELECT count(*) / 124 FROM items)',
	'SELECT count(o.id) FROM customers c LEFT JOIN orders o
		 ON customer = c.id AND o.id NOT IN (SELECT order_id FROM items WHERE quantity = 1)',
	'SELECT (SELECT region FROM customers WHERE id = customer), sum((SELECT count(*) FROM items WHERE order_id = o.id))
	   FROM orders o WHERE id < 200 GROUP BY 1');

-- A second row is PostgreSQL's error, but only for a row that reads it.
SELECT offloaded('SELECT id, CASE WHEN id > 55 THEN (SELECT day FROM orders WHERE customer = c.id) END FROM customers c');
SET pg_gpu.offload = force;
SELECT (SELECT day FROM orders WHERE customer = c.id) FROM customers c;
RESET pg_gpu.offload;

-- 1.5 and 1.50 are one value of the outer query's, so a subquery that shows it runs for each row.
SELECT each_of(
	'SELECT id, (SELECT count(*) FROM customers WHERE credit = amount) FROM orders WHERE id < 40',
	'SELECT id, (SELECT amount + count(*) FROM customers WHERE credit = amount) FROM orders WHERE id < 40');

-- Subqueries in FROM: grouped, limited and lateral.
SELECT each_of(
	'SELECT name, total FROM customers JOIN (SELECT customer, sum(amount) AS total FROM orders GROUP BY 1) s ON customer = id',
	'SELECT sum(quantity) FROM items JOIN (SELECT id FROM orders ORDER BY amount DESC, id LIMIT 20 OFFSET 3) s ON id = order_id',
	'SELECT id, n FROM customers c, LATERAL (SELECT count(*) AS n FROM orders WHERE customer = c.id) s',
	'SELECT c.id, s.* FROM customers c LEFT JOIN LATERAL
			(SELECT day, count(*), 1 FROM orders WHERE customer = c.id AND id < 200 GROUP BY 1) s ON day > ''2024-01-20''');

-- A subquery's order is kept where nothing above it sorts or groups.
SELECT rows_under('force', query) = rows_under('off', query) FROM unnest(ARRAY[
	'SELECT id FROM (SELECT o.id FROM orders o JOIN customers c ON c.id = customer ORDER BY name, o.id) s',
	'SELECT sum(id) FROM (SELECT id FROM (SELECT id FROM orders ORDER BY amount, id) s LIMIT 7) first']) query;

-- A CTE that is read twice is evaluated once, so even its sums of floats are equal to themselves.
\set query 'WITH w AS (SELECT customer, sum(weight) AS total, min(day) FROM orders GROUP BY 1) SELECT name FROM customers JOIN w ON customer = id WHERE total = (SELECT max(total) FROM w)'
SELECT offloaded(:'query'), jsonb_path_query_array(node, 'strict $.**.Table') FROM gpu_nodes(:'query') node;
SELECT refusals('WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT FROM r, orders WHERE id = n');
SELECT refusals('WITH gone AS (DELETE FROM products RETURNING id) SELECT FROM gone JOIN orders USING (id)');

-- All readers of a CTE get the same rows, also if they read it through another CTE.
SELECT rows_under('force', format(
	'WITH ties AS MATERIALIZED (SELECT id FROM generate_series(1, 60) id ORDER BY id / 50 DESC LIMIT 19), w AS %s (TABLE ties)
	 SELECT array_agg(id ORDER BY id) = ARRAY(TABLE w ORDER BY 1) FROM w JOIN customers USING (id)', how))
  FROM unnest(ARRAY['MATERIALIZED', 'NOT MATERIALIZED']) how;

-- A grouped subquery's order is not needed here, but its key's error is.
SET pg_gpu.offload = force;
SELECT count(*) FROM (SELECT product FROM items GROUP BY 1 ORDER BY 1 / product) s;
RESET pg_gpu.offload;

-- UNION ALL, of like types and of unlike.
SELECT each_of(
	'SELECT region, count(*) FROM (SELECT region FROM orders UNION ALL SELECT name FROM customers WHERE id < 9) u GROUP BY 1',
	'SELECT k, count(*) FROM (SELECT id AS k FROM orders UNION ALL SELECT id FROM customers) u JOIN items ON product = k GROUP BY 1',
	'SELECT id FROM customers UNION ALL SELECT product FROM items WHERE order_id = 5 ORDER BY 1 LIMIT 12');

-- A column that each level reads twice is refused before it has doubled too often.
SELECT offloaded('SELECT sum(id) FROM ' || repeat(format('(SELECT %s AS id FROM ', twice), depth) || 'customers' || repeat(' OFFSET 0) s', depth))
  FROM unnest(ARRAY['coalesce(id, id)', '(id + id) % 7']) twice, unnest(ARRAY[5, 40]) depth;

-- Nor does the planner's time double with each level of these.
SELECT each_of(
	'SELECT count(' || repeat('left(', 40) || 'name' || repeat(', 5)', 40) || ') FROM customers',
	'SELECT count(*) FROM customers WHERE id > ' || repeat('CASE ', 40) || 'length(current_user)' || repeat(' WHEN 0 THEN 1 ELSE 2 END', 40));

-- The planner has made no plan yet for this copy of the innermost subquery.
SELECT offloaded('SELECT id, count(*) FROM (SELECT id, ARRAY[(SELECT 1), id] AS a FROM customers) s, LATERAL (SELECT unnest(a)) u GROUP BY ROLLUP (id)');

-- A correlation prunes no partitions, even if its parameter has the same number as the client's.
CREATE TABLE visits (id int) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (10);
CREATE TABLE late PARTITION OF visits DEFAULT;
INSERT INTO visits SELECT generate_series(1, 30);
SELECT FROM gpu.cache('visits');
SET pg_gpu.offload = force;
SET plan_cache_mode = force_generic_plan;
PREPARE visited (int) AS
SELECT sum((SELECT count(*) FROM visits WHERE id = c.id)), sum((SELECT count(*) FROM visits WHERE id = c.id))
  FROM customers c WHERE c.id > $1;
EXECUTE visited(0);
SELECT offloaded('EXECUTE visited(0)');
DEALLOCATE visited;
RESET plan_cache_mode;
RESET pg_gpu.offload;
DROP TABLE visits;
CALL drop_shop();
