\set ECHO none
-- Makes the database :database afresh, in :encoding, so that tests in it give the same output
-- whatever the server's locale and its background work.
SET client_min_messages = warning;
DROP DATABASE IF EXISTS :"database";
RESET client_min_messages;
CREATE DATABASE :"database" TEMPLATE template0 ENCODING :'encoding' LOCALE 'C' LOCALE_PROVIDER libc;

-- As pg_regress sets them in a database of its own making.
ALTER DATABASE :"database" SET lc_messages = 'C';
ALTER DATABASE :"database" SET lc_monetary = 'C';
ALTER DATABASE :"database" SET lc_numeric = 'C';
ALTER DATABASE :"database" SET lc_time = 'C';
ALTER DATABASE :"database" SET bytea_output = hex;
ALTER DATABASE :"database" SET timezone_abbreviations = 'Default';

-- The tests count changed pages, so only they may refresh a table.
ALTER DATABASE :"database" SET pg_gpu.debug_manual_refresh = on;

-- Without counts, autovacuum neither vacuums nor analyzes anything here. It would change plans, and
-- the snapshot of an ANALYZE, even of a catalog, keeps new pages out of the cache. The tests' own
-- sessions get their counts back through PGOPTIONS.
ALTER DATABASE :"database" SET track_counts = off;
\set ECHO all
