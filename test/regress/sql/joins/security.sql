-- Privileges, row security and barrier views in joins.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/shop.sql
\set ECHO all

CREATE ROLE regress_gpu_clerk;
GRANT SELECT ON orders TO regress_gpu_clerk;
GRANT SELECT (id, region) ON customers TO regress_gpu_clerk;
CREATE VIEW titled AS SELECT title, quantity FROM items JOIN products ON id = product;
CREATE VIEW eastern WITH (security_barrier) AS
	SELECT o.id, customer FROM orders o JOIN customers c ON c.id = customer WHERE c.region = 'r1';
GRANT SELECT ON titled, eastern TO regress_gpu_clerk;
SET pg_gpu.offload = force;

-- Each table and column needs its privilege, an input's too. A view has its owner's.
SET ROLE regress_gpu_clerk;
SELECT offloaded('SELECT c.region, count(*) FROM customers c JOIN orders ON customer = c.id GROUP BY 1');
SELECT name FROM customers c JOIN orders ON customer = c.id;
SELECT count(*) FROM orders WHERE id NOT IN (SELECT order_id FROM items);
SELECT count(*) FROM orders JOIN products USING (id);
SELECT offloaded('SELECT title, sum(quantity) FROM titled GROUP BY 1');

-- A condition that failed on a hidden row would show as a fallback. Customer 2 is hidden here.
SELECT offloaded('SELECT count(*) FROM eastern e JOIN orders o ON o.id = e.id AND 1 / (e.customer + o.customer - 4) < 9');
RESET ROLE;

-- The same under policies: one with a subquery, and one on an input.
GRANT SELECT ON products, items TO regress_gpu_clerk;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE products ENABLE ROW LEVEL SECURITY;
CREATE POLICY eastern ON orders USING (customer = 0 OR (SELECT region FROM customers WHERE id = customer) = 'r1');
CREATE POLICY odd ON products USING (id % 2 = 1);
CREATE FUNCTION peek(id int) RETURNS bool STABLE COST 0.001 LANGUAGE plpgsql
AS $$ BEGIN IF id % 2 = 0 THEN RAISE 'saw %', id; END IF; RETURN true; END $$;
SET ROLE regress_gpu_clerk;
SELECT each_of(
	'SELECT count(*) FROM orders o JOIN items ON order_id = o.id WHERE 1 / (customer - 2) < 9',
	'SELECT count(*) FROM items LEFT JOIN orders o ON order_id = o.id AND 1 / (customer - 2) < 9',
	'SELECT count(*) FROM items WHERE order_id NOT IN (SELECT id FROM orders WHERE 1 / (customer - 2) < 9)',
	'SELECT count(*) FROM items JOIN products ON id = product WHERE 1 / (id - 2) < 9',
	'SELECT count(*) FROM items JOIN products ON id = product WHERE peek(id)');
RESET ROLE;

-- An index's condition is tested before a policy's subquery is run, but no other condition is.
CREATE TABLE notes AS SELECT n AS id, n % 2 AS owner, 'note ' || n AS body FROM generate_series(1, 10000) n;
CREATE INDEX ON notes (id);
ANALYZE notes;
SELECT FROM gpu.cache('notes');
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON notes USING (owner = (SELECT 1));
GRANT SELECT ON notes TO regress_gpu_clerk;
SET ROLE regress_gpu_clerk;
SELECT each_of(
	$$SELECT count(*) FROM notes WHERE id < 9 AND CASE WHEN body LIKE '% 4' THEN peek(0) END$$,
	'SELECT count(*) FROM notes WHERE id < 9 AND 1 / (id - 4) < 9');
RESET ROLE;
DROP TABLE notes;

-- A policy, or a whole row, may read a column that is newer than the view.
CREATE TABLE shelves AS SELECT generate_series(1, 3) AS id;
CREATE TABLE more_shelves () INHERITS (shelves);
CREATE VIEW shelved WITH (security_invoker) AS SELECT quantity FROM items JOIN ONLY shelves ON id = product;
CREATE VIEW shelf_rows AS SELECT shelves AS shelf FROM items JOIN shelves ON id = product;
ALTER TABLE shelves ADD owner text DEFAULT 'me', ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON shelves USING (owner < (SELECT 'you') COLLATE "C");
GRANT SELECT ON shelves, shelved TO regress_gpu_clerk;
SELECT line FROM explained('VERBOSE OFF', $$SELECT (shelf).owner FROM shelf_rows ORDER BY (shelf).owner COLLATE "C"$$) line WHERE line ~ 'Key';
SET ROLE regress_gpu_clerk;
SELECT offloaded('SELECT count(*) FROM shelved');
SELECT count(*) FROM explained('VERBOSE OFF', 'SELECT count(*) FROM shelved') line WHERE line ~ 'Row Filter.*owner <';
RESET ALL;
RESET ROLE;
DROP VIEW shelved, shelf_rows;
DROP TABLE shelves, more_shelves;
DROP FUNCTION peek;
DROP OWNED BY regress_gpu_clerk;
DROP ROLE regress_gpu_clerk;
SET client_min_messages = warning;
CALL drop_shop();
