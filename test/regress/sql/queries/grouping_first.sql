-- Grouping by a function that the engine lacks, which PostgreSQL computes once for each distinct input.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, nullif(n % 7, 3) AS k, timestamp '2024-01-01' + n * interval '1 hour' AS at,
	   (ARRAY[1.0, 1.00, 2])[1 + n % 3] AS loose
  FROM generate_series(1, 5000) n;
SELECT FROM gpu.cache('t');
ANALYZE t;
CREATE FUNCTION parity(int) RETURNS text IMMUTABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN coalesce((ARRAY['even', 'odd'])[1 + $1 % 2], 'none'); END $$;
CREATE FUNCTION inverse(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 60 / $1; END';
CREATE FUNCTION shaky(int) RETURNS int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';

SELECT key, offloaded(format('SELECT %s, count(DISTINCT id %% 99), percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM t GROUP BY 1', key))
  FROM unnest(ARRAY['parity(k)', $$to_char(date_trunc('week', at), 'YYYY-MM')$$, $$parity(k) || to_char(at, 'Dy')$$,
					'CASE WHEN k > 0 THEN inverse(k) END', 'shaky(k)', 'scale(loose)']) key;
SELECT offloaded('SELECT DISTINCT parity(k) FROM t');
SELECT offloaded('SELECT parity(k), k, sum(id) FROM t GROUP BY ROLLUP (1, 2)');

-- So are an aggregate's inputs, unless they could fail for a row that PostgreSQL would leave out.
SELECT rest, offloaded('SELECT id % 5, ' || rest)
  FROM unnest(ARRAY['count(DISTINCT parity(k)), sum(length(parity(k))) FROM t GROUP BY 1',
					'parity(k), min(parity(k)), count(DISTINCT (k, id % 2)) FROM t GROUP BY 1, 2',
					$$sum(id) FILTER (WHERE parity(k) = 'odd') FROM t GROUP BY ROLLUP (1)$$,
					'sum(inverse(k)) FROM t WHERE k > 0 GROUP BY 1 ORDER BY 2, 1 LIMIT 2',
					'sum(inverse(k)) FROM t WHERE k > 0 GROUP BY 1 ORDER BY 1 LIMIT 2',
					'sum(inverse(k)) FILTER (WHERE k > 0) FROM t GROUP BY 1',
					'sum(shaky(k)) FROM t GROUP BY 1']) rest;
SELECT offloaded('SELECT * FROM unnest((SELECT gpu.group_agg(parity(k), id) FROM t))');
SELECT offloaded('SELECT count(parity(id)) FROM t');

-- Above the groups, the same expression is computed from their keys.
SELECT offloaded('SELECT k, parity(k), max(parity(k)) FROM t GROUP BY k');
SELECT offloaded('SELECT k, parity(k), mode() WITHIN GROUP (ORDER BY parity(k)) FROM t GROUP BY ROLLUP (k)');

-- An outer query's limit may leave out groups too.
SET enable_hashagg = off;
\set groups 'SELECT k, sum(inverse(k)) AS total FROM t GROUP BY k ORDER BY k DESC'
SELECT offloaded(format('SELECT * FROM (%s) g ORDER BY k DESC LIMIT 2', :'groups'));
SELECT offloaded(format('WITH g AS MATERIALIZED (%s) SELECT * FROM g LIMIT 2', :'groups'));
SELECT offloaded('SELECT * FROM (SELECT k, sum(inverse(k + 1)) AS total FROM t GROUP BY k) g ORDER BY total, k LIMIT 2');
RESET enable_hashagg;

-- An element is an argument like any other, so one that is a float is not grouped first.
SELECT offloaded('SELECT parity(unnest(ARRAY[k, 1])), count(*) FROM t GROUP BY 1');
SELECT offloaded('SELECT sin(unnest(ARRAY[k::float8, 1])), count(*) FROM t GROUP BY 1');

-- The function sees only the rows that the query keeps, and its errors are its own.
SELECT offloaded('SELECT inverse(k), count(*) FROM t WHERE k <> 0 GROUP BY 1');
SELECT offloaded('SELECT count(*) FROM (SELECT inverse(k) FROM t GROUP BY 1 LIMIT 0) s');
SELECT offloaded('SELECT id, CASE WHEN k > 0 THEN (SELECT count(*) FROM t WHERE k = o.k GROUP BY inverse(k)) END FROM t o WHERE id < 9') ~ ': same 8 rows';
SELECT offloaded('SELECT count(*) FROM (SELECT inverse(k) i FROM t GROUP BY 1) s JOIN t ON k = i WHERE id < 0') ~ ': same 1 rows';
SET pg_gpu.offload = force;
SELECT inverse(k), count(*) FROM t GROUP BY 1;

SELECT explained('FORMAT TEXT', 'SELECT parity(k), count(*) FROM t GROUP BY 1');

-- It is called once for each distinct input.
SET track_functions = pl;
BEGIN;
SELECT parity(k), count(*) FROM t GROUP BY 1 ORDER BY 2;
SELECT pg_stat_get_xact_function_calls('parity'::regproc);
COMMIT;
RESET ALL;
DROP FUNCTION parity, inverse, shaky;
DROP TABLE t;
