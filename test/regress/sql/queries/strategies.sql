-- The engine's ways of grouping and of finding the first rows, and the borders between them.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, nullif(n % 100, 0) AS few, n * 1000000007::int8 AS sparse,
	   nullif(hashint4(n % 300), hashint4(0)) AS scattered,
	   CASE WHEN n % 10 > 0 THEN 7 ELSE n END AS hot,
	   nullif('d' || n % 40, 'd0') AS coded, nullif(md5(n::text), md5('1')) AS plain,
	   (n % 64 / 4.0)::float8 AS f, (n % 1000 * 0.05)::numeric(15,2) AS amount
  FROM generate_series(1, 70000) n;
ALTER TABLE t ALTER sparse SET (n_distinct = 1), ALTER plain SET (n_distinct = 1);
ANALYZE t;
SELECT FROM gpu.cache('t');
SELECT column_name, encoding FROM gpu.cached_columns
 WHERE relation = 't'::regclass AND column_name IN ('coded', 'plain') ORDER BY 1;

-- The estimate is one group, and each row is its own: the hash table grows again and again.
SELECT node->>'Plan Rows', (node->'Actual Rows')::int FROM gpu_nodes('SELECT sparse FROM t GROUP BY 1') node;
SELECT offloaded($$SELECT sparse, count(*), sum(amount), min(plain) FROM t GROUP BY 1$$);
SELECT offloaded($$SELECT plain, count(DISTINCT few), sum(DISTINCT id), sum(f) FROM t GROUP BY 1$$);
SELECT offloaded($$SELECT count(DISTINCT sparse), count(DISTINCT plain), count(DISTINCT id),
	count(DISTINCT id + 1), count(DISTINCT coded) FROM t$$);

-- The estimate is a group for each row, and there are few.
SELECT offloaded($$SELECT id / 35000 * 1000000007::int8, count(*) FROM t GROUP BY 1$$);

-- A dense key with a group for each row, and composite keys, dense and sparse.
SELECT offloaded($$SELECT id, sum(amount), max(f) FROM t GROUP BY 1$$);
SELECT keys, offloaded(format('SELECT %s, count(*), sum(id), min(amount) FROM t GROUP BY %1$s', keys))
  FROM unnest(ARRAY['few, coded', 'few, scattered', 'scattered, f, amount', 'few, amount, hot']) keys;

-- Dictionary and plain columns, as keys and as values.
SELECT keys, offloaded(format('SELECT %s, min(coded), max(plain), count(DISTINCT coded), count(plain)
	FROM t WHERE id <= 3000 GROUP BY %1$s', keys))
  FROM unnest(ARRAY['coded', 'plain', 'coded, plain', 'coalesce(coded, plain)',
					'coded, substr(plain, 1, 1)', 'coded < plain']) keys;

-- Long chains of terms, with NULLs and mixed scales, as conditions and as sums.
SELECT n, offloaded(format('SELECT (%s) IS NULL, count(*), sum(%s), sum(%s) FROM t WHERE (%s) OR id < 5 OR (%1$s) IS NULL GROUP BY 1',
		string_agg(format('few <> id %% 200 + %s', i), ' AND '), string_agg(format('few * %s', i), ' + '),
		string_agg(format('amount * 1.%s', repeat('5', i % 3)), ' + '),
		string_agg(format('few = id %% 7 + %s', i), ' OR ')))
  FROM unnest('{3,12,60}'::int[]) n, generate_series(1, n) i GROUP BY 1 ORDER BY 1;

-- One key holds 90% of the rows, beside few groups and many, dense and sparse.
SELECT key, offloaded(format('SELECT %s, count(*), sum(few), sum(sparse), sum(f), avg(amount), min(f),
	max(plain) FROM t GROUP BY 1', key))
  FROM unnest(ARRAY['hot % 100', 'hot', 'hot * 1000000007::int8', 'nullif(hot, 7)']) key;
SELECT offloaded($$SELECT hot, count(DISTINCT few), var_pop(few) FROM t GROUP BY 1$$);

-- The first rows and groups, where the limit cuts a long run of ties.
SELECT offloaded(format('SELECT %s FROM t ORDER BY %s LIMIT %s', outputs, keys, cut))
  FROM (VALUES ('hot', 'hot', '10'), ('few', 'few DESC', '701'), ('coded', 'coded', '2000'),
			   ('id', 'hot, id DESC', '100'), ('id', 'coded DESC, few, plain', '50 OFFSET 1730'),
			   ('id', 'id > 0, amount, id', '1')) cases(outputs, keys, cut);
SELECT offloaded($$SELECT sum(few) FROM t GROUP BY id ORDER BY 1 LIMIT 701$$);
SELECT offloaded($$SELECT sparse FROM t GROUP BY 1 ORDER BY count(*), avg(amount) DESC, 1 LIMIT 80$$);
SELECT offloaded($$SELECT id FROM (SELECT id FROM t ORDER BY few FETCH FIRST 5 ROWS WITH TIES) s$$);

-- Changed pages bring keys outside the cached range, and strings outside the dictionary.
UPDATE t SET few = -5, hot = 2147483647, coded = 'new', amount = 1e12 WHERE id IN (1, 69999);
SELECT cached > 0, heap > 0 FROM pages('SELECT count(*) FROM t');
SELECT keys, offloaded(format('SELECT %s, sum(amount * few), max(coded) FROM t GROUP BY %1$s', keys))
  FROM unnest(ARRAY['few', 'hot', 'coded', 'few, coded']) keys;
DROP TABLE t;

-- A column outgrows its dictionary: first in changed pages, then in the cache.
CREATE TABLE grown AS SELECT 'v' || n % 10 AS s, n FROM generate_series(1, 20000) n;
SELECT FROM gpu.cache('grown');
\set encoding 'SELECT encoding FROM gpu.cached_columns WHERE relation = \'grown\'::regclass AND column_name = \'s\''
\set check 'SELECT offloaded($$SELECT s, count(*) FROM grown GROUP BY 1 HAVING count(*) > 1$$), offloaded($$SELECT n % 3, count(DISTINCT s), max(s) FROM grown WHERE s <> \'v1\' GROUP BY 1$$), heap > 0 FROM pages($$SELECT count(*) FROM grown$$)'
:encoding;
INSERT INTO grown SELECT 'v' || n, n FROM generate_series(1, 80000) n;
:check;
SELECT FROM gpu.refresh('grown');
:encoding;
:check;
DROP TABLE grown;

-- Stored keys of 128 and 129 groups, at the edges of a word and of a batch. Each line is from a new load.
CREATE TABLE sized (k128 int, k129 int, s129 text, sparse int8, amount numeric(15,2));
CREATE VIEW checks AS
SELECT string_agg(offloaded(format('SELECT %s, count(*), sum(amount) FROM sized GROUP BY 1', key)), '; '),
	   (SELECT heap FROM pages('SELECT count(*) FROM sized'))
  FROM unnest(ARRAY['k128', 'k129', 's129', 'sparse']) key;
SELECT 'TRUNCATE sized',
	   format('INSERT INTO sized SELECT n %% 128, n %% 129, n %% 129, n::int8 %% 129 << 40, n * 0.01
				 FROM generate_series(1, %s) n', n_rows),
	   'SELECT FROM gpu.cache(''sized'')', 'TABLE checks'
  FROM unnest(ARRAY[63, 64, 65, 65537, 131073]) n_rows \gexec
DROP VIEW checks;
DROP TABLE sized;
