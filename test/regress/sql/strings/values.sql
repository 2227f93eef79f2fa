-- gpu.reverse_utf8 and gpu.sort_key, called on one value.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\i test/regress/include/strings.sql
\set ECHO all
SELECT FROM setseed(0.8);

SELECT b, gpu.reverse_utf8(b)
  FROM unnest('{\\x61e4b8,\\x78f09f,\\xc34142,\\x31c132f533,\\x80bf7a,\\x,NULL}'::bytea[]) b;
SELECT gpu.reverse_utf8(repeat('é€a', 200000)::bytea) = repeat('a€é', 200000)::bytea;

CREATE FUNCTION pg_temp.reversed(b bytea) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
	width int;
BEGIN
	IF b = '' THEN
		RETURN b;
	END IF;
	width := CASE WHEN get_byte(b, 0) BETWEEN x'C2'::int AND x'DF'::int THEN 2
				  WHEN get_byte(b, 0) BETWEEN x'E0'::int AND x'EF'::int THEN 3
				  WHEN get_byte(b, 0) BETWEEN x'F0'::int AND x'F4'::int THEN 4 ELSE 1 END;
	RETURN pg_temp.reversed(substr(b, width + 1)) || substr(b, 1, width);
END $$;
CREATE TEMP TABLE samples AS
SELECT pg_temp.random_text(20) AS t, pg_temp.random_bytes(12) AS b, 1 + n % 5 AS words
  FROM generate_series(1, 400) n;
SELECT count(*) FILTER (WHERE gpu.reverse_utf8(b) = pg_temp.reversed(b)),
	   count(*) FILTER (WHERE gpu.reverse_utf8(t::bytea) = reverse(t)::bytea)
  FROM samples;

-- Users store these words, so they must never change.
SELECT s, gpu.sort_key(s)
  FROM unnest(ARRAY['', 'a', 'abcdefg', 'abcdefgh', 'é€', 'https://example.com/a/b', NULL]) s;
SELECT gpu.sort_key('abcdefgh', 1), gpu.sort_key('abcdefgh', words => 2), gpu.sort_key('a', NULL);
SELECT gpu.sort_key(repeat('é€a', 200000)) = gpu.sort_key(repeat('é€a', 4)),
	   cardinality(gpu.sort_key('a', 4096));
SELECT gpu.sort_key('a', 0);
SELECT gpu.sort_key('a', 4097);
SELECT gpu.sort_key('a', -2147483648);

SELECT count(*) FROM samples WHERE gpu.sort_key(t, words) = ARRAY(
	SELECT sum(CASE WHEN i < octet_length(t) THEN get_byte(t::bytea, i) + 1 ELSE 0 END::bigint
			   << 9 * (6 - i % 7))::bigint
	  FROM generate_series(0, 7 * words - 1) i GROUP BY i / 7 ORDER BY i / 7);

-- Keys compare as the prefixes do.
WITH keyed AS MATERIALIZED (
	SELECT gpu.sort_key(t, 2) AS key, substr(t::bytea, 1, 14) AS prefix FROM samples)
SELECT count(*) FROM keyed a, keyed b
 WHERE (a.key < b.key) = (a.prefix < b.prefix) AND (a.key = b.key) = (a.prefix = b.prefix);
DROP TABLE samples;
