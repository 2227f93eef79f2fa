-- A whole schema is cached with one call, later tables included.
\pset format unaligned
\pset tuples_only on
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/await.sql
\set ECHO all

CREATE ROLE regress_admin;
CREATE ROLE regress_dbt;
CREATE SCHEMA "My Marts" AUTHORIZATION regress_admin;
CREATE SCHEMA elsewhere;
GRANT ALL ON SCHEMA "My Marts" TO regress_dbt;
SET search_path = "My Marts", public;
CREATE TABLE early AS SELECT generate_series(1, 1000) AS n;
CREATE TABLE narrow AS SELECT 1 AS a, 2 AS b;
CREATE UNLOGGED TABLE scratch (n int);
CREATE VIEW seen AS TABLE early;
CREATE TABLE parts (n int) PARTITION BY LIST (n);
CREATE TABLE elsewhere.part_1 PARTITION OF parts FOR VALUES IN (1);
SELECT FROM gpu.cache('narrow', '{a}');
CREATE VIEW public.cached AS
SELECT string_agg(concat_ws(' in ', relation, parent), ', ' ORDER BY relation::text) FROM gpu.cached_tables;
\set loaded 'CALL await($$bool_and(state = ''ready'') FROM gpu.cached_tables$$)'

-- The caller needs the grant, and must own the schema.
SET ROLE regress_admin;
SELECT gpu.cache_schema('"My Marts"');
RESET ROLE;
GRANT EXECUTE ON FUNCTION gpu.cache_schema, gpu.uncache_schema TO regress_admin;
SET ROLE regress_admin;
SELECT gpu.cache_schema('elsewhere');
SELECT gpu.uncache_schema('elsewhere');
SET ROLE regress_dbt;
INSERT INTO gpu.schema_dump VALUES ('My Marts'), ('missing'), ('pg_catalog');
SET ROLE regress_admin;
BEGIN;
SELECT gpu.cache_schema('"My Marts"');
ROLLBACK;
SELECT count(*) FROM gpu.cached_schemas;
SELECT gpu.cache_schema('"My Marts"');
SELECT gpu.cache_schema('"My Marts"');
TABLE gpu.cached_schemas;
RESET ROLE;
:loaded;
TABLE cached;
SELECT offloaded('SELECT sum(n) FROM early');

-- A table's own registration comes first.
SELECT column_name FROM gpu.cached_columns WHERE relation = 'narrow'::regclass;

-- dbt builds a table anew, as a role that may call nothing of pg_gpu's.
SET ROLE regress_dbt;
CREATE TABLE x AS SELECT generate_series(1, 10) AS n;
BEGIN;
CREATE TABLE x__dbt_tmp AS SELECT generate_series(1, 2000) AS n;
ALTER TABLE x RENAME TO x__dbt_backup;
ALTER TABLE x__dbt_tmp RENAME TO x;
COMMIT;
DROP TABLE x__dbt_backup;
:loaded;
SELECT offloaded('SELECT n FROM x');
RESET ROLE;

-- Other ways in, and tables that cannot be cached.
CREATE MATERIALIZED VIEW summary AS SELECT count(*) FROM early;
CREATE TABLE bare ();
CREATE UNLOGGED TABLE unlogged (n int);
CREATE TABLE part_2 PARTITION OF parts FOR VALUES IN (2);
CREATE TABLE elsewhere.moved AS SELECT 1 AS n;
ALTER TABLE elsewhere.moved SET SCHEMA "My Marts";
ALTER TABLE scratch SET LOGGED;
:loaded;
TABLE cached;
SELECT offloaded('TABLE moved');
DROP MATERIALIZED VIEW summary;
DROP TABLE bare, unlogged;

-- Ways out. A detached partition follows its own schema.
ALTER TABLE moved SET SCHEMA elsewhere;
ALTER TABLE scratch SET UNLOGGED;
ALTER TABLE parts DETACH PARTITION elsewhere.part_1;
ALTER TABLE parts DETACH PARTITION part_2;
SELECT gpu.uncache('early');
CALL await($$offloaded('TABLE elsewhere.moved') LIKE 'not%'$$);
:loaded;
TABLE cached;
SELECT offloaded('SELECT sum(n) FROM early');
SELECT * FROM gpu.registrations ORDER BY relation::text;

-- It goes with the schema's new name, and not with the old.
ALTER SCHEMA "My Marts" RENAME TO marts;
CREATE SCHEMA "My Marts";
CREATE TABLE "My Marts".other (n int);
CREATE TABLE marts.later AS SELECT 1 AS n;
RESET search_path;
TABLE gpu.cached_schemas;
:loaded;
TABLE cached;

-- Undoing it leaves the tables that gpu.cache was called on.
SELECT gpu.uncache_schema('marts');
SELECT gpu.uncache_schema('marts');
TABLE cached;
TABLE gpu.registrations;
SELECT offloaded('TABLE marts.x');

SELECT gpu.cache_schema('"My Marts"');
DROP SCHEMA "My Marts" CASCADE;
CREATE SCHEMA "My Marts";
SELECT count(*) FROM gpu.cached_schemas;

SELECT gpu.cache_schema('pg_catalog');
SELECT gpu.cache_schema('gpu');
SELECT gpu.cache_schema('missing');
SELECT gpu.cache_schema(0);
SELECT gpu.cache_schema(NULL);
BEGIN READ ONLY;
SELECT gpu.cache_schema('marts');
ROLLBACK;

SET client_min_messages = warning;
DROP VIEW cached;
DROP SCHEMA "My Marts", marts, elsewhere CASCADE;
DROP PROCEDURE await;
DROP OWNED BY regress_admin, regress_dbt;
DROP ROLE regress_admin, regress_dbt;
