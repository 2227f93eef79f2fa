-- Pages that were loaded with no rows, before a dictionary was chosen, do not count against it.
CREATE TABLE emptied (id int, v text) WITH (autovacuum_enabled = off, vacuum_truncate = off);
INSERT INTO emptied SELECT i, 'v' || i % 5 FROM generate_series(1, 20000) i;
DELETE FROM emptied;
CALL await_older_snapshots();
VACUUM emptied;
SELECT gpu.cache('emptied');
INSERT INTO emptied SELECT i, 'v' || i % 5 FROM generate_series(1, 2000) i;
SELECT gpu.refresh('emptied');

SELECT encoding FROM gpu.cached_columns WHERE relation = 'emptied'::regclass AND column_name = 'v';
SELECT offloaded('SELECT upper(v), count(*) FROM emptied GROUP BY 1'),
	   heap FROM pages('SELECT count(v) FROM emptied');

DROP TABLE emptied;
