-- Partitions share a dictionary for each column, so that what needs one works across them.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set ECHO none
\getenv source PG_ABS_SRCDIR
\i :source/include/await.sql
\set ECHO all
CREATE COLLATION partitions_en (locale = 'en_US.UTF-8');
CREATE TABLE p (k int, s text COLLATE partitions_en) PARTITION BY LIST (k);
CREATE TABLE p_tiny PARTITION OF p FOR VALUES IN (0);
CREATE TABLE p_1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p_2 (s text COLLATE partitions_en, k int);
ALTER TABLE p ATTACH PARTITION p_2 FOR VALUES IN (2);
INSERT INTO p SELECT 0, 'Only ' || n FROM generate_series(1, 5) n;
INSERT INTO p SELECT 1, (ARRAY['b', 'A', 'a', NULL])[1 + n % 4] FROM generate_series(1, 2000) n;
INSERT INTO p SELECT 2, (ARRAY['c', 'a', 'B'])[1 + n % 3] FROM generate_series(1, 1000) n;
SELECT FROM gpu.cache('p');

CREATE VIEW encodings AS
SELECT string_agg(relation || ' ' || encoding, ', ' ORDER BY relation::text)
  FROM gpu.cached_columns WHERE column_name = 's';
CREATE FUNCTION uses_dictionary(tab text DEFAULT 'p') RETURNS SETOF text LANGUAGE sql AS $$
	SELECT offloaded(format(query, tab)) || CASE WHEN heap > 0 THEN ', partly from the heap' ELSE '' END
	  FROM unnest(ARRAY['SELECT s, count(*) FROM %s GROUP BY s',
						'SELECT upper(s), count(*) FROM %s WHERE s !~ ''3'' GROUP BY 1',
						'SELECT s, k FROM %s ORDER BY s, k LIMIT 1500']) query,
		   pages(format(query, tab))
$$;
TABLE encodings;
SELECT uses_dictionary();
SELECT uses_dictionary('p_2');

-- New strings in changed pages, and in a partition that is loaded afresh.
UPDATE p SET s = 'Changed' WHERE s = 'Only 1';
SELECT uses_dictionary();
TRUNCATE p_1;
INSERT INTO p SELECT 1, 'Reloaded ' || n % 3 FROM generate_series(1, 2000) n;
SELECT uses_dictionary();
SELECT FROM gpu.refresh('p');
SELECT uses_dictionary();

-- Tables that come with a dictionary of their own, or with none.
CREATE TABLE p_3 AS SELECT 3 AS k, (ARRAY['z', 'a'])[1 + n % 2] COLLATE partitions_en AS s
					  FROM generate_series(1, 5000) n;
CREATE TABLE p_4 AS SELECT 4 AS k, ('unique ' || n) COLLATE partitions_en AS s
					  FROM generate_series(1, 500) n;
SELECT FROM gpu.cache('p_3'), gpu.cache('p_4') p_4;
TABLE encodings;
BEGIN;
ALTER TABLE p ATTACH PARTITION p_3 FOR VALUES IN (3);
ALTER TABLE p ATTACH PARTITION p_4 FOR VALUES IN (4);
SELECT uses_dictionary();
COMMIT;
SELECT FROM gpu.refresh('p');
TABLE encodings;
SELECT uses_dictionary();

-- One that leaves takes nothing from the others.
ALTER TABLE p DETACH PARTITION p_3;
SELECT FROM gpu.refresh('p_3');
SELECT uses_dictionary('p_3');
SELECT uses_dictionary();

-- When most entries are dead, the load of one partition moves them all to a new dictionary.
CREATE TABLE p_many PARTITION OF p FOR VALUES IN (5);
INSERT INTO p SELECT 5, 'Many ' || n FROM generate_series(1, 20000) n;
SELECT FROM gpu.refresh('p');
SELECT uses_dictionary();
DROP TABLE p_many;
SELECT sum(bytes) AS with_dead FROM gpu.cached_columns WHERE relation <> 'p_3'::regclass \gset
SELECT now() AS before \gset
SELECT FROM gpu.refresh('p_2');
CALL await(format('min(last_refresh) > %L FROM gpu.cached_tables WHERE parent IS NOT NULL', :'before'));
SELECT uses_dictionary();
SELECT sum(bytes) < :with_dead / 2 FROM gpu.cached_columns WHERE relation <> 'p_3'::regclass;

-- A large partition of distinct strings has no dictionary, and then neither has the whole.
CREATE TABLE p_diverse PARTITION OF p FOR VALUES IN (6);
INSERT INTO p SELECT 6, n FROM generate_series(1, 70000) n;
SELECT FROM gpu.refresh('p');
TABLE encodings;
SELECT offloaded('SELECT s, count(*) FROM p GROUP BY s HAVING count(*) > 1');
SELECT offloaded($$SELECT count(*) FROM p WHERE initcap(s) ~ '^Only'$$);
SELECT offloaded($$SELECT count(*) FROM p WHERE initcap(s) ~ '^Only' AND k < 6$$);

-- A new partition is too small to judge by, so it joins a large dictionary that has paid.
CREATE TABLE grown (k int, s text) PARTITION BY LIST (k);
CREATE TABLE grown_old PARTITION OF grown FOR VALUES IN (0);
INSERT INTO grown SELECT 0, n FROM generate_series(1, 40000) n;
SELECT FROM gpu.cache('grown');
INSERT INTO grown SELECT 0, n % 66000 FROM generate_series(1, 120000) n;
ANALYZE grown;
SELECT FROM gpu.refresh('grown');
CREATE TABLE grown_new AS SELECT 1 AS k, 'new ' || n AS s FROM generate_series(1, 3) n;
ALTER TABLE grown ATTACH PARTITION grown_new FOR VALUES IN (1);
SELECT FROM gpu.refresh('grown');
SELECT offloaded($$SELECT count(*) FROM grown WHERE initcap(s) ~ '^New'$$);

-- Without ranks, sort keys order the strings. A query asks for them in every partition.
CREATE TABLE keyed (k int, s text) PARTITION BY LIST (k);
CREATE TABLE keyed_0 PARTITION OF keyed FOR VALUES IN (0);
CREATE TABLE keyed_1 (s text, k int);
ALTER TABLE keyed ATTACH PARTITION keyed_1 FOR VALUES IN (1);
INSERT INTO keyed SELECT (n > 100)::int, chr(65 + n % 2 * 32) || n FROM generate_series(1, 70000) n;
SELECT FROM gpu.cache('keyed');
\set by_icu '$$SELECT s FROM keyed ORDER BY s COLLATE "und-x-icu" LIMIT 300$$'
SELECT FROM gpu.why(:by_icu);
SELECT FROM gpu.refresh('keyed');
UPDATE keyed SET s = '_' || s WHERE s IN ('a1', 'a101');
SELECT offloaded(:by_icu);

DROP VIEW encodings;
DROP TABLE p, p_3, grown, keyed;
DROP PROCEDURE await;
DROP FUNCTION uses_dictionary;
DROP COLLATION partitions_en;
