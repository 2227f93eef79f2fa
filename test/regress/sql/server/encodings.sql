-- Characters are stepped through in single-byte encodings. Other multibyte ones stay with PostgreSQL.
\pset format unaligned
\pset tuples_only on
\set home :DBNAME
\getenv source PG_ABS_SRCDIR
\set database regress_latin1 \set encoding LATIN1
\i :source/include/database.sql
\set database regress_euc_jp \set encoding EUC_JP
\i :source/include/database.sql

\c regress_latin1
SET client_encoding = UTF8;
CREATE EXTENSION pg_gpu;
-- The bytes of the first value would be one character in UTF-8.
CREATE TABLE t AS SELECT * FROM (VALUES ('Ã©', '\x0a02c3a9'::bytea), ('z', '')) v(t, message);
SELECT FROM gpu.cache('t');
SET pg_gpu.offload = require;
SELECT reverse(t), t LIKE '__', gpu.pb_text(message, '1:string') FROM t ORDER BY 1;
SELECT offloaded, reason FROM gpu.why($$SELECT FROM t WHERE reverse(t) LIKE '_'$$);
SELECT offloaded, reason FROM gpu.why($$SELECT FROM t WHERE gpu.pb_text(message, '1:string') = ''$$);

\c regress_euc_jp
SET client_encoding = UTF8;
CREATE EXTENSION pg_gpu;
CREATE TABLE t AS SELECT * FROM (VALUES ('日本'), ('z')) v(t);
SELECT FROM gpu.cache('t');
SET pg_gpu.offload = require;
SELECT reverse(t), t LIKE '__', t = '日本' FROM t ORDER BY t;
INSERT INTO t SELECT generate_series(1, 3000);
SELECT FROM gpu.refresh('t');
SELECT offloaded, reason FROM gpu.why($$SELECT FROM t WHERE t LIKE '_'$$);

\c :home
DROP DATABASE regress_latin1;
DROP DATABASE regress_euc_jp;
