-- gpu.group_agg in the backend.

-- NULL is a key like any other, and no rows give NULL.
SELECT * FROM unnest((SELECT gpu.group_agg(k, v) FROM (VALUES (0, 4), (0, NULL), (NULL, NULL), (-1, 2)) t(k, v)))
 ORDER BY key;
SELECT gpu.group_agg(1, 1) IS NULL AS no_rows WHERE false;

-- Argument types resolve as users expect: integers never become floats.
CREATE FUNCTION result_type(k text, v text) RETURNS regtype LANGUAGE plpgsql AS $$
DECLARE
	result regtype;
BEGIN
	EXECUTE format('SELECT pg_typeof(gpu.group_agg(''1''::%s, 1::%s))', k, v) INTO result;
	RETURN result;
END $$;
CREATE DOMAIN quantity AS int;
SELECT result_type(k, v), string_agg(DISTINCT k, ' ') AS keys, string_agg(DISTINCT v, ' ') AS "values", count(*)
  FROM unnest('{int2,int4,int8,quantity,text,varchar,bpchar,name}'::text[]) k,
	   unnest('{int2,int4,int8,quantity,float4,float8,numeric}'::text[]) v
 GROUP BY 1 ORDER BY result_type(k, v)::text COLLATE "C";
DROP DOMAIN quantity;
DROP FUNCTION result_type;

-- Every digit is what GROUP BY prints.
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/agrees.sql
\set ECHO all
CREATE TEMP TABLE samples AS
SELECT nullif(hashint4(i) % 150, 7) AS k, nullif(hashint4(i) % 150, 7) || 'é' AS t,
	   CASE WHEN i % 11 > 0 THEN hashint4(-i) END AS v
  FROM generate_series(1, 3000) i;
SELECT k, v, agrees.*
  FROM unnest('{k,t}'::text[]) k,
	   unnest(ARRAY['(v % 32768)::int2', 'v', 'v * 4294967291', 'v / 7::float8', 'round(v / 7.0, abs(v) % 5)']) v,
	   agrees(k, v, 'samples');

-- Every ordered triple of awkward values.
CREATE FUNCTION triples(vs anyarray) RETURNS TABLE (k text, v anyelement) LANGUAGE sql AS $$
	SELECT (a, b, c)::text, unnest(ARRAY[a, b, c]) FROM unnest(vs) a, unnest(vs) b, unnest(vs) c
$$;
SET enable_sort = off;
SELECT vs, agrees.*
  FROM unnest(ARRAY[$$'{9223372036854775807,-9223372036854775808,0,NULL}'::int8[]$$,
					$$'{0,-0,5e-324,1,NaN,Infinity,-Infinity,NULL}'::float8[]$$,
					$$'{1.0,1.00,1e18,0.01,NaN,Infinity,-Infinity,NULL}'::numeric[]$$,
					$$'{9e27,-9e27,0.0,1e-30,1e-200,1e40}'::numeric[]$$]) vs,
	   agrees('k', 'v', format('triples(%s)', vs));
-- Sums that reach and pass the ends of a 96-bit integer, and come back.
SELECT agrees.*
  FROM round(2::numeric ^ 95) top,
	   agrees('k', 'v', format('triples(%L::numeric[])', ARRAY[top, top - 1, 1 - top, 1, -1, 0.0, 'NaN']));
RESET enable_sort;
SELECT sum FROM unnest((SELECT gpu.group_agg(1, 9223372036854775807) FROM generate_series(1, 2)));

-- It fails where sum() or avg() would.
SELECT gpu.group_agg(1, v) FROM unnest('{1e308,1e308}'::float8[]) v;
SELECT gpu.group_agg(1, v) FROM unnest('{1e200,-1e200}'::float8[]) v;

-- TOASTed keys and values.
CREATE TEMP TABLE toasted (k text, v numeric);
ALTER TABLE toasted ALTER k SET STORAGE external, ALTER v SET STORAGE external;
INSERT INTO toasted SELECT repeat('é€a', 2000) || i % 2, repeat(i::text, 9000)::numeric FROM generate_series(1, 4) i;
SELECT * FROM agrees('k', 'v', 'toasted');

-- Keys are equal as their collation says.
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT cardinality(gpu.group_agg(k COLLATE "C", 1)) AS c, cardinality(gpu.group_agg(k COLLATE "en-x-icu", 1)) AS icu,
	   cardinality(gpu.group_agg(k COLLATE any_case, 1)) AS any_case
  FROM unnest('{b,A,a,B}'::text[]) k;
DROP COLLATION any_case;

-- Under an outer GROUP BY, with FILTER and DISTINCT, and as a window function.
SELECT parity, g.*
  FROM (SELECT i % 2 AS parity, gpu.group_agg(i % 3, i) FILTER (WHERE i % 3 > 0) AS groups
		  FROM generate_series(1, 12) i GROUP BY ROLLUP (1)) outer_groups, unnest(groups) g
 ORDER BY parity, key;
SELECT gpu.group_agg(DISTINCT 'a'::text, i % 2 * 1.5) FROM generate_series(1, 6) i;
SELECT i, g.*
  FROM (SELECT i, gpu.group_agg((i % 2)::text, i * 1.5) OVER (ORDER BY i ROWS 2 PRECEDING) AS groups
		  FROM generate_series(1, 5) i) frames, unnest(groups) g
 ORDER BY i, key;

DROP TABLE samples, toasted;
DROP FUNCTION agrees, triples;
