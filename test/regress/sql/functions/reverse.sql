-- gpu.reverse, and text in databases of other encodings.
SELECT s, gpu.reverse(s), gpu.reverse(s) IS NOT DISTINCT FROM reverse(s) AS as_built_in
  FROM unnest(ARRAY['abc', 'a€', 'é€z', '', NULL]) s;
SELECT gpu.reverse('😀z') = 'z😀' AS four_bytes, gpu.reverse('xy'::char(5)) AS bpchar,
	   gpu.reverse(repeat('é€a', 200000)) = repeat('a€é', 200000) AS long;

\set home :DBNAME
\getenv source PG_ABS_SRCDIR
\set database regress_pg_gpu_euc \set encoding EUC_JP
\i :source/include/database.sql
\connect regress_pg_gpu_euc
SET client_encoding = 'UTF8';
CREATE EXTENSION pg_gpu;
SELECT gpu.reverse('a日本') = '本日a' AS by_character;

-- Protobuf strings are converted from UTF-8. These are field 1, holding '日本' and '😀'.
SELECT gpu.pb_text('\x0a06e697a5e69cac', '1:string', on_error) = '日本' AS converted
  FROM unnest(ARRAY['error', 'null']) on_error;
SELECT gpu.pb_text('\x0a04f09f9880', '1:string');
SELECT gpu.pb_text('\x0a04f09f9880', '1:string', on_error => 'null') IS NULL AS untranslatable;
\connect :home
DROP DATABASE regress_pg_gpu_euc WITH (FORCE);
