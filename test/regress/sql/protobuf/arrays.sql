-- The array getters over a cached table: as values, and in tests.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_orders.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

-- Each kind of array, returned by the engine. An absent parent gives NULL, and an empty list {}.
SELECT getter, pb.check(format('SELECT id, $%s FROM pb.orders', getter)),
	   pb.check(format('SELECT id, $%s FROM pb.orders ORDER BY id DESC LIMIT 40', getter))
  FROM unnest('{tags,items,skus,qtys,codes,emails,weights,flags,serials,blobs,times}'::text[]) getter;
SET pg_gpu.offload = require;
SELECT pb.spelled('SELECT id, $emails, $qtys, $blobs, $serials, $weights FROM pb.orders WHERE id IN (3, 4, 5, 50) ORDER BY id') \gexec
RESET pg_gpu.offload;

-- Grouping, DISTINCT and sorting. Floats that are equal may differ in their bytes.
SELECT getter, pb.check(format('SELECT $%s, count(*) FROM pb.orders GROUP BY 1', getter)),
	   pb.check(format('SELECT DISTINCT $%s FROM pb.orders', getter)),
	   pb.check(format('SELECT count($%s), count(DISTINCT $%1$s) FROM pb.orders', getter))
  FROM unnest('{tags,skus,qtys,emails,flags,serials,blobs,times,weights}'::text[]) getter;
SELECT key, pb.check(format('SELECT id FROM pb.orders ORDER BY %s, id', key)),
	   pb.check(format('SELECT %s, count(*) FROM pb.orders GROUP BY 1 ORDER BY 1 DESC', key))
  FROM unnest(ARRAY['$tags COLLATE "C"', '$skus COLLATE "C"', '$qtys', '$codes', '$flags', '$serials', '$blobs', '$times',
					'$weights IS NULL', '$tags COLLATE "en-x-icu"']) key;
SELECT * FROM pb.why('SELECT id FROM pb.orders ORDER BY $weights');

-- Tests, as conditions and as values. $qtys and $skus have NULL elements.
SELECT test, pb.check(format('SELECT id FROM pb.orders WHERE %s', test)),
	   pb.check(format('SELECT %s, sum(id) FROM pb.orders GROUP BY 1', test))
  FROM unnest(ARRAY[
	'$emails IS NULL', '$emails IS NOT NULL',
	$$'red' = ANY ($tags)$$, $$'' = ANY ($tags)$$, $$'sku3' <> ALL ($skus)$$, '3 = ANY ($qtys)', 'id % 7 = ANY ($codes)',
	'nullif(id % 3, 0) = ANY ($qtys)', $$'NaN' = ANY ($weights)$$, $$'-0'::float8 = ANY ($weights)$$, 'false = ANY ($flags)',
	'1.0 = ANY ($serials)', $$'\x00' = ANY ($blobs)$$, $$'1970-01-01 00:00:00.005+00' = ANY ($times)$$,
	$$$tags @> '{red,grün}'$$, $$$tags && '{red,grün}'$$, $$$qtys @> '{1}'$$, $$$qtys @> '{1,NULL}'$$, $$$qtys && '{1,NULL}'$$,
	$$$emails @> '{}'$$, $$$emails && '{}'$$, $$'{{1},{2}}' <@ $qtys$$, $$'{1,2}' && $qtys$$, $$$serials @> '{1.00}'$$,
	'cardinality($emails) = 0', 'cardinality($qtys) > 2', 'array_length($emails, 1) IS NULL', 'array_length($tags, 1) = 2',
	'array_length($tags, 2) IS NULL', 'array_upper($tags, 1) = 3',
	$$$emails = '{}'$$, $$$qtys <> '{NULL}'$$, $$$qtys < '{-1,NULL}'$$, '$qtys > $codes', $$$blobs >= '{"\\x00"}'$$,
	$$$emails IS DISTINCT FROM '{a@0}'$$, $$coalesce($emails, '{}') = '{}'$$]) test;

-- Rarer uses, of which some are left to PostgreSQL.
SELECT test, pb.check(format('SELECT id FROM pb.orders WHERE %s', test))
  FROM unnest(ARRAY[
	'3 < ANY ($qtys)', '($qtys)[1] = 1', $$$qtys <@ '{1,2}'$$, '$qtys && $codes', $$$weights = '{0,0}'$$,
	$$$codes = '[0:2]={-2,5,1}'$$, $$$serials = '{18446744073709551615,1.0}'$$, 'gpu.sort_key(shop) > $codes',
	$$CASE WHEN id > 9 THEN $codes ELSE '{1}' END = '{1}'$$, $$greatest($codes, '{1}') = '{1}'$$,
	$$nullif($codes, '{}') IS NULL$$, $$1.0 = ANY ($codes)$$]) test;
SELECT pb.check('SELECT $tags, cardinality($tags), ($tags)[1] FROM pb.orders GROUP BY 1 HAVING $$red$$ = ANY ($tags) OR count(*) = 0');

-- Parameters, for the path too.
SET pg_gpu.offload = require;
SET plan_cache_mode = force_generic_plan;
PREPARE search (gpu.pbpath, bigint[]) AS SELECT count(*) FROM pb.orders WHERE gpu.pb_bigint_array(msg, $1) @> $2;
EXECUTE search('5[*]:int64', '{5,-3}');
EXECUTE search('5[*]:int64', NULL);
EXECUTE search(NULL, '{5}');
RESET plan_cache_mode;
RESET pg_gpu.offload;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
