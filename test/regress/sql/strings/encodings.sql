-- The string functions in a single-byte encoding, and in a multibyte one that is not UTF-8.
\pset format unaligned
\pset tuples_only on
\set home :DBNAME
\getenv source PG_ABS_SRCDIR
\set computed 'left(t, 1), right(t, 2), strpos(t, ''z''), split_part(t, d, 2), t || d, gpu.sort_key(t, 1)'
\set database regress_latin1 \set encoding LATIN1
\i :source/include/database.sql
\set database regress_euc_jp \set encoding EUC_JP
\i :source/include/database.sql

\c regress_latin1
SET client_encoding = UTF8;
CREATE EXTENSION pg_gpu;
-- In UTF-8, the first two bytes would be one character.
CREATE TABLE t AS SELECT 'Ã©z' AS t, '©' AS d;
SELECT FROM gpu.cache('t');
SET pg_gpu.offload = require;
SELECT DISTINCT :computed FROM t;
SELECT operation, offloaded FROM gpu.why('SELECT DISTINCT ' || :'computed' || ' FROM t');
SET client_min_messages = debug1;
SELECT (gpu.reverse_all(array_fill('Ã©z'::text, '{40000}')))[40000], gpu.reverse_all('{Ã©z,Ã©abcdefÃ©z}');

\c regress_euc_jp
SET client_encoding = UTF8;
CREATE EXTENSION pg_gpu;
CREATE TABLE t AS SELECT '日本z' AS t, '本' AS d;
SELECT FROM gpu.cache('t');
SET pg_gpu.offload = require;
SELECT DISTINCT :computed FROM t;
SELECT e, offloaded, reason
  FROM unnest(ARRAY['left(t || d, 1)', 'right(t || d, 1)', 'strpos(t, d)', 'split_part(t, d, 1)', 'gpu.sort_key(t || d)']) e,
	   gpu.why(format('SELECT count(%s) FROM t', e)) WHERE operation = 'aggregate';
SET client_min_messages = debug1;
SELECT (gpu.reverse_all(array_fill('日本z'::text, '{40000}')))[40000];

\c :home
DROP DATABASE regress_latin1 WITH (FORCE);
DROP DATABASE regress_euc_jp WITH (FORCE);
