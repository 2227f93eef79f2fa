-- Offloaded filters and projections give PostgreSQL's values, and its errors.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t (id int, b bool, s int2, i int4, l int8, r float4, d float8, t text, v varchar(20),
				y bytea, n money);
INSERT INTO t VALUES
	(1, true, 1, 1, 1, 1.5, 1.5, 'a€', 'a€', '\x00', 1),
	(2, false, -7, -7, -7, -2.5, -2.5, '😀z', 'b', '\x0000', 2),
	(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(4, true, 0, 0, 0, '-0', '-0', '', '', '', 0),
	(5, false, 32767, 2147483647, 9223372036854775807, 'NaN', 'NaN', '100%', 'a_b', '\xff', 5),
	(6, true, -32768, -2147483648, -9223372036854775808, 'Infinity', '-Infinity', 'a\b', 'A', 'a', 6),
	(7, false, 3, 16777217, 9007199254740993, 0.1, 0.1, 'abab', 'abab', 'ab', 7),
	(8, true, 2, 5, 3, 1e-30, 1e-300, 'b', 'a', 'b', 8);
SELECT FROM gpu.cache('t');

-- Comparisons, for every pair of numeric types and for each other type.
SELECT offloaded(format('SELECT id, %1$s = %2$s, %1$s <> %2$s, %1$s < %2$s, %1$s <= %2$s,
	%1$s > %2$s, %1$s >= %2$s, %1$s IS DISTINCT FROM %2$s, nullif(%1$s, %2$s) FROM t', x, y)), count(*)
  FROM (SELECT * FROM unnest('{s,i,l,r,d}'::text[]) x, unnest('{s,i,l,r,d}'::text[]) y
		UNION ALL VALUES ('b', '(id > 4)'), ('t', 'v'), ('y', '''\x00''')) pairs
 GROUP BY 1;
-- Arithmetic, likewise.
SELECT offloaded(format('SELECT %1$s + %2$s, %1$s - %2$s, %1$s * %2$s, %1$s / nullif(%2$s, 0), -%1$s,
	abs(%1$s), %1$s::%3$s FROM t WHERE id < 5', x, y, type)), count(*)
  FROM unnest('{s,i,l,r,d}'::text[]) x,
	   unnest('{s,i,l,r,d}'::text[], '{int2,int4,int8,float4,float8}'::text[]) u(y, type)
 GROUP BY 1;
SELECT offloaded($$SELECT s % 3::int2, i % -1, mod(l, 5), b::int, i::float4, l::float4, l::float8 FROM t$$);
SELECT offloaded($$SELECT d * 10 - 1, r * r, r + d, -d, abs(r) FROM t WHERE id <> 8$$);

-- Logic.
SELECT offloaded($$SELECT b AND i > 0, b OR i > 0, NOT b, b IS TRUE, b IS NOT TRUE, b IS FALSE,
	b IS NOT FALSE, b IS UNKNOWN, b IS NOT UNKNOWN, t IS NULL, d IS NOT NULL FROM t$$);
SELECT offloaded($$SELECT CASE WHEN b THEN t WHEN i < 0 THEN v END, coalesce(i, id, 0),
	CASE s WHEN 1 THEN 'one' WHEN CASE id WHEN 2 THEN -7 ELSE 0 END THEN 'two' ELSE t END FROM t$$);
SELECT offloaded($$SELECT i IN (1, 5), i NOT IN (1, 5), i IN (1, NULL), i NOT IN (1, NULL),
	i = ANY ('{}'), i > ALL ('{}'), i = ANY (NULL::int[]), l < ANY ('{0,2}'::int2[]), v IN ('a', 'b') FROM t$$);
SELECT offloaded($$SELECT id FROM t WHERE i BETWEEN -7 AND 5 AND (b OR t > 'b')$$);
SELECT offloaded($$SELECT FROM t WHERE b$$);

-- Strings.
SELECT offloaded($$SELECT t LIKE 'a_', t LIKE '_z', t LIKE '%\%', t LIKE 'a\\b', t NOT LIKE '%ab', t LIKE '',
	v LIKE 'a#_b' ESCAPE '#', y LIKE 'a%', y NOT LIKE '_', t LIKE ANY ('{a%,b%}') FROM t$$);
SELECT offloaded($$SELECT reverse(t), gpu.reverse(v), reverse(reverse(t)) FROM t WHERE reverse(t) NOT LIKE 'b%'$$);
SET pg_gpu.offload = require;
SELECT quote_nullable(reverse(t)) FROM t WHERE id <= 4 ORDER BY id;

-- Errors are PostgreSQL's own.
SELECT s + s FROM t;
SELECT i + 1 FROM t;
SELECT -l FROM t;
SELECT l::int FROM t;
SELECT d::int8 FROM t;
SELECT d * d FROM t WHERE id = 8;
SELECT r * r FROM t WHERE id = 8;
SELECT id FROM t WHERE id / i > 1;
SELECT id FROM t WHERE t LIKE 'a\';
RESET pg_gpu.offload;

-- A guard prevents them. A list of conditions stops at NULL, and the cheapest comes first.
SELECT offloaded($$SELECT id FROM t WHERE i <> 0 AND id / i > 0$$);
SELECT offloaded($$SELECT id FROM t WHERE id / i > 0 AND i <> 0$$);
SELECT offloaded($$SELECT id FROM t WHERE i = 0 OR id / i > 0$$);
SELECT offloaded($$SELECT CASE WHEN i <> 0 THEN id / i END, coalesce(id, 1 / i) FROM t$$);
SELECT offloaded($$SELECT id FROM t WHERE i <> 0 AND 1 / (id - 3) < 5$$);

-- What is not supported runs in PostgreSQL, on the engine's rows.
SELECT offloaded($$SELECT upper(reverse(t)), i::numeric / 3, t || v FROM t WHERE b$$);
SELECT offloaded($$SELECT id FROM t WHERE length(t) > 1 AND i + 0 > 0$$);
SELECT offloaded($$SELECT CASE WHEN length(t) > 0 THEN id / i END FROM t$$);
SELECT offloaded($$SELECT id FROM t WHERE t LIKE v$$);
SELECT offloaded($$SELECT id FROM t WHERE id IN (SELECT generate_series(1, 3)) OR b$$);
SELECT offloaded($$SELECT ctid, t FROM t$$);

-- A condition that can fail is not overtaken, which would hide its error.
SET pg_gpu.offload = force;
SELECT id FROM t WHERE sqrt(d) > 0 AND id + 0 + 0 = 1;
RESET pg_gpu.offload;

-- Another function of a supported name is not mistaken for it.
CREATE SCHEMA other;
CREATE FUNCTION other.reverse(text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 1; END';
SELECT offloaded($$SELECT count(*) FROM t WHERE other.reverse(t) = '1'$$);
DROP SCHEMA other CASCADE;
DROP TABLE t;
