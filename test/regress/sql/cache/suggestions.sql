-- gpu.suggestions ranks the uncached tables by the rows that sequential scans have read.
\pset format unaligned
\pset tuples_only on
SET max_parallel_workers_per_gather = 0;

CREATE SCHEMA "it's";
CREATE TABLE "it's"."Mixed ""Bag""" AS
SELECT n AS id, n % 10 AS small, nullif(n % 1000, 0)::bigint AS sparse, 'kind ' || n % 7 AS kind,
	   md5(n::text) AS hash, (n / 100.0)::numeric(10, 2) AS price, sqrt(n) AS root,
	   date '2024-01-01' + n % 300 AS day
  FROM generate_series(1, 20000) n;
CREATE TABLE parts (n int, s text) PARTITION BY RANGE (n);
CREATE TABLE part_1 PARTITION OF parts FOR VALUES FROM (0) TO (8000);
CREATE TABLE part_2 PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT n, 'v' || n % 5 FROM generate_series(0, 23999) n;
CREATE TABLE unread AS SELECT generate_series(1, 20000) AS n;
CREATE TABLE peeked AS TABLE unread WITH NO DATA;
CREATE UNLOGGED TABLE unlogged AS SELECT generate_series(1, 20000) AS n;
CREATE TABLE small AS SELECT generate_series(1, 5000) AS n;
INSERT INTO peeked SELECT generate_series(1, 20000);
ANALYZE "it's"."Mixed ""Bag""", parts, unread, peeked, unlogged, small;
DO $$
BEGIN
	FOR i IN 1 .. 3 LOOP
		PERFORM count(*) FROM "it's"."Mixed ""Bag""";
		PERFORM FROM peeked LIMIT 10;
	END LOOP;
	PERFORM count(*) FROM parts;
	PERFORM count(*) FROM unlogged;
	PERFORM count(*) FROM small;
END $$;
SELECT FROM pg_stat_force_next_flush();
SELECT relation, rows, scans, rows_read, rows_written, command FROM gpu.suggestions;

-- Building indexes does not make a table worth caching, but a query besides does.
CREATE TABLE indexed AS SELECT generate_series(1, 20000) AS n;
CREATE INDEX ON indexed (n);
CREATE INDEX ON indexed ((-n));
SELECT FROM pg_stat_force_next_flush();
SELECT count(*) FROM gpu.suggestions WHERE relation = 'indexed'::regclass;
SELECT sum(n) FROM indexed;
SELECT FROM pg_stat_force_next_flush();
SELECT count(*) FROM gpu.suggestions WHERE relation = 'indexed'::regclass;
DROP TABLE indexed;

-- A user sees only the tables that they may read, and none with a policy.
CREATE ROLE regress_reader;
CREATE TABLE guesses AS SELECT relation::oid, bytes FROM gpu.suggestions;
GRANT SELECT ON guesses TO regress_reader;
SET ROLE regress_reader;
SELECT count(*) FROM gpu.suggestions;
RESET ROLE;
GRANT SELECT (n) ON parts TO regress_reader;
SET ROLE regress_reader;

-- The statistics of a column that they may not read are not used.
SELECT s.relation, s.bytes > g.bytes FROM gpu.suggestions s JOIN guesses g ON g.relation = s.relation;
RESET ROLE;
ALTER TABLE parts ENABLE ROW LEVEL SECURITY;
SET ROLE regress_reader;
SELECT count(*) FROM gpu.suggestions;
RESET ROLE;

-- What is cached is left out.
SELECT FROM gpu.cache('part_1');
SELECT relation, rows FROM gpu.suggestions;
BEGIN;
SELECT FROM gpu.cache_schema('"it''s"');
SELECT relation FROM gpu.suggestions;
ROLLBACK;

-- The commands work, and the memory is as guessed, within a fifth.
SELECT command FROM gpu.suggestions \gexec
SELECT count(*) FROM gpu.suggestions;
SELECT g.relation::regclass, sum(c.bytes) / g.bytes BETWEEN 0.8 AND 1.2
  FROM guesses g JOIN gpu.cached_tables c ON g.relation = coalesce(c.parent, c.relation)
 GROUP BY g.relation, g.bytes ORDER BY 1;

DROP TABLE "it's"."Mixed ""Bag""", parts, unread, peeked, unlogged, small, guesses;
DROP SCHEMA "it's";
DROP ROLE regress_reader;
