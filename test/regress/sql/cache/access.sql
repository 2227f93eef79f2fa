-- Who may cache a table, and what the views tell of it.
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_owner;
CREATE ROLE regress_member IN ROLE regress_owner;
CREATE ROLE regress_stranger;
CREATE TABLE t AS SELECT n AS id, n AS salary, 'name ' || n AS name FROM generate_series(1, 1000) n;
ALTER TABLE t OWNER TO regress_owner;
CREATE VIEW seen AS
	SELECT (SELECT count(*) FROM gpu.registrations) AS registrations,
		   (SELECT count(*) FROM gpu.cached_tables) AS tables,
		   ARRAY(SELECT column_name FROM gpu.cached_columns ORDER BY 1) AS columns;
GRANT SELECT ON seen TO PUBLIC;

-- Neither ownership nor the grant is enough by itself, whatever else the user may do to the table.
SET ROLE regress_owner;
SELECT gpu.cache('t');
SELECT gpu.refresh('t');
SELECT gpu.uncache('t');
RESET ROLE;
GRANT EXECUTE ON FUNCTION gpu.cache, gpu.refresh, gpu.uncache TO regress_owner, regress_stranger;
GRANT ALL ON t TO regress_stranger;
SET ROLE regress_stranger;
SELECT gpu.cache('t');
SET ROLE regress_member;
SELECT gpu.cache('t');
TABLE seen;
RESET ROLE;

-- Nor is there another way in.
REVOKE ALL ON t FROM regress_stranger;
SET ROLE regress_stranger;
TABLE gpu.registration_store;
INSERT INTO gpu.registration_dump VALUES ('public.t', '{id}');
SET pg_gpu.debug_pauses = on;

-- The views, even under a superuser's view, follow the caller's privileges.
TABLE seen;
SELECT count(*) FROM gpu.registration_dump;
RESET ROLE;
GRANT INSERT, UPDATE, DELETE ON t TO regress_stranger;
SET ROLE regress_stranger;
TABLE seen;
RESET ROLE;
GRANT SELECT (id) ON t TO regress_stranger;
SET ROLE regress_stranger;
TABLE seen;

-- A plan that was offloaded once is checked again at each execution.
SET pg_gpu.offload = require;
PREPARE total AS SELECT sum(id) FROM t;
EXECUTE total;
RESET ROLE;
REVOKE SELECT (id) ON t FROM regress_stranger;
SET ROLE regress_stranger;
EXECUTE total;
SELECT count(*) FROM t;

-- It follows a policy that appears later, and the role that runs it.
RESET ROLE;
GRANT SELECT ON t TO regress_stranger;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON t USING (id <= 10);
EXECUTE total;
SET ROLE regress_stranger;
EXECUTE total;
TABLE seen;
SET row_security = off;
EXECUTE total;
RESET row_security;
SET ROLE regress_owner;
EXECUTE total;
TABLE seen;
ALTER TABLE t FORCE ROW LEVEL SECURITY;
EXECUTE total;
TABLE seen;
DROP POLICY few ON t;
EXECUTE total;
RESET ROLE;

-- A view reads with its owner's rights, unless it says otherwise.
ALTER TABLE t DISABLE ROW LEVEL SECURITY;
REVOKE SELECT ON t FROM regress_stranger;
CREATE VIEW lent AS SELECT id FROM t WHERE salary <= 100;
GRANT SELECT ON lent TO regress_stranger;
SET ROLE regress_stranger;
SELECT offloaded('SELECT sum(id) FROM lent');
TABLE seen;
RESET ROLE;
ALTER VIEW lent SET (security_invoker);
SET ROLE regress_stranger;
SELECT sum(id) FROM lent;
RESET ROLE;

RESET pg_gpu.offload;
DROP VIEW seen, lent;
DROP OWNED BY regress_owner, regress_stranger;
DROP ROLE regress_owner, regress_member, regress_stranger;
