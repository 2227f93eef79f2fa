-- Types that the engine does not know travel as their bytes.
\pset format unaligned
\pset tuples_only on
CREATE TYPE pair AS (n int, s text);
CREATE DOMAIN address AS inet;
CREATE DOMAIN numbers AS int[];
CREATE TABLE t AS
SELECT n AS id, ('10.0.0.0'::inet + n % 7)::address AS ip, point(n, 0.5) AS place, (n % 3)::money AS price,
	   (nullif(n % 2, 0), NULL)::pair AS pair, ('n' || n % 4)::name AS name, (4294967290 + n % 5)::oid AS oid,
	   to_tsvector('simple', repeat('word' || n || ' ', 3)) AS words, ARRAY[ARRAY[n]::numbers] AS nested,
	   to_json(repeat(md5(n::text), CASE n WHEN 5 THEN 9000 ELSE 1 END)) AS long, '1 2'::int2vector AS vector
  FROM generate_series(1, 300) n;
INSERT INTO t (id) VALUES (0);
SELECT FROM gpu.cache('t');
SELECT offloaded('SELECT * FROM t ORDER BY id DESC LIMIT 299');
UPDATE t SET place = point(1, 2) WHERE id IN (5, 200);
SELECT offloaded('SELECT * FROM t');

-- Where equal values have equal bytes, they can be compared, grouped and joined.
SELECT offloaded('SELECT ip, price, name, oid, count(*), count(DISTINCT name) FROM t GROUP BY 1, 2, 3, 4');
SELECT offloaded($$SELECT count(*) FROM t WHERE ip = '10.0.0.1' OR name <> 'n1' AND oid IN (1, 2, 3, 4294967294)$$);
SELECT offloaded('SELECT a.id, b.place FROM t a JOIN t b USING (ip) WHERE b.id < 9');
SELECT offloaded('SELECT id, lag(place) OVER (PARTITION BY ip ORDER BY id) FROM t');
SELECT offloaded('SELECT id FROM t a WHERE id = (SELECT max(id) FROM t WHERE ip = a.ip)');

-- All else is PostgreSQL's.
SET pg_gpu.offload = force;
SELECT offloaded(query), (SELECT reason FROM gpu.why(query) WHERE NOT offloaded LIMIT 1)
  FROM unnest(ARRAY[
	'SELECT ip FROM t ORDER BY 1', 'SELECT count(DISTINCT words) FROM t', 'SELECT count(DISTINCT (id, pair)) FROM t',
	$$SELECT id FROM t WHERE ip < '10.0.0.3'$$, $$SELECT id FROM t WHERE greatest(oid, 7) = 7$$,
	'SELECT id FROM t WHERE CASE WHEN id > 0 THEN pair END IS NULL', 'SELECT id FROM t WHERE place[0] = 1',
	'SELECT id FROM t WHERE cardinality(nested) = 1', 'SELECT count(n) FROM t, unnest(ARRAY[pair])']) query;
RESET pg_gpu.offload;
DROP TABLE t;
DROP TYPE pair, address, numbers;
