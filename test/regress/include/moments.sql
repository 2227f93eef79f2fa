-- Dates and times for the tests of their functions. No result depends on the tzdata version.
\pset format unaligned
\pset tuples_only on
\pset null NULL
SET DateStyle = ISO;
SET TimeZone = 'UTC';

-- Gaps and overlaps of an hour, half an hour and a day, at midnight, and from local mean time.
CREATE VIEW zones (zone) AS VALUES ('UTC'), ('America/New_York'), ('America/Sao_Paulo'),
	('America/Havana'), ('Europe/Dublin'), ('Europe/Moscow'), ('Africa/Monrovia'),
	('Asia/Kathmandu'), ('Australia/Lord_Howe'), ('Pacific/Apia'), ('America/Sitka'), ('<+0330>-3:30');

CREATE TABLE moments (id serial, tz timestamptz, ts timestamp, d date, t time, n int);
SELECT FROM setseed(0.5);
INSERT INTO moments (tz, ts, d, t, n)
SELECT ts, ts, ts, ts, random() * 2000 - 1000 FROM (
	-- Around transitions, as instants and as local times.
	SELECT middle + step * interval '30 min' - early * interval '1 us'
	  FROM unnest('{2024-03-10 05:00, 2024-11-03 04:00, 1883-11-18 15:00, 2018-11-04 02:00,
				   2018-02-18 01:00, 2024-10-27 01:00, 2014-10-25 23:00, 1991-09-28 23:00,
				   1972-01-07 00:14:30, 1985-12-31 21:00, 2024-04-06 20:00, 2024-10-05 21:00,
				   2011-12-30 05:00, 2011-12-31 00:00, 1867-10-19 00:31:13, 1867-10-18 15:31:13,
				   2437-11-01 04:00, 2500-01-01 00:00, 2500-03-14 05:00, 9999-11-07 04:00
				  }'::timestamp[]) middle, generate_series(-13, 13) step, generate_series(0, 1) early
	UNION ALL
	-- Around the turns of years, and the ends of February.
	SELECT make_date(year, month, 1) + day + time '12:00'
	  FROM unnest('{-1001,-1000,-101,-100,-11,-10,-2,-1,1,1900,2000,2001,2021,2024}'::int[]) year,
		   unnest('{1,3}'::int[]) month, generate_series(-3, 3) day
	UNION ALL
	SELECT start + (random() * days)::int + random() * interval '24 hours'
	  FROM (VALUES (date '1960-01-01', 30000), ('1800-01-01', 400000), ('4700-01-01 BC', 100000000))
			   spans (start, days), generate_series(1, 150)
) instants (ts);
INSERT INTO moments (tz, ts, d, t, n) VALUES
	(NULL, NULL, NULL, NULL, NULL),
	('9999-12-31 23:59:59.999999', '9999-12-31 23:59:59.999999', '9999-12-31', '24:00', 0),
	('infinity', 'infinity', 'infinity', '00:00', 1),
	('-infinity', '-infinity', '-infinity', '23:59:59.999999', -1);
SELECT FROM gpu.cache('moments');

-- Selects a pattern once for each word, in a session of the given time zone.
CREATE FUNCTION each_of(pattern text, words text[], zone text DEFAULT 'UTC', filter text DEFAULT 'true')
RETURNS text LANGUAGE plpgsql SET TimeZone = 'UTC' AS $$
BEGIN
	PERFORM set_config('TimeZone', zone, true);
	RETURN offloaded(format('SELECT id, %s FROM moments WHERE %s',
		(SELECT string_agg(format(pattern, word), ', ') FROM unnest(words) word), filter));
END $$;
