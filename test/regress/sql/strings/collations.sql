-- Order, min, max and ranges in collations that are not byte order.
\pset format unaligned
\pset tuples_only on
CREATE COLLATION english (locale = 'en_US.UTF-8');
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE FUNCTION collated(query text) RETURNS text LANGUAGE sql AS $$
	SELECT concat_ws(', by ', offloaded(query), (SELECT node->>'Collated By' FROM gpu_nodes(query) node))
$$;
CREATE FUNCTION reason(query text) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT operation || ': ' || reason FROM gpu.why(query) WHERE NOT offloaded
$$;
SET pg_gpu.offload = force;

-- s, c and b have dictionaries. The others are distinct.
CREATE DOMAIN name_icu AS varchar(20) COLLATE "en-x-icu";
CREATE TABLE t (id int, s text COLLATE english, c char(4) COLLATE english, b bpchar COLLATE english,
				k text COLLATE "en-x-icu", kc char(12) COLLATE "und-x-icu", kd name_icu,
				d text COLLATE english);
INSERT INTO t
SELECT n, w, w || repeat(E'\x01', n % 2), w || repeat(' ', n % 3), w || n, w || n, n || w, w || n
  FROM generate_series(1, 6000) n, LATERAL (SELECT (ARRAY['b', 'A', 'a', 'B', NULL, '', 'é'])[n % 7 + 1]) x(w);
SELECT gpu.cache('t');
SELECT column_name, encoding FROM gpu.cached_columns WHERE relation = 't'::regclass ORDER BY 1, 2;

\set letters 'SELECT string_agg(s, '' '') FROM (SELECT s FROM t WHERE id IN (7, 8, 9, 10) ORDER BY s COLLATE '
:letters "C") q;
:letters "en-x-icu") q;
:letters english) q;

-- Ranks.
SELECT collated('SELECT s FROM t ORDER BY s');
SELECT collated('SELECT s FROM t ORDER BY s COLLATE "C"');
SELECT collated('SELECT id FROM t ORDER BY s COLLATE "sv-x-icu" DESC NULLS LAST, id LIMIT 900');
SELECT collated('SELECT id FROM t ORDER BY c, id');
SELECT collated('SELECT id FROM t ORDER BY b, id');
SELECT collated('SELECT id FROM t ORDER BY lower(s), id');
SELECT collated($$SELECT id FROM t ORDER BY coalesce(s, 'aa'), id$$);
SELECT collated('SELECT min(s), max(s), min(c), max(c), max(upper(s)), min(s COLLATE "C") FROM t');
SELECT collated('SELECT min(s), max(c) FROM t WHERE id < 0');
SELECT collated($$SELECT id % 9, min(s) FILTER (WHERE s <> ''), max(DISTINCT s) FROM t GROUP BY 1 ORDER BY 2, 1$$);
SELECT collated($$SELECT id % 14, length(max(s)) FROM t GROUP BY 1 HAVING max(s) = 'A'$$);
SELECT collated('SELECT s, count(*) FROM t GROUP BY s ORDER BY s DESC LIMIT 4');
SELECT collated('SELECT s, count(*) FROM t GROUP BY s ORDER BY lower(s) COLLATE "en-x-icu", s');
SELECT collated('SELECT DISTINCT c FROM t ORDER BY c');
SELECT collated($$SELECT count(*) FROM t WHERE s BETWEEN 'A' AND 'b'$$);

-- Sort keys.
SELECT collated('SELECT k FROM t ORDER BY k');
SELECT collated('SELECT id FROM t ORDER BY kc DESC, id LIMIT 1000');
SELECT collated('SELECT id FROM t ORDER BY s, kd COLLATE "fr-x-icu" NULLS FIRST, id');
SELECT collated('SELECT min(k), max(k), min(kc), max(kc), max(kd) FROM t');
SELECT collated('SELECT id % 7, max(kc) FROM t GROUP BY 1 ORDER BY 2, 1');
SELECT collated('SELECT k, count(*) FROM t GROUP BY k ORDER BY k');
SELECT collated($$SELECT count(*) FROM t WHERE k >= 'a5' AND 'B1' > k OR kc <= '12   '$$);
SELECT collated('SELECT count(*) FROM t WHERE kd < k');
SELECT collated($$SELECT count(*) FROM t WHERE k < (SELECT 'b')$$);
SELECT collated('SELECT count(*) FROM t WHERE k < (SELECT NULL)');

-- A constant that fails is evaluated only if a row reaches it.
SELECT collated('SELECT count(*) FROM t WHERE CASE WHEN id < 0 THEN k < (SELECT chr(n) FROM generate_series(0, 1) n) END');
SELECT collated('SELECT min(s || (SELECT chr(n) FROM generate_series(0, 1) n)) FILTER (WHERE id < 0) FROM t');

-- Keys for another column are loaded once a reader's query has asked for them.
CREATE ROLE regress_collator;
SET ROLE regress_collator;
EXPLAIN SELECT d FROM t ORDER BY d COLLATE "en-x-icu";
RESET ROLE;
SELECT gpu.refresh('t');
SELECT encoding FROM gpu.cached_columns WHERE column_name = 'd' ORDER BY 1;
GRANT SELECT (d) ON t TO regress_collator;
SET ROLE regress_collator;
SELECT reason('SELECT d FROM t ORDER BY d COLLATE "en-x-icu"');
RESET ROLE;
REVOKE SELECT (d) ON t FROM regress_collator;
SELECT gpu.refresh('t');
SELECT encoding FROM gpu.cached_columns WHERE column_name = 'd' ORDER BY 1;
SELECT collated($$SELECT d FROM t WHERE d > 'a' COLLATE "de-x-icu" ORDER BY d COLLATE "en-x-icu"$$);

-- What stays with PostgreSQL.
CREATE COLLATION numbers (provider = icu, locale = 'en-u-kn');
SET client_min_messages = warning; -- from PostgreSQL 16, a notice gives the standard form
CREATE COLLATION upper_first (provider = icu, locale = 'en@colCaseFirst=upper');
RESET client_min_messages;
SELECT collated(query), reason(query)
  FROM unnest(ARRAY['english', '"sv-x-icu"', '"fr-CA-x-icu"', '"ru-x-icu"', 'numbers', 'upper_first']) name,
	   format('SELECT count(*) FROM t WHERE k < ''b'' COLLATE %s', name) query;
SELECT collated(query), reason(query)
  FROM unnest(ARRAY['SELECT id FROM t ORDER BY s COLLATE caseless, id',
					'SELECT id FROM t ORDER BY reverse(k), id',
					'SELECT id FROM t ORDER BY k::bpchar, id',
					'SELECT id FROM t ORDER BY s || c, id',
					'SELECT length(min(b)) FROM t',
					'SELECT count(*) FROM t WHERE d < ''b''',
					'SELECT id % 7 FROM t GROUP BY 1 ORDER BY min(s COLLATE "C") COLLATE english, 1']) query;
SELECT collated('SELECT d, count(*) FROM t WHERE d <> ''a2'' GROUP BY d');
SET pg_gpu.offload = auto;
SELECT reason FROM gpu.why('SELECT s, count(*) FROM t GROUP BY s ORDER BY s') WHERE operation = 'sort';
SET pg_gpu.offload = force;

-- Strings that only changed pages hold. The backend's ranks take them in.
INSERT INTO t SELECT -n, w, w, w, w, w, w, w
  FROM unnest(ARRAY['aa', 'Z', '-', 'ä', U&'a\0308', U&'a\200B']) WITH ORDINALITY x(w, n);
SELECT heap > 0 FROM pages('SELECT k FROM t ORDER BY k');
SELECT collated('SELECT id FROM t ORDER BY s, id');
SELECT collated('SELECT id FROM t ORDER BY lower(s), id');
SELECT collated('SELECT id FROM t ORDER BY k, id');
SELECT collated($$SELECT min(s), max(s), max(c), min(k), max(kc) FROM t WHERE k > ''$$);

-- An entry of no visible row is never a result, nor the cause of an error.
DELETE FROM t WHERE s = 'Z';
SELECT max(s), max(c) FROM t;
SELECT collated($$SELECT id FROM t WHERE s = '' ORDER BY ('1' || s)::int::text COLLATE english, id$$);
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON t USING (s <> 'é');
GRANT SELECT ON t TO regress_collator;
SET ROLE regress_collator;
SELECT collated('SELECT max(s), min(k) FROM t');
SELECT reason('SELECT id FROM t ORDER BY lower(s)');
RESET ROLE;

-- The backend keeps a bounded number of rankings.
SELECT collated(format('SELECT id %% 9, max(CASE WHEN id %% 5 = 1 THEN %1$s END), min(CASE id %% 4 WHEN 2 THEN %1$s END)
						  FROM t GROUP BY 1 ORDER BY 2 DESC, 1', string)),
	   collated(format('SELECT id FROM t ORDER BY CASE WHEN id %% 5 = 1 THEN %s END, id', string)),
	   collated(format($$SELECT id %% 9, string_agg(%1$s, '' ORDER BY %1$s) FILTER (WHERE id < 99) FROM t GROUP BY 1$$, string))
  FROM unnest(ARRAY['s', 'upper(s)', 'k', 'kd']) string;

-- An aggregate orders any other string by its distinct values.
ANALYZE t;
SELECT offloaded(format('SELECT id %% 9, %s FROM t GROUP BY 1', format(call, string)))
  FROM unnest(ARRAY['min(%s), max(%1$s) FILTER (WHERE id %% 7 = 2)', 'mode() WITHIN GROUP (ORDER BY %s)',
					$$string_agg(DISTINCT %s, ',')$$, $$array_agg(id ORDER BY %s DESC, id)$$]) call,
	   unnest(ARRAY['s || c', $$CASE WHEN s < 'a' COLLATE "C" THEN 'a' COLLATE english ELSE c::text || 'B' END$$]) string;
SELECT offloaded('SELECT min(s), max(s) FROM (SELECT s FROM t UNION ALL SELECT c::text FROM t) u');
SELECT offloaded($$SELECT mode() WITHIN GROUP (ORDER BY CASE WHEN s <> '' THEN s::int::text::bpchar ELSE c END)
						  FILTER (WHERE s = '') FROM t$$);
SELECT DISTINCT collated(format('SELECT max(s || %L) FROM t', n)) FROM generate_series(1, 40) n;
SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'pg_gpu ranks'
   AND level = (SELECT min(level) + 1 FROM pg_backend_memory_contexts);

-- Values that are TOASTed, that predate their column, or that are too long for a key.
ALTER TABLE t ADD COLUMN late text COLLATE "en-x-icu" DEFAULT 'M';
UPDATE t SET late = k WHERE id % 7 <> 1;
UPDATE t SET k = repeat('é€a', 200000) || id WHERE id IN (1, 2);
SELECT gpu.cache('t');
SELECT offloaded('SELECT id FROM t ORDER BY late, id');
SELECT collated('SELECT id FROM t ORDER BY k, id');
UPDATE t SET k = repeat('x', 9000000) WHERE id = 1;
SET client_min_messages = warning;
SELECT gpu.refresh('t');
SELECT collated('SELECT id FROM t ORDER BY k, id');
SELECT collated('SELECT id FROM t ORDER BY s, id');
RESET client_min_messages;
CREATE TABLE oversized AS SELECT repeat('x', 9000000) COLLATE "en-x-icu" AS k;
SELECT gpu.cache('oversized');

DROP TABLE t, oversized;
DROP ROLE regress_collator;
DROP DOMAIN name_icu;
DROP FUNCTION collated, reason;
DROP COLLATION english, caseless, numbers, upper_first;
