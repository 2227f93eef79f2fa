-- replace() is offloaded on any string column: by its dictionary if it has one, or else row by row.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t AS
SELECT n AS id, nullif(md5(n::text) || 'ééaaa', md5('7') || 'ééaaa') AS mostly_distinct,
	   (ARRAY['', 'a', 'aaaa', 'é', 'banana', NULL])[1 + n % 6] AS repeated, (n % 10)::text::char(3) AS padded
  FROM generate_series(1, 3000) n;
SELECT FROM gpu.cache('t');
SELECT column_name, encoding FROM gpu.cached_columns WHERE column_name IN ('mostly_distinct', 'repeated') ORDER BY 1;

SELECT offloaded(format('SELECT %s, count(*) FROM t GROUP BY 1', call)) FROM unnest(ARRAY[
	$$replace(mostly_distinct, 'a', 'ü')$$, $$replace(mostly_distinct, 'aa', '')$$,
	$$replace(mostly_distinct, '', 'x')$$, $$replace(mostly_distinct, 'é', repeated)$$,
	$$replace(mostly_distinct, repeated, '-')$$, $$replace('banana', repeated, mostly_distinct)$$,
	$$replace(repeated, 'an', 'AN')$$, $$replace(padded, ' ', '_')$$,
	$$replace(reverse(mostly_distinct), 'aé', id::text)$$, $$replace(id::text, padded, reverse(repeated))$$,
	$$replace(replace(mostly_distinct, '1', '22'), '22', replace(repeated, 'a', padded))$$,
	$$left(replace(mostly_distinct, 'a', repeat('x', 2000)), 3)$$]) call;
SELECT offloaded($$SELECT id, replace(mostly_distinct, 'a', 'b') FROM t
	WHERE replace(mostly_distinct, '0', '') LIKE 'a%' ORDER BY 2 DESC LIMIT 5$$);
SELECT rows_under('require', $$SELECT DISTINCT replace(repeated, 'aa', id::text) FROM t WHERE id = 2$$);

DROP TABLE t;
