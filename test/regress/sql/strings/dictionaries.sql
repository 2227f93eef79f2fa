-- Functions of a dictionary column, evaluated once for each entry.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE DOMAIN label AS varchar(20);
CREATE TABLE t (id int, s text, u text COLLATE "en-x-icu", c char(8), d label, n text, b bytea,
				g uuid, plain text);
INSERT INTO t
SELECT i, w, w, left(w, 8), w, (ARRAY['1', ' 22', '-3', NULL])[i % 4 + 1], convert_to(w, 'UTF8'),
	   md5((i % 5)::text)::uuid, md5(i::text)
  FROM generate_series(1, 2200) i,
	   LATERAL (SELECT (ARRAY['Alpha', 'alpha', 'ALPHA ', ' beta', 'Éa€', 'éA€', '', 'a@x.org',
							  'B@y.com', 'one two', NULL])[i % 11 + 1]) v(w);
SELECT FROM gpu.cache('t');
SELECT column_name FROM gpu.cached_columns
 WHERE relation = 't'::regclass AND encoding = 'dictionary' ORDER BY 1;

-- As conditions.
SELECT e, offloaded('SELECT count(*), sum(id) FROM t WHERE ' || e) FROM unnest(ARRAY[
	$$s ILIKE 'al%'$$, $$u NOT ILIKE 'é%'$$, $$s ILIKE ANY ('{a%,%TWO,NULL}')$$,
	$$s ILIKE 'a!%' ESCAPE '!'$$, $$s ~ '^[a-z]+$'$$, $$s ~* 'ALPHA'$$, $$s !~ '@'$$, $$u !~* 'É'$$,
	$$s SIMILAR TO '(a|B)@%'$$, $$regexp_like(s, 'A.P', 'i')$$, $$lower(s) = 'alpha'$$,
	$$lower(s) IN ('alpha', '', NULL)$$, $$u < 'b'$$, $$u BETWEEN 'alpha' AND 'Éz'$$,
	$$c ILIKE 'alpha   '$$, $$c ~ 'a $'$$, $$d ~* '^a'$$, $$'alphabet' LIKE s || '%'$$,
	$$upper(s) IS NULL$$, $$lower(s) IS DISTINCT FROM 'alpha'$$, $$lower(s) = upper(u COLLATE "C")$$,
	$$s ~ 'a' OR id < 10$$, $$strpos(s, 'a') > id % 3$$, $$g::text ~ '^c'$$,
	$$'two' = ANY (string_to_array(s, ' '))$$]) e;

-- As keys.
SELECT e, offloaded(format('SELECT %s, count(*), sum(id) FROM t GROUP BY 1', e)) FROM unnest(ARRAY[
	$$lower(s)$$, $$upper(u)$$, $$initcap(s)$$, $$lower(c)$$, $$upper(d)$$, $$lower(trim(s))$$,
	$$replace(s, 'a', '')$$, $$split_part(s, '@', 2)$$, $$right(s, 2)$$, $$md5(s)$$, $$s || '!'$$,
	$$lpad(s, 9, '*')$$, $$translate(s, 'aA', 'x')$$, $$regexp_replace(s, '[aeiou]', '_', 'gi')$$,
	$$substring(s FROM '@(.*)\.')$$, $$(regexp_match(s, '(\w+) (\w+)'))[2]$$,
	$$regexp_count(s, 'a')$$, $$substr(s, strpos(s, '@') + 1)$$, $$left(lower(s), length(s) - 1)$$,
	$$coalesce(lower(s), 'none')$$, $$nullif(lower(s), 'alpha')$$, $$reverse(upper(s))$$,
	$$CASE lower(s) WHEN 'alpha' THEN 'A' WHEN '' THEN NULL ELSE upper(s) END$$,
	$$CASE WHEN id % 2 = 0 THEN lower(s) ELSE upper(s) END$$, $$lower(s)::char(5)$$,
	$$encode(b, 'hex')$$, $$sha256(b)$$, $$md5(s)::uuid$$, $$n::int$$, $$n::numeric(5, 2)$$]) e;

-- As arguments of aggregates, and as sort keys.
SELECT offloaded($$SELECT id % 3, min(lower(s)), max(md5(s)), count(nullif(trim(s), '')), sum(n::int),
						  avg(n::numeric), sum(n::float8), bool_or(s ~ '@'), count(*) FILTER (WHERE u ILIKE 'a%')
					 FROM t GROUP BY 1$$);
SELECT offloaded($$SELECT lower(s), upper(d), count(*) FROM t GROUP BY 1, 2 HAVING lower(s) <> '' ORDER BY 1, 2$$);
SELECT offloaded($$SELECT DISTINCT lower(s) FROM t$$);
SELECT offloaded($$SELECT id, s FROM t ORDER BY regexp_replace(s, '^.', '') DESC NULLS LAST, id LIMIT 500$$);
SELECT offloaded($$SELECT id, substring(u FROM '.a') FROM t ORDER BY CASE WHEN s ~ 'a$' THEN 1 END, id LIMIT 9$$);
SELECT offloaded($$SELECT * FROM unnest((SELECT gpu.group_agg(lower(s), n::int) FROM t))$$);

-- A collation that is not deterministic compares too.
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT offloaded($$SELECT count(*) FROM t WHERE s = 'ALPHA' COLLATE any_case$$);

-- Parameters, and rescans that change them or leave them as they are.
SET pg_gpu.offload = require;
SET plan_cache_mode = force_generic_plan;
PREPARE matching(text) AS SELECT count(*) FROM t WHERE s SIMILAR TO $1 OR s ~* $1;
PREPARE guarded(int, int) AS SELECT count(*) FROM t WHERE CASE WHEN id > $1 THEN right(s, 1 / $2) = 'a' END;
EXECUTE matching('^a');
EXECUTE matching('%a');
EXECUTE matching(NULL);
EXECUTE matching('(');
EXECUTE guarded(0, 1);
EXECUTE guarded(9999, 0);
EXECUTE guarded(0, 0);
DEALLOCATE ALL;
RESET plan_cache_mode;
RESET pg_gpu.offload;
SELECT offloaded($$SELECT p, k, (SELECT sum(id) FROM t WHERE s ~* p AND id > k AND lower(u) <> '')
					 FROM unnest('{a,b,b,NULL,é}'::text[], '{1,2,900,4,5}'::int[]) v(p, k)$$);

-- What stays with PostgreSQL, and why.
CREATE FUNCTION own_lower(text) RETURNS text LANGUAGE internal IMMUTABLE STRICT AS 'lower';
SET pg_gpu.offload = force;
SELECT e, reason
  FROM unnest(ARRAY[$$initcap(plain) = 'a'$$, $$plain LIKE 'a%'$$, $$own_lower(s) = 'a'$$, $$s ~ d$$,
					$$quote_ident(s) = 'a'$$, $$n::interval IS NULL$$]) e,
	   gpu.why('SELECT count(*) FROM t WHERE ' || e)
 WHERE operation = 'filter';
SELECT offloaded($$SELECT count(*) FROM t WHERE initcap(plain) ~ '^A' AND id > 5$$);

-- Results past the limit for a query's constants.
SELECT offloaded($$SELECT count(repeat(g::text, 500000)) FROM t WHERE id = 1$$);

-- A prepared statement follows a column into its dictionary.
PREPARE late AS SELECT count(*) FROM t WHERE initcap(plain) ~ '^A';
EXPLAIN (COSTS OFF) EXECUTE late;
UPDATE t SET plain = left(plain, 1);
CALL await_older_snapshots();
VACUUM FULL t;
SELECT FROM gpu.refresh('t');
EXPLAIN (COSTS OFF) EXECUTE late;
DEALLOCATE late;
RESET pg_gpu.offload;

-- A handful of rows have a dictionary though nothing repeats, until the table has grown.
CREATE TABLE few AS SELECT * FROM unnest('{b,A,a,B,NULL}'::text[]) s;
SELECT FROM gpu.cache('few');
SELECT offloaded($$SELECT lower(s), count(*) FROM few WHERE s ~* '[ab]' GROUP BY 1$$);
INSERT INTO few SELECT md5(i::text) FROM generate_series(1, 5000) i;
SELECT FROM gpu.refresh('few');
SELECT encoding FROM gpu.cached_columns WHERE relation = 'few'::regclass;

DROP TABLE t, few;
DROP FUNCTION own_lower;
DROP COLLATION any_case;
DROP DOMAIN label;
