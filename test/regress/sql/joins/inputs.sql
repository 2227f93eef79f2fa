-- Relations that are not cached, which PostgreSQL reads for the engine.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/shop.sql
\set ECHO all

CREATE FUNCTION stable_series(int) RETURNS SETOF int STABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN QUERY SELECT generate_series(1, $1); END $$;
SELECT offloaded(format('SELECT p.id, sum(quantity) FROM items JOIN %s ON p.id = product GROUP BY 1', input))
  FROM unnest(ARRAY['products p', '(VALUES (1), (NULL), (1), (4)) p (id)', 'generate_series(2, 5) p (id)',
					'stable_series(3) p (id)', 'unnest(ARRAY[3, 4]) WITH ORDINALITY p (n, id)',
					'(SELECT max(id) AS id FROM products) p', '(SELECT * FROM products WHERE id > 9) p']) input;
DROP FUNCTION stable_series;

-- Its strings have a dictionary, and it may have conditions that the engine lacks.
SELECT each_of(
	'SELECT upper(title), count(*) FROM items JOIN products ON id = product GROUP BY 1',
	'SELECT count(*) FROM items JOIN products ON id = product WHERE id # 1 > 2',
	'SELECT title, (SELECT sum(quantity) FROM items WHERE product = id) FROM products');

-- So may a small table that is cached.
SELECT offloaded('SELECT count(*) FROM orders JOIN customers c ON c.id = customer WHERE c.id # 1 > 9');

-- An input raises no error from which the query guards it.
\set zero '(length(current_user) * 0)'
SET pg_gpu.offload = force;
SELECT count(*) FROM items JOIN generate_series(1, 3, :zero) n ON n = product WHERE :zero > 0;
SELECT count(*) FROM items JOIN (VALUES (1), (1 / :zero)) v (n) ON n = product WHERE :zero > 0;
SELECT count(*) FROM items JOIN products ON id = product WHERE 1 / (id # 2) > 0 AND :zero > 0;
SELECT count(CASE WHEN id < 0 THEN (SELECT count(*) FROM generate_series(1, 3, :zero) n WHERE n = id) END) FROM customers;
SELECT (SELECT count(*) FROM products WHERE id = c.id AND 9 / (id # 2) > 0) FROM customers c WHERE id = 1;

-- Nor in a subquery that no row needs, or beyond a limit.
SELECT count(*) FROM customers WHERE id > 0 OR id IN (SELECT generate_series FROM generate_series(1, 3, :zero));
SELECT count(id IN (SELECT id FROM products WHERE 9 / (id # 2) > 0)) FILTER (WHERE id < 0) FROM customers;
SELECT count(*) FROM customers WHERE credit < 0 AND id NOT IN (SELECT id FROM products WHERE 9 / (id # 2) > 0);
SELECT sum(n) FROM customers c, LATERAL (SELECT count(*) AS n FROM generate_series(1, 3, :zero) i WHERE i < c.id) s WHERE name = '';
SELECT id FROM customers JOIN (SELECT id FROM products WHERE id > 0 AND 9 / (id # 2) > 0 LIMIT 1) p USING (id);
SELECT 1 FROM customers UNION ALL SELECT n FROM generate_series(1, 3, :zero) n LIMIT 1;
SELECT 1::bigint FROM customers UNION ALL SELECT n FROM generate_series(1, 3, :zero) n LIMIT 1;

-- The same goes for a scalar subquery that PostgreSQL runs. This one has too many rows.
\set many '(SELECT id FROM products)'
SELECT count(CASE WHEN id < 0 THEN id + :many IN (SELECT customer FROM orders) END) FROM customers;
SELECT 1 FROM customers UNION ALL SELECT product + :many FROM items LIMIT 1;
SELECT string_agg(name, :many::text ORDER BY id) FILTER (WHERE id < 0) FROM customers;
RESET pg_gpu.offload;

-- A join of foreign partitions, which PostgreSQL may send to their server, keeps its gate.
CREATE EXTENSION postgres_fdw;
SELECT current_setting('unix_socket_directories') AS host, current_setting('port') AS port, current_database() AS db \gset
CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host :'host', port :'port', dbname :'db');
CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;
CREATE TABLE remote (id int) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE remote_all PARTITION OF remote FOR VALUES FROM (0) TO (9) SERVER loopback OPTIONS (table_name 'products');
ANALYZE remote;
SET enable_partitionwise_join = on;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT (SELECT count(*) FROM remote a JOIN remote b USING (id) WHERE :zero > 0);
RESET ALL;
SELECT offloaded('SELECT count(*) FROM items JOIN remote ON id = product');
SELECT postgres_fdw_disconnect_all();
DROP TABLE remote;
DROP USER MAPPING FOR CURRENT_USER SERVER loopback;
DROP SERVER loopback;
DROP EXTENSION postgres_fdw;

-- Long values, and more rows than one batch holds.
CREATE TABLE notes AS SELECT n AS id, repeat(md5(n::text), CASE n WHEN 3 THEN huge(20000) ELSE 1 END) AS note
  FROM generate_series(1, 40000) n;
SELECT offloaded('SELECT sum(length(note)), max(note) FROM notes JOIN items ON order_id = id');
DROP TABLE notes;

-- A volatile function runs once, though a sum of floats this large makes any node fall back.
CREATE SEQUENCE calls;
SET pg_gpu.offload = force;
SELECT sum(id * 1e300::float8) FROM nextval('calls') n JOIN orders ON id = n;
SELECT currval('calls');
DROP SEQUENCE calls;

-- An input is read afresh at each execution, and WHERE CURRENT OF still finds an uncached table's row.
PREPARE sold AS SELECT count(*) FROM items JOIN products ON id = product;
EXECUTE sold;
DELETE FROM products WHERE id = 0;
SELECT offloaded('EXECUTE sold');
EXECUTE sold;
DEALLOCATE sold;
SELECT offloaded('SELECT n, (SELECT count(*) FROM items JOIN products ON id = product WHERE id > n) FROM volatile_series(1, 3) n');
BEGIN;
DECLARE unsold CURSOR FOR SELECT title FROM products WHERE (SELECT count(*) FROM items WHERE product = id) > 0;
FETCH unsold;
DELETE FROM products WHERE CURRENT OF unsold;
ROLLBACK;
RESET pg_gpu.offload;
CALL drop_shop();
