-- Date and time functions follow the session's settings, and leave errors to PostgreSQL.
\pset format unaligned
\pset tuples_only on
\pset null NULL
SET DateStyle = ISO;
SET TimeZone = 'UTC';
CREATE TABLE t (id int, tz timestamptz, ts timestamp, d date, t time, unit text);
INSERT INTO t VALUES
	(1, '2020-06-30 23:30', '2020-06-30 23:30', '2020-07-01', '23:30', 'day'),
	(2, 'infinity', 'infinity', 'infinity', NULL, 'day'),
	(3, '294276-12-31 23:59:59', '294276-12-31 23:59:59', '5874897-12-31', NULL, 'day'),
	(4, '4714-11-24 BC', '4714-11-24 BC', '4714-11-24 BC', NULL, 'day');
SELECT FROM gpu.cache('t');

-- One generic plan, under changing zones, abbreviations and parameters.
SET pg_gpu.offload = require;
SET plan_cache_mode = force_generic_plan;
PREPARE report(text, text, interval) AS
	SELECT tz::date, date_trunc($1, tz), tz AT TIME ZONE $2, ts + $3, d > tz FROM t WHERE id = 1;
EXECUTE report('day', 'EST', '1 day');
SET TimeZone = 'Asia/Tokyo';
SET timezone_abbreviations = 'Australia';
EXECUTE report('month', 'EST', '-1 month');
SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE;
EXECUTE report('hour', 'Europe/Paris', '1 min');
EXECUTE report(NULL, NULL, NULL);
SET pg_gpu.offload = force;
EXECUTE report('fortnight', 'UTC', '0');
EXECUTE report('day', 'Mars/Olympus', '0');
RESET timezone_abbreviations;
SET TimeZone = 'UTC';

-- The ends of the range are offloaded while every step stays inside it.
SELECT offloaded($$SELECT ts::date, date_trunc('day', tz), extract(week FROM ts), date_part('isoyear', ts) FROM t$$);
SELECT offloaded($$SELECT extract(year FROM ts) FROM t$$);
SELECT offloaded($$SELECT extract(epoch FROM ts) FROM t WHERE id = 3$$);
SELECT offloaded($$SELECT extract(month FROM d) FROM t$$);
SELECT offloaded($$SELECT d + id FROM t WHERE id < 3$$);
SELECT offloaded($$SELECT (tz - interval '300 years') AT TIME ZONE 'AAA3BBB,M3.2.0,M11.1.0' FROM t WHERE id = 1$$);
SELECT ts + interval '1 s' FROM t;
SELECT tz - interval '1 month' FROM t;
SELECT ts + interval '2147483647 days' FROM t WHERE id = 1;
\set VERBOSITY sqlstate \\ -- the message differs between versions
SELECT ts - interval '-2147483648 months' FROM t WHERE id = 1;
\set VERBOSITY default
SELECT date_trunc('year', ts) FROM t;
SELECT date_bin('3 days', ts, '2000-01-01') FROM t;
SELECT ts AT TIME ZONE 'America/New_York' FROM t;
SELECT d::timestamp FROM t;
SELECT d + 1 FROM t;
SELECT d - id FROM t WHERE id = 4;
SELECT d - date '2000-01-01' FROM t;

-- What stays with PostgreSQL, and why.
SELECT e, reason
  FROM unnest(ARRAY['date_trunc(''dow'', ts)', 'extract(hour FROM d)', 'extract(day FROM t)',
					'extract(timezone FROM ts)', 'extract(julian FROM ts)', 'date_trunc(unit, ts)',
					'tz AT TIME ZONE unit', 'tz AT TIME ZONE ''nowhere''',
					'tz AT TIME ZONE interval ''1 day''',
					'date_bin(''1 month'', ts, ''2000-01-01'')', 'date_bin(''0'', ts, ''2000-01-01'')',
					'date_bin(''1 day'', ts, ts)']) e,
	   gpu.why(format('SELECT FROM t WHERE (%s) IS NULL', e))
 WHERE operation = 'filter';

DROP TABLE t;
