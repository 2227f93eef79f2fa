-- Privileges, row security and barrier views hold as they do without offload.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE t (owner text, v text, d int, salary int);
INSERT INTO t VALUES ('regress_reader', '1', 1, 10), ('regress_reader', '2', 2, 20),
					 ('someone', 'secret', 0, 30);
SELECT FROM gpu.cache('t');
CREATE ROLE regress_reader;
CREATE VIEW barrier WITH (security_barrier) AS SELECT v, d FROM t WHERE owner LIKE 'regress%';
GRANT SELECT ON barrier TO regress_reader;
GRANT SELECT (v, d) ON t TO regress_reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (owner = current_user::text COLLATE "C");
CREATE FUNCTION leak(text) RETURNS bool LANGUAGE plpgsql COST 0.001
	AS $$BEGIN RAISE NOTICE 'saw %', $1; RETURN true; END$$;

SET ROLE regress_reader;
SELECT offloaded($$SELECT count(*), sum(10 / d) FROM t WHERE 10 / d > 1$$);
SELECT offloaded($$SELECT sum(initcap(v)::int) FROM t$$);
SELECT offloaded($$SELECT count(*) FROM barrier WHERE 10 / d > 1$$);
SET pg_gpu.offload = require;
SELECT sum(initcap(v)::int) FROM t;
SELECT count(*) FROM t WHERE leak(v);
SELECT count(*) FROM barrier WHERE leak(v);
SELECT sum(salary) FROM t;
SELECT count(*) FROM t WHERE salary > 0;
SELECT * FROM gpu.why('SELECT sum(salary) FROM t');
RESET ROLE;

-- The policy is not offloaded, so nothing that can fail is either: a fallback would betray a row.
ALTER POLICY own ON t USING (length(owner) > 10);
SET ROLE regress_reader;
SELECT offloaded($$SELECT 10 / d FROM t WHERE 10 / d > 1$$);
RESET ROLE;
RESET pg_gpu.offload;
DROP VIEW barrier;
DROP TABLE t;
DROP FUNCTION leak;
DROP ROLE regress_reader;
