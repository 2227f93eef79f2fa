-- A report is offloaded wherever it stands, by cost alone.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE orders AS
SELECT n AS id, n % 50 AS customer, 'r' || n % 3 AS region, (n % 1000 * 0.25)::numeric(15,2) AS amount,
	   date '2024-01-01' + n % 366 AS day
  FROM generate_series(1, 60000) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE TABLE customers AS SELECT n AS customer, 'c' || n % 4 AS segment FROM generate_series(0, 39) n;
SET default_statistics_target = 200; -- samples every row, so that the plans repeat
ANALYZE orders, customers;
SELECT FROM gpu.cache('orders'), gpu.cache('customers') c;
SET max_parallel_workers_per_gather = 0;
SHOW pg_gpu.offload;

-- How often the engine has answered, and fallen back, since the last call.
CREATE TABLE seen AS SELECT hits, fallbacks FROM gpu.cached_tables WHERE relation = 'orders'::regclass;
CREATE FUNCTION served() RETURNS text LANGUAGE sql AS $$
	UPDATE seen SET hits = t.hits, fallbacks = t.fallbacks FROM gpu.cached_tables t, seen old
	 WHERE relation = 'orders'::regclass
	RETURNING format('%s hits, %s fallbacks', t.hits - old.hits, t.fallbacks - old.fallbacks)
$$;

-- The right rows, then the same from each kind of statement.
\set report 'SELECT region, count(DISTINCT customer), sum(amount), avg(amount), max(day) FROM orders WHERE day < \'2024-07-01\' GROUP BY region ORDER BY sum(amount) DESC LIMIT 2'
SET pg_gpu.offload = off;
:report;
RESET pg_gpu.offload;
SELECT served();
EXPLAIN (COSTS OFF) :report;
:report;
SELECT served();
SELECT * FROM (:report) r WHERE sum > 0;
SELECT served();
WITH r AS (:report) SELECT * FROM r;
SELECT served();
WITH r AS (:report) SELECT * FROM r WHERE sum = (SELECT max(sum) FROM r);
SELECT served();

CREATE VIEW report AS :report;
CREATE VIEW barred WITH (security_barrier) AS :report;
TABLE report;
TABLE barred;
SELECT served();
CREATE MATERIALIZED VIEW stored AS :report;
REFRESH MATERIALIZED VIEW stored;
TABLE stored;
SELECT served();
CREATE TABLE copied AS :report;
INSERT INTO copied :report;
WITH r AS (INSERT INTO copied TABLE report RETURNING *) SELECT * FROM r;
SELECT DISTINCT *, count(*) OVER (PARTITION BY region) FROM copied ORDER BY sum DESC;
SELECT served();
COPY (:report) TO STDOUT;
SELECT served();

BEGIN;
DECLARE c SCROLL CURSOR WITH HOLD FOR :report;
FETCH c;
COMMIT;
FETCH c;
FETCH PRIOR FROM c;
CLOSE c;
SELECT served();

-- A view that only filters and projects is merged into the query that groups it.
CREATE VIEW taxed AS SELECT region, amount * 1.2 AS gross FROM orders WHERE customer < 10;
EXPLAIN (COSTS OFF) SELECT region, sum(gross) FROM taxed WHERE gross > 5 GROUP BY 1;
SELECT offloaded($$SELECT region, sum(gross) FROM taxed WHERE gross > 5 GROUP BY 1$$);

-- A prepared statement, past the five executions after which its plan may turn generic.
PREPARE since(date, numeric) AS SELECT count(*), sum(amount * $2) FROM orders WHERE day >= $1;
SELECT served() IS NOT NULL;
SELECT format('EXECUTE since(%L, %L)', date '2024-12-28' + n, round(1, n)) FROM generate_series(0, 6) n \gexec
EXECUTE since('2024-12-31', NULL);
SELECT served();
SET pg_gpu.offload = off;
EXECUTE since('2024-12-30', 1.00);
RESET pg_gpu.offload;
DEALLOCATE since;

-- PL/pgSQL: variables, loops, cursors, dynamic queries, and an error that is caught.
CREATE FUNCTION statements(wanted text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	r record;
	total numeric;
	c CURSOR (above numeric) FOR
		SELECT customer FROM orders GROUP BY 1 HAVING sum(amount) > above ORDER BY 1;
BEGIN
	FOR r IN SELECT day, count(*) FROM orders WHERE region = wanted GROUP BY 1 ORDER BY 1 LIMIT 7 LOOP
		SELECT sum(amount) INTO STRICT total FROM orders WHERE day = r.day;
		RETURN NEXT format('%s %s', r.count, total);
	END LOOP;
	FOR r IN c(156800) LOOP
		RETURN NEXT r.customer;
	END LOOP;
	RETURN QUERY EXECUTE 'SELECT avg(amount)::text FROM orders WHERE region = $1' USING wanted;
	BEGIN
		PERFORM sum(amount / customer) FROM orders;
	EXCEPTION WHEN division_by_zero THEN
		RETURN NEXT SQLERRM;
	END;
	RETURN NEXT (SELECT min(amount) FROM orders WHERE amount > total / 1000);
END $$;
SELECT statements('r1');
SELECT served();
SELECT rows_under('auto', 'SELECT statements(''r2'')') = rows_under('off', 'SELECT statements(''r2'')');
SELECT served();

-- A filter below a join.
\set joined 'SELECT segment, sum(amount) FROM orders JOIN customers USING (customer) WHERE amount > 245 AND day < \'2024-03-01\' GROUP BY 1'
SET enable_sort = off;
EXPLAIN (COSTS OFF) :joined;
RESET enable_sort;
SELECT rows_under('auto', :'joined' || ' ORDER BY 1') = rows_under('off', :'joined' || ' ORDER BY 1');
SELECT served();
SELECT offloaded(format('SELECT c.customer FROM customers c WHERE %s EXISTS (
	SELECT FROM orders o WHERE o.customer = c.customer AND amount > 245)', negation))
  FROM unnest(ARRAY['', 'NOT']) negation;
SELECT offloaded($$SELECT segment, o.amount FROM customers c
	FULL JOIN (SELECT * FROM orders WHERE amount > 245 AND id < 2000) o USING (customer)$$);

-- An index lookup and a tiny table stay with PostgreSQL.
EXPLAIN (COSTS OFF) SELECT sum(amount) FROM orders WHERE id = 7;
EXPLAIN (COSTS OFF) SELECT sum(amount) FROM orders WHERE id BETWEEN 7 AND 40;
EXPLAIN (COSTS OFF) SELECT segment, count(*) FROM customers GROUP BY 1;

DROP FUNCTION served, statements;
DROP VIEW report, barred, taxed;
DROP MATERIALIZED VIEW stored;
DROP TABLE orders, customers, seen, copied;
