-- Comparisons between date, timestamp and timestamptz.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/moments.sql
\set ECHO all
\set operators '{=,<>,<,<=,>,>=,IS DISTINCT FROM}'

-- Between columns.
SELECT each_of('d %1$s ts, ts %1$s d, d %1$s tz, tz %1$s d, ts %1$s tz, tz %1$s ts', :'operators', zone),
	   count(*)
  FROM zones GROUP BY 1;

-- With a constant: in a gap, in an overlap, on a skipped day, and at the ends of the range.
SELECT each_of(format($$d %%1$s %1$L::timestamp, %1$L::timestamptz %%1$s d, d %%1$s %1$L::timestamptz,
						ts %%1$s %1$L::date, ts %%1$s %1$L::timestamptz, %1$L::timestamptz %%1$s ts,
						%1$L::date %%1$s tz, tz %%1$s %1$L::timestamp$$, constant),
			   :'operators', zone), count(*)
  FROM (VALUES ('UTC', '2024-03-10'), ('UTC', '2024-03-10 00:00:00.000001'), ('UTC', 'infinity'),
			   ('America/New_York', '-infinity'), ('America/New_York', NULL),
			   ('America/New_York', '2024-03-10 02:30'), ('America/New_York', '2024-03-10 03:00'),
			   ('America/New_York', '2024-11-03 01:30-04'), ('America/New_York', '2024-01-01 12:00'),
			   ('America/New_York', '4714-11-24 BC'), ('Asia/Tokyo', '294276-12-31 23:59:59'),
			   ('America/Sao_Paulo', '2018-11-04'), ('America/Havana', '2024-11-03 00:00-04'),
			   ('America/Havana', '2024-11-03'), ('Pacific/Apia', '2011-12-31'),
			   ('America/Sitka', '1867-10-19')) cases (zone, constant)
 GROUP BY 1;
SELECT each_of($$ts %1$s date '300000-01-01', tz %1$s date '300000-01-01',
				 tz %1$s timestamp '4714-11-24 BC'$$, :'operators', 'Asia/Tokyo');
SELECT each_of('%s', ARRAY[$$d = ANY ('{2011-12-30,2011-12-31 12:00,NULL}'::timestamptz[])$$,
						   $$d <> ALL ('{2024-03-10,2024-03-09 12:00}'::timestamp[])$$,
						   $$tz < ANY ('{2011-12-30,1900-01-01}'::date[])$$,
						   $$ts = ANY ('{2024-03-10,2011-12-31}'::date[])$$,
						   $$nullif(d, timestamp '2024-03-10')$$, $$nullif(d, tz)$$,
						   $$ts > now() - interval '100 years 1 day'$$], 'Pacific/Apia');

-- The constant is converted, not the column: these dates have no timestamp.
CREATE TABLE shipments AS SELECT date '1998-09-01' + n AS d FROM generate_series(0, 3) n;
INSERT INTO shipments VALUES ('300000-01-01'), ('5874897-12-31'), ('infinity');
SELECT FROM gpu.cache('shipments');
SELECT offloaded($$SELECT d FROM shipments WHERE d <= date '1998-12-01' - interval '90 day'$$);
SELECT offloaded($$SELECT d FROM shipments WHERE d > timestamptz '1998-09-03 12:00'$$);

DROP TABLE moments, shipments;
DROP VIEW zones;
DROP FUNCTION each_of;
