-- The engine keeps the order of a column that has too many strings for each session to sort.
\pset format unaligned
\pset tuples_only on
CREATE COLLATION american (locale = 'en_US.UTF-8');
CREATE FUNCTION pg_temp.ranked(query text) RETURNS text LANGUAGE sql AS $$
	SELECT concat_ws(', by ', offloaded(query), (SELECT node->>'Collated By' FROM gpu_nodes(query) node))
$$;
CREATE FUNCTION pg_temp.word(n int) RETURNS text
RETURN translate(left(md5(n::text), 7), '0123456', 'ABé -öZ');
CREATE TABLE t (id int, s text COLLATE american, c char(9) COLLATE american, plain varchar);
INSERT INTO t SELECT n, w, w, w FROM generate_series(1, 9000) n, nullif(pg_temp.word(n), pg_temp.word(7)) w;
CREATE TABLE p (id int, s text COLLATE american) PARTITION BY HASH (id);
CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE p1 (s text COLLATE american, id int);
ALTER TABLE p ATTACH PARTITION p1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO p SELECT n, pg_temp.word(n) FROM generate_series(1, 140000) n;
SELECT FROM gpu.cache('t'), gpu.cache('p') p;
SET pg_gpu.offload = force;

-- Planning a query asks for them.
SELECT reason, hint FROM gpu.why('SELECT s FROM t ORDER BY s') WHERE NOT offloaded;
SELECT count(*) > 0 FROM unnest(ARRAY['t ORDER BY c', 't ORDER BY plain COLLATE "sv-x-icu"', 'p ORDER BY s']) rest,
	   gpu.why('SELECT id FROM ' || rest);
SELECT FROM gpu.refresh('t'), gpu.refresh('p') p;
CREATE TEMP VIEW checks AS
SELECT pg_temp.ranked(query) FROM unnest(ARRAY[
	'SELECT id FROM t ORDER BY s, id', 'SELECT s FROM t ORDER BY c DESC NULLS LAST, id LIMIT 5',
	'SELECT id FROM t ORDER BY plain COLLATE "sv-x-icu", id', 'SELECT id % 700, min(s), max(c) FROM t GROUP BY 1 ORDER BY 2, 1',
	'SELECT a.id, rank() OVER (ORDER BY b.s) FROM t a LEFT JOIN t b ON b.id = 2 * a.id',
	'SELECT s FROM p ORDER BY s LIMIT 3000']) query;
TABLE checks;

-- A query places the strings that only changed pages have. A refresh keeps them, if they are many.
INSERT INTO t SELECT -n, w, w, w FROM unnest(ARRAY['', ' ', 'zzzz', 'ZZZZ', 'a', 'A', 'ä']) WITH ORDINALITY v (w, n);
INSERT INTO p VALUES (0, ''), (-1, 'a');
TABLE checks;
INSERT INTO t SELECT n, w, w, w FROM generate_series(9001, 12000) n, pg_temp.word(n) w;
TABLE checks;
SELECT FROM gpu.refresh('t');
TABLE checks;
INSERT INTO t (id, s) SELECT n, pg_temp.word(n) FROM generate_series(12001, 50000) n;
SELECT offloaded('SELECT max(s) FROM t');

-- A column is ranked in one collation, and its own comes first.
SELECT reason FROM gpu.why('SELECT id FROM t ORDER BY s COLLATE "sv-x-icu"') WHERE NOT offloaded;
ALTER TABLE t ALTER plain TYPE varchar COLLATE american;
SELECT FROM gpu.refresh('t');
SELECT count(*) > 0 FROM gpu.why('SELECT max(plain) FROM t');
SELECT FROM gpu.refresh('t');
SELECT pg_temp.ranked('SELECT max(s), max(plain) FROM t');
RESET pg_gpu.offload;
DROP TABLE t, p;
DROP COLLATION american;
