-- Three cached tables and one that is not, with NULL and repeated keys, for the tests of joins.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE customers AS
SELECT n AS id, 'c' || n AS name, ('r' || nullif(n % 5, 0))::char(4) AS region,
	   (n % 7 * 1.5)::numeric(6, 2) AS credit
  FROM generate_series(1, 60) n;
CREATE TABLE orders AS
SELECT n::bigint AS id, nullif(n % 53, 7)::smallint AS customer, 'r' || n % 6 AS region,
	   round(n % 11 * 1.5, n % 3 + 1) AS amount, date '2024-01-01' + n % 40 AS day, n / 7.0::float8 AS weight
  FROM generate_series(1, 3000) n;
CREATE TABLE items AS
SELECT n % 3100 AS order_id, n % 9 AS product, nullif(n % 13, 0) AS quantity
  FROM generate_series(1, 7000) n;
CREATE TABLE products AS SELECT n AS id, 'p' || n AS title FROM generate_series(0, 6) n;
ALTER TABLE customers ADD PRIMARY KEY (id);
SELECT FROM gpu.cache('customers') c, gpu.cache('orders') o, gpu.cache('items') i;
ANALYZE customers, orders, items, products;

CREATE FUNCTION each_of(VARIADIC queries text[]) RETURNS SETOF text LANGUAGE sql
AS $$ SELECT offloaded(query) FROM unnest(queries) query $$;

CREATE FUNCTION refusals(query text) RETURNS SETOF text LANGUAGE sql SET pg_gpu.offload = force
AS $$ SELECT DISTINCT operation || ': ' || reason FROM gpu.why(query) WHERE reason !~ '^same cause' ORDER BY 1 $$;

CREATE PROCEDURE drop_shop() LANGUAGE sql AS $$
	DROP TABLE customers, orders, items, products CASCADE;
	DROP ROUTINE each_of, refusals, drop_shop;
$$;
