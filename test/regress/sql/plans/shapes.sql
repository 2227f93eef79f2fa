-- Plans whose shape is not that of the query as it was written.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t (id int PRIMARY KEY, g int, s text, amount numeric);
INSERT INTO t SELECT n, n % 10, repeat('1234567890', 1000), n FROM generate_series(1, 100) n;
CREATE TABLE d (id int PRIMARY KEY, label text);
INSERT INTO d SELECT n, 'd' || n FROM generate_series(0, 4) n;
CREATE VIEW labelled AS SELECT t.*, d.label FROM t LEFT JOIN d ON d.id = t.g;
SELECT FROM gpu.cache('t');

-- Joins that the planner removes. Only PostgreSQL 18 removes a self-join.
SELECT offloaded('SELECT count(*) FROM t LEFT JOIN d ON d.id = t.g');
SELECT offloaded('SELECT count(*) FROM d RIGHT JOIN t ON d.id = t.g');
SELECT offloaded('SELECT g, sum(id) FROM labelled GROUP BY g');
SELECT offloaded('SELECT count(*) FROM (SELECT g FROM t OFFSET 0) s LEFT JOIN d ON d.id = s.g');
SELECT offloaded('SELECT count(*) FROM t LEFT JOIN d ON d.id = t.g, generate_series(1, t.g)');
SELECT offloaded('SELECT sum(a.g), sum(b.g) FROM t a JOIN t b USING (id) WHERE a.g > 2') ~ '^Gpu.*: same 1 rows';

-- An aggregate that is dropped, or that an index can answer, beside a set-returning function.
SELECT rows_under('force', 'SELECT g FROM (SELECT max(id), generate_series(1, 3) g FROM t) s');
SELECT offloaded('SELECT g FROM (SELECT max(id), generate_series(1, 3) g FROM t) s');
SELECT offloaded('SELECT max(id), generate_series(1, min(id) + 1) FROM t');
SELECT offloaded('SELECT g FROM (SELECT sum(id), generate_series(1, 3) g FROM t) s ORDER BY 1 DESC');

-- How a value is stored, however far from its scan the question is asked.
CREATE FUNCTION inlined(v text) RETURNS int LANGUAGE sql AS 'SELECT PG_COLUMN_SIZE(v)';
CREATE FUNCTION parsed(v text) RETURNS int RETURN inlined(v);
CREATE FUNCTION procedural(v text) RETURNS text LANGUAGE plpgsql
	AS 'BEGIN RETURN pg_column_compression(v); END';
SELECT rows_under('force', 'SELECT pg_column_size(s), pg_column_compression(s) FROM t WHERE id + g = 2');
SELECT offloaded(query) FROM unnest(ARRAY[
	'SELECT pg_column_size(amount) FROM t',
	'SELECT id FROM t WHERE g = 1 AND pg_column_size(s) < 1000',
	'SELECT pg_column_size(s) FROM (SELECT s FROM t ORDER BY g LIMIT 3) q',
	'SELECT pg_column_size(s) FROM t GROUP BY s',
	'SELECT pg_column_size(max(s COLLATE "C")) FROM t',
	'SELECT (SELECT pg_column_size(t.s) FROM d LIMIT 1) FROM t',
	'SELECT pg_column_size((SELECT s FROM t WHERE id + g = 2))',
	'SELECT pg_column_size(s) FROM (SELECT s FROM t UNION ALL SELECT label FROM d) q',
	'WITH w AS MATERIALIZED (SELECT s FROM t) SELECT parsed(s) FROM w',
	'SELECT procedural(s) FROM t JOIN d ON d.id = t.g',
	'SELECT pg_column_size(id) FROM t WHERE s LIKE ''1%''']) query;
SET pg_gpu.offload = force;
SELECT reason FROM gpu.why('SELECT inlined(s) FROM t');
RESET pg_gpu.offload;

-- An inheritance parent's own rows are cached, and it says that its children's are not.
CREATE TABLE parent (n int);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child SELECT generate_series(1, 10);
SELECT FROM gpu.cache('parent');
SELECT offloaded('SELECT count(*), sum(n) FROM parent');
DROP TABLE child, parent;

DROP VIEW labelled;
DROP FUNCTION parsed, inlined, procedural;
DROP TABLE t, d;
