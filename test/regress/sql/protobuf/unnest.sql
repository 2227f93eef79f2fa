-- unnest of array getters over a cached table, in the ways that it is written.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_orders.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

-- In FROM.
SELECT pb.check('SELECT tag, count(*) FROM pb.orders, unnest($tags) tag GROUP BY 1');
SELECT pb.check('SELECT shop, tag, count(*), sum(id) FROM pb.orders CROSS JOIN LATERAL unnest($tags) AS t(tag) GROUP BY 1, 2');
SELECT pb.check('SELECT $city, email, count(*), count(email) FROM pb.orders LEFT JOIN LATERAL unnest($emails) email ON true GROUP BY 1, 2');
SELECT pb.check('SELECT code, count(*) FROM pb.orders JOIN unnest($codes) code ON code < id % 5 GROUP BY 1');
SELECT pb.check('SELECT sku, sum(qty), count(*) FROM pb.orders, unnest($skus, $qtys) u(sku, qty) GROUP BY 1');
SELECT pb.check('SELECT tag, code, count(*) FROM pb.orders, ROWS FROM (unnest($tags), unnest($codes)) u(tag, code) GROUP BY 1, 2');
SELECT pb.check('SELECT n, tag, count(*) FROM pb.orders, unnest($tags) WITH ORDINALITY u(tag, n) GROUP BY 1, 2');
SELECT pb.check('SELECT ordinality, count(*) FROM pb.orders LEFT JOIN unnest($skus, $codes) WITH ORDINALITY u ON true GROUP BY 1');
SELECT pb.check('SELECT tag, code, count(*) FROM pb.orders, unnest($tags) tag, unnest($codes) code GROUP BY 1, 2');
SELECT pb.check('SELECT tag, count(*) FROM pb.orders, LATERAL (SELECT unnest($tags) AS tag) s GROUP BY 1');
SELECT pb.check('SELECT tag, count(*) FROM pb.orders LEFT JOIN LATERAL (SELECT * FROM unnest($tags) tag) s ON true GROUP BY 1');
SELECT pb.check($$SELECT email, count(*) FROM pb.orders, unnest(coalesce($emails, '{}')) email GROUP BY 1$$);
SELECT getter, pb.check(format('SELECT x = x, count(*), count(DISTINCT x) FROM pb.orders, unnest($%s) x GROUP BY 1', getter)),
	   pb.check(format('SELECT id, x FROM pb.orders, unnest($%s) x', getter))
  FROM unnest('{weights,flags,serials,blobs,times}'::text[]) getter;

-- In a select list.
SELECT pb.check('SELECT unnest($tags), count(*) FROM pb.orders GROUP BY 1');
SELECT pb.check('SELECT $city, unnest($skus), unnest($codes) + 1, sum(id) FROM pb.orders WHERE id > 20 GROUP BY 1, 2, 3');
SELECT pb.check('SELECT DISTINCT unnest($codes) FROM pb.orders ORDER BY 1');
SELECT pb.check('SELECT unnest($codes), generate_series(1, 2), count(*) FROM pb.orders GROUP BY 1');
SELECT pb.check('SELECT unnest($codes), count(*) FROM pb.orders GROUP BY $codes');
SELECT pb.check('SELECT id, unnest($codes) FROM pb.orders ORDER BY id LIMIT 20');

-- In a subquery, a WITH query or a view.
SELECT pb.check('SELECT tag, count(*) FROM (SELECT unnest($tags) AS tag FROM pb.orders) s GROUP BY 1');
SELECT pb.check($$SELECT city, sku, sum(qty), count(*) FILTER (WHERE id > 99)
					FROM (SELECT id, $city AS city, unnest($skus) AS sku, unnest($qtys) * 2 AS qty FROM pb.orders WHERE id % 9 > 0) s
				   WHERE qty > 0 AND id < 250 AND city <> 'Oslo' GROUP BY 1, 2 HAVING sum(qty) > 20$$);
SELECT pb.check('WITH s AS (SELECT 1 AS one, lower(shop) AS shop, unnest($codes) AS code FROM pb.orders) SELECT one, shop, max(code) FROM s GROUP BY 1, 2');
SELECT pb.check('SELECT tag, code, count(*) FROM (SELECT tag, unnest($codes) AS code FROM pb.orders, unnest($tags) tag) s GROUP BY 1, 2');
SELECT pb.spelled('CREATE VIEW pb.typed AS SELECT id, $city AS city, $tags AS tags, $items AS items FROM pb.orders') \gexec
SELECT pb.check('SELECT city, tag, count(*) FROM pb.typed, unnest(tags) tag GROUP BY 1, 2');
SELECT pb.check('SELECT city, tag, count(*) FROM pb.typed LEFT JOIN LATERAL unnest(tags) tag ON true GROUP BY 1, 2');
SELECT pb.check('SELECT unnest(tags), count(*) FROM pb.typed GROUP BY 1');
SELECT pb.check('SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM pb.typed) s GROUP BY 1');

-- Getters on the elements, and a second unnest over those.
SELECT pb.check($$SELECT gpu.pb_text(item, '1:string'), sum(gpu.pb_bigint(item, '2:int32')), max(gpu.pb_count(item, '3[*]:string'))
					FROM pb.orders, unnest($items) item WHERE gpu.pb_has(item, '2:int32') GROUP BY 1$$);
SELECT pb.check($$SELECT $city, label, n, sum(gpu.pb_bigint(item, '2:int32'))
					FROM pb.orders, unnest($items) WITH ORDINALITY i(item, n), unnest(gpu.pb_text_array(item, '3[*]:string')) label
				   WHERE id > 10 AND n < 4 AND label <> 'l0' GROUP BY 1, 2, 3$$);
SELECT pb.check($$SELECT size, item IS NULL, count(*) FROM pb.orders LEFT JOIN unnest($items) item ON true
					LEFT JOIN unnest(gpu.pb_bigint_array(item, '4[*]:int32')) size ON true GROUP BY 1, 2$$);
SELECT pb.check($$SELECT size, count(*) FROM pb.orders, unnest($items) item
					LEFT JOIN unnest(gpu.pb_bigint_array(item, '4[*]:int32')) size ON true WHERE size IS NULL OR size > 2 GROUP BY 1$$);
SELECT pb.check($$SELECT unnest(gpu.pb_text_array(unnest($items), '3[*]:string')), unnest($codes), count(*) FROM pb.orders GROUP BY 1, 2$$);
SELECT pb.check($$SELECT sku, label, count(*)
					FROM (SELECT gpu.pb_text(item, '1:string') AS sku, unnest(gpu.pb_text_array(item, '3[*]:string')) AS label
							FROM (SELECT unnest($items) AS item FROM pb.orders) a) b GROUP BY 1, 2$$);
SELECT pb.check($$SELECT label, count(*) FROM (SELECT unnest($items) AS item FROM pb.orders) s,
						 unnest(gpu.pb_text_array(item, '3[*]:string')) label GROUP BY 1$$);
SELECT pb.check($$SELECT gpu.pb_bigint_array(item, '4[*]:int32'), count(*) FROM pb.orders, unnest($items) item GROUP BY 1$$);

-- Conditions, among them those that the planner rewrites, or moves into a subquery.
SELECT regexp_replace(pb.check(format('SELECT %s FROM %s WHERE %s GROUP BY 1', list, source, test)), '\d+ rows', 'rows') COLLATE "C",
	   count(*)
  FROM unnest(ARRAY[
		'pb.orders, unnest($codes) code', 'pb.orders LEFT JOIN unnest($codes) code ON true',
		'pb.orders, LATERAL (SELECT unnest($codes) AS code) s',
		'(SELECT id, shop, unnest($codes) AS code FROM pb.orders) s',
		'(SELECT id, shop, msg, unnest($flags) FROM pb.orders WHERE id < 200) s, unnest($codes) code',
		'(SELECT id, shop, unnest($codes) AS code FROM (SELECT *, unnest($flags) FROM pb.orders) a) b']) source,
	   unnest(ARRAY[
		'id > 10', '7 = id', 'code = id', 'code = id AND code = 1', 'code = (SELECT 5) AND code = 1',
		'id = (SELECT 1) AND id = (SELECT 2)', 'id = (SELECT 1) AND id = (SELECT 1)', 'id = length(shop) AND id = code + 1',
		'now() IS NULL', 'now() IS NOT NULL', 'code IS NULL', 'code IN (1, 2, 3, 5)', 'code > 0 OR id < 9',
		'(id = 1 AND code = 5) OR (id = 2 AND code = 0)', $$shop ~ '[12]' AND code > (SELECT 0)$$,
		'id < 0 AND code > 1 / (SELECT 0)']) test,
	   unnest(ARRAY['code, count(*)', 'shop, sum(id)']) list
 GROUP BY 1 ORDER BY 1;

-- The rest of the query.
SELECT pb.check('SELECT count(*), avg(code), count(DISTINCT code) FROM pb.orders, unnest($codes) code');
SELECT pb.check('SELECT DISTINCT tag FROM pb.orders, unnest($tags) tag');
SELECT pb.check('SELECT id, shop, sum(code) FROM pb.orders, unnest($codes) code GROUP BY id');
SELECT pb.check('SELECT tag, count(*) FROM pb.orders, unnest($tags) tag GROUP BY 1 ORDER BY 2 DESC, tag COLLATE "C" LIMIT 3');
SELECT pb.check('SELECT upper(tag), count(*) FROM pb.orders, unnest($tags) tag GROUP BY tag HAVING initcap(tag) > $$C$$ OR count(*) > 90');
SELECT pb.check('SELECT tag, count(*) FROM pb.orders, unnest($tags) tag GROUP BY 1 ORDER BY tag COLLATE "en-x-icu"');
SELECT pb.check('SELECT code, rank() OVER (ORDER BY count(*)) FROM pb.orders, unnest($codes) code GROUP BY 1');
SELECT pb.check('SELECT * FROM unnest((SELECT gpu.group_agg(sku, qty) FILTER (WHERE qty > 0) FROM pb.orders, unnest($skus, $qtys) u(sku, qty)))');
SELECT pb.check('SELECT id, n, tag FROM pb.orders, unnest($tags) WITH ORDINALITY u(tag, n) ORDER BY n DESC, id LIMIT 50');
SELECT pb.check($$SELECT * FROM (SELECT id, $emails, unnest($tags) AS tag FROM pb.orders) s WHERE tag = 'red'$$);
SELECT pb.check('SELECT array_agg(code) FROM (SELECT code FROM pb.orders, unnest($codes) code OFFSET 0) s');
SELECT pb.check('SELECT g, (SELECT count(*) FROM pb.orders, unnest($codes) code WHERE code > g) FROM volatile_series(-1, 5) g');
SELECT pb.check('SELECT g, n FROM volatile_series(-1, 5) g, LATERAL (SELECT count(*) AS n FROM (SELECT unnest($codes) AS code FROM pb.orders WHERE id > g) s WHERE code > g) c');

-- A partitioned table, one of whose partitions has its columns in another order and is not cached.
CREATE TABLE pb.parts (LIKE pb.orders) PARTITION BY RANGE (id);
CREATE TABLE pb.low PARTITION OF pb.parts FOR VALUES FROM (0) TO (100);
CREATE TABLE pb.middle PARTITION OF pb.parts FOR VALUES FROM (100) TO (200);
CREATE TABLE pb.high (msg bytea, shop text, id int NOT NULL);
ALTER TABLE pb.parts ATTACH PARTITION pb.high DEFAULT;
INSERT INTO pb.parts TABLE pb.orders;
SELECT FROM gpu.cache('pb.parts');
SELECT FROM gpu.uncache('pb.high');
CREATE VIEW pb.partition_checks AS
SELECT pb.check(query) FROM unnest(ARRAY[
	'SELECT lower(shop), tag, count(*) FROM pb.parts, unnest($tags) tag WHERE id < 200 GROUP BY 1, 2',
	'SELECT id, tag, count(*) FROM pb.parts LEFT JOIN unnest($tags) tag ON true GROUP BY 1, 2',
	'SELECT id, unnest($codes), count(*) FROM pb.parts GROUP BY 1, 2',
	'SELECT tag, count(*) FROM (SELECT id, unnest($tags) AS tag FROM pb.parts) s WHERE id >= 100 GROUP BY 1',
	'SELECT code, count(*) FROM pb.parts, unnest($codes) code WHERE id = (SELECT 101) GROUP BY 1',
	'SELECT id, code FROM pb.parts, unnest($codes) code ORDER BY 1 DESC, 2 LIMIT 9']) query;
TABLE pb.partition_checks;
SET enable_partitionwise_aggregate = on;
TABLE pb.partition_checks;
RESET enable_partitionwise_aggregate;

-- A getter of the whole message runs once for the message, however many elements it has.
CREATE TABLE pb.long AS
SELECT '\x0a0161'::bytea || convert_to(repeat(E'\x10\x01', huge(500000)), 'UTF8') AS msg;
SELECT FROM gpu.cache('pb.long');
BEGIN;
SET LOCAL pg_gpu.offload = require;
SET LOCAL statement_timeout = '2min';
SELECT gpu.pb_text(msg, '1:string'), x, count(*) = huge(500000)
  FROM pb.long, unnest(gpu.pb_bigint_array(msg, '2[*]:int32')) x GROUP BY 1, 2;
COMMIT;
SELECT pb.check('SELECT $city, tag, code, count(*) FROM pb.orders, unnest($tags) tag LEFT JOIN unnest($codes) code ON true WHERE $city > tag OR code > 1 GROUP BY 1, 2, 3');

-- The filter evaluates a getter for each entry of the messages' dictionary, and the unnest then
-- leaves the messages behind.
CREATE TABLE pb.repeats AS
SELECT id, pb.int(1, id % 10) || pb.string(2, repeat('a', id % 10)) AS msg, ARRAY[1, id] AS pair
  FROM generate_series(1, 2000) id;
SELECT FROM gpu.cache('pb.repeats');
SELECT offloaded(format('SELECT %1$s, sum(x) FROM pb.repeats, unnest(pair) x WHERE %1$s > 3 GROUP BY 1', getter))
  FROM unnest(ARRAY[$$gpu.pb_bigint(msg, '1:int32')$$, $$length(gpu.pb_text(msg, '2:string'))$$]) getter;

-- Rows that have changed since the load.
UPDATE pb.orders SET msg = pb.order_message(id + 1) WHERE id = 7;
SELECT pb.check('SELECT id, tag, count(*) FROM pb.orders, unnest($tags) tag GROUP BY 1, 2');
SELECT cached > 0, heap > 0 FROM pages(pb.spelled('SELECT count(*) FROM pb.orders, unnest($tags) tag'));

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
