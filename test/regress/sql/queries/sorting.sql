-- GpuSort, and collations.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE m AS
SELECT n AS id, nullif(n % 7, 0) AS a, nullif(md5((n % 50)::text), md5('0')) AS t,
	   nullif(n % 3, 0) = 1 AS b, (n % 13 - 6.5)::float8 AS d, substr('\x61000000'::bytea, 1, n % 5) AS y
  FROM generate_series(1, 500) n;
CREATE TABLE letters (t text, d float8);
INSERT INTO letters VALUES ('b', 'NaN'), ('A', 'Infinity'), ('a', NULL), ('B', '-Infinity');
CREATE TABLE long_text (id int, t text);
INSERT INTO long_text VALUES (1, repeat('é€a', 200000) || 'b'), (2, repeat('é€a', 200000)), (3, 'é');
SELECT FROM gpu.cache('m'), gpu.cache('letters') l, gpu.cache('long_text') t;

SELECT offloaded(format('SELECT * FROM m ORDER BY %s %s, id', key, direction)), count(*)
  FROM unnest(ARRAY['a', 't', 'b', 'd', 'y', 'reverse(t)', 'a * -d', 'b DESC, t']) key,
	   unnest(ARRAY['', 'DESC', 'NULLS FIRST', 'DESC NULLS LAST']) direction
 GROUP BY 1;
SELECT offloaded($$SELECT t FROM m WHERE b ORDER BY a, id DESC LIMIT 7$$);
SELECT offloaded($$SELECT upper(t) FROM m ORDER BY id LIMIT 7 OFFSET 490$$);
SELECT offloaded($$SELECT id FROM m ORDER BY id OFFSET 498$$);
SELECT offloaded($$SELECT id FROM m ORDER BY id LIMIT NULL$$);
SELECT offloaded($$SELECT id FROM m ORDER BY id LIMIT 0$$);
SELECT offloaded($$SELECT id FROM m ORDER BY id LIMIT 9223372036854775807 OFFSET 499$$);
SELECT offloaded($$SELECT id FROM m ORDER BY id LIMIT (SELECT 3)$$);
SELECT offloaded($$SELECT a FROM m ORDER BY a FETCH FIRST 2 ROWS WITH TIES$$);
SELECT offloaded($$SELECT id, reverse(t) FROM long_text ORDER BY t$$);
SELECT offloaded($$SELECT id FROM long_text ORDER BY reverse(t) LIMIT 2$$);

-- PostgreSQL sorts these.
SELECT offloaded($$SELECT id, generate_series(1, id % 2) FROM m ORDER BY id LIMIT 5$$);
SELECT offloaded($$SELECT id, bit_xor(id) OVER () FROM m ORDER BY id LIMIT 5$$);
SELECT offloaded($$SELECT id FROM m ORDER BY t USING ~>~, id LIMIT 5$$);
SELECT offloaded($$SELECT id FROM m ORDER BY id LIMIT 5 FOR UPDATE$$);

SET pg_gpu.offload = require;
SELECT d FROM letters ORDER BY d;
SELECT t FROM letters ORDER BY t COLLATE "C";
SELECT t FROM letters ORDER BY t COLLATE "en-x-icu";

-- A sort evaluates its outputs on every row, within the limit or not.
SELECT 1 / (id - 400) FROM m ORDER BY id LIMIT 1;
SELECT 1.0 / (id - 400) FROM m ORDER BY id LIMIT 1;
SELECT id FROM m ORDER BY id LIMIT -1;
RESET pg_gpu.offload;

-- Equality needs a deterministic collation, and so does order.
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT offloaded($$SELECT t FROM letters ORDER BY t COLLATE ucs_basic$$);
SELECT offloaded($$SELECT t FROM letters ORDER BY t COLLATE "en-x-icu"$$);

-- A UNION ALL keeps its collation if only a member with another one is left.
SELECT offloaded($$SELECT t FROM (SELECT 1 AS part, t COLLATE "en-x-icu" FROM letters UNION ALL SELECT 2, t FROM letters) u
					WHERE part = 2 GROUP BY t ORDER BY t$$);
SELECT offloaded($$SELECT t COLLATE "en-x-icu", count(*) FROM letters WHERE t LIKE '_' COLLATE "en-x-icu" GROUP BY 1$$);
SELECT offloaded($$SELECT DISTINCT t COLLATE "en-x-icu" FROM letters ORDER BY 1$$);
SELECT offloaded($$SELECT min(t COLLATE "en-x-icu") FROM letters$$);
SELECT offloaded($$SELECT count(*) FROM letters WHERE t < 'B' COLLATE "en-x-icu"$$);
SELECT offloaded($$SELECT count(*) FROM letters GROUP BY t COLLATE caseless$$);
SELECT offloaded($$SELECT count(*) FROM letters WHERE t = 'a' COLLATE caseless$$);
SELECT offloaded($$SELECT n_rows FROM unnest((SELECT gpu.group_agg(t COLLATE caseless, 1) FROM letters))$$);
DROP COLLATION caseless;
DROP TABLE m, letters, long_text;
