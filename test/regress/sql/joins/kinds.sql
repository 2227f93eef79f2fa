-- Every kind of join and of key.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/shop.sql
\set ECHO all

SELECT kind, offloaded(format('SELECT c.id, c.name, o.id, o.day FROM customers c %s JOIN orders o
	ON o.customer = c.id AND o.amount < c.credit', kind))
  FROM unnest(ARRAY['INNER', 'LEFT', 'RIGHT', 'FULL']) kind;
SELECT each_of(
	'SELECT id FROM customers c WHERE EXISTS (SELECT FROM orders WHERE customer = c.id AND amount > credit + 10)',
	'SELECT id FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer = c.id)',
	'SELECT c.id, o.day FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE o.customer IS NULL',
	'SELECT c.id, o.id FROM customers c LEFT JOIN orders o ON false',
	'SELECT count(*) FROM customers a, customers b',
	'SELECT count(*) FROM customers c JOIN orders o ON o.amount BETWEEN c.credit AND c.credit + 1');

-- Keys of two widths, scales, paddings and dictionaries; composite, computed, and equal if NULL.
SELECT offloaded(format('SELECT count(*), sum(c.id * o.id) FROM customers c JOIN orders o ON %s', keys))
  FROM unnest(ARRAY['c.id = o.id', 'c.credit = o.amount', 'c.region = o.region', 'c.id = o.weight',
					'c.id = o.customer AND c.region = o.region', 'c.id % 9 = o.day - date ''2024-01-01''',
					'nullif(c.id, 3) IS NOT DISTINCT FROM o.customer']) keys;

-- The grouping, the order and the limit are the same node's. A primary key's columns may be selected.
SELECT each_of(
	'SELECT c.id, c.name, sum(quantity * amount) FROM customers c JOIN orders o ON customer = c.id
	   JOIN items ON order_id = o.id GROUP BY c.id HAVING count(*) > 50 ORDER BY 3 DESC, 1 LIMIT 5',
	'SELECT o.id, name FROM customers c JOIN orders o ON customer = c.id ORDER BY name, o.id LIMIT 9 OFFSET 2');

-- What a subquery computes is NULL where an outer join finds no row.
SELECT each_of(
	'SELECT c.id, s.* FROM customers c
	   LEFT JOIN (SELECT customer, 1 AS one, coalesce(customer, 0) FROM orders WHERE id < 30) s ON customer = c.id',
	'SELECT c.id, s.* FROM customers c
	   FULL JOIN (SELECT customer, coalesce(sum(amount), 0), 2 AS two FROM orders GROUP BY 1) s ON customer = c.id',
	'SELECT c.id, s.k FROM customers c
	   LEFT JOIN (SELECT id, 1 AS k FROM orders UNION ALL SELECT 70, 2) s ON s.id = c.id * 70');

-- As many tables as the genetic search takes.
SELECT offloaded('SELECT count(*) FROM customers c0' ||
				 string_agg(format(', customers c%s', n), '') || ' WHERE true' ||
				 string_agg(format(' AND c%s.id = c%s.id + 1', n, n - 1), ''))
  FROM generate_series(1, 13) n;

-- Both tables are read under one snapshot, changed pages and this transaction's rows included.
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE customers SET region = 'new' WHERE id % 10 = 0;
INSERT INTO orders SELECT id + 5000, customer, 'new', amount FROM orders WHERE id < 20;
\set query 'SELECT c.region, count(*) FROM customers c JOIN orders o USING (region) GROUP BY 1'
SELECT offloaded(:'query'), (pages(:'query')).heap > 1;
ROLLBACK;

-- A join that is not offloaded whole has its largest part offloaded, and gpu.why names it.
\set query 'SELECT count(*) FROM customers c JOIN orders o ON customer = c.id JOIN items ON order_id = o.id'
SELECT offloaded(:'query' || ' JOIN volatile_series(1, 2) n ON n = product');
SELECT refusals(:'query' || ' JOIN volatile_series(1, 2) n ON n = product');
SELECT offloaded(:'query' || ' AND quantity # c.id > 3');
SELECT refusals(:'query' || ' AND quantity # c.id > 3');
SELECT refusals('SELECT FROM customers c LEFT JOIN orders o ON customer # c.id = 1');
SELECT offloaded('SELECT bit_xor(o.id) FROM customers c JOIN orders o ON customer = c.id');

-- An error is PostgreSQL's own, and a row that the join drops raises none.
SELECT offloaded('SELECT sum(100 / (c.id - 55)) FROM customers c JOIN orders ON customer = c.id');
SET pg_gpu.offload = force;
SELECT sum(100 / (c.id - 5)) FROM customers c JOIN orders ON customer = c.id;

-- Parameters, a rescan and a scrolling cursor.
SET plan_cache_mode = force_generic_plan;
PREPARE above(int) AS SELECT count(*) FROM customers c JOIN orders ON customer = c.id WHERE $1 > 0 AND amount > 100 / $1;
SELECT each_of('EXECUTE above(10)', 'EXECUTE above(0)', 'EXECUTE above(NULL)');
DEALLOCATE above;
SELECT offloaded('SELECT n, (SELECT count(*) FROM orders o JOIN items ON order_id = o.id WHERE product = n)
					FROM volatile_series(1, 3) n');
BEGIN;
DECLARE pairs SCROLL CURSOR FOR SELECT o.id, name FROM customers c JOIN orders o ON customer = c.id ORDER BY 1;
FETCH LAST FROM pairs;
FETCH BACKWARD 2 FROM pairs;
COMMIT;

-- Of three equal columns, the planner may join on one that an earlier EXISTS only tests.
SELECT offloaded(format('SELECT c.id FROM customers c WHERE ' || shape, first, second))
  FROM unnest(ARRAY['EXISTS (SELECT FROM items a WHERE %s AND a.quantity = 2)
						AND EXISTS (SELECT FROM items b WHERE %s AND b.product < 4)',
					'EXISTS (SELECT FROM items a WHERE %s AND a.quantity = 2
						AND EXISTS (SELECT FROM items b WHERE %s AND b.product < 4))']) shape,
	   unnest(ARRAY['a.order_id = c.id', 'c.id = a.order_id']) first,
	   unnest(ARRAY['b.order_id = c.id', 'c.id = b.order_id']) second;
SELECT offloaded('SELECT c.id FROM customers c WHERE EXISTS (SELECT FROM orders o WHERE o.customer = c.id
	AND weight < 5 AND EXISTS (SELECT FROM items WHERE order_id = o.customer AND product < 2))');
RESET ALL;
CALL drop_shop();
