-- Offloaded date and time functions give PostgreSQL's values, in any time zone.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/moments.sql
\set ECHO all
\set clock 'microseconds,milliseconds,second,minute,hour'
\set calendar 'day,week,month,quarter,year,decade,century,millennium'
\set cyclic 'day,week,month,quarter,dow,isodow,doy'
\set growing 'year,isoyear,decade,century,millennium,epoch'
\set offsets 'timezone,timezone_hour,timezone_minute'

-- Truncation. A date is truncated as a timestamptz.
SELECT each_of('date_trunc(%L, ts)', ('{' || :'clock' || ',' || :'calendar' || '}')::text[],
			   filter => $$ts > '4000-01-01 BC' OR NOT isfinite(ts)$$);
SELECT each_of('date_trunc(%1$L, tz), date_trunc(%1$L, d)',
			   ('{' || :'clock' || ',' || :'calendar' || '}')::text[], zone,
			   $$ts > '4000-01-01 BC' OR NOT isfinite(ts)$$), count(*)
  FROM zones GROUP BY 1;
SELECT each_of($$date_trunc('hour', tz, %1$L), date_trunc('day', tz, %1$L), date_trunc('month', tz, %1$L)$$,
			   ARRAY(TABLE zones) || '{EST,edt,MSK,CET,utc+3}', 'Asia/Tokyo');
SELECT each_of($$date_bin(%1$L, ts, '2001-02-03 04:05:06.7'), date_bin(%1$L, tz, '0100-01-01 BC')$$,
			   '{1 us,7 ms,15 min,1 day,1 day -1 hour,52 weeks}', 'America/New_York');

-- Extraction. An infinite year is a numeric that the engine lacks.
SELECT each_of('extract(%1$L FROM ts), date_part(%1$L, ts), date_part(%1$L, d)',
			   ('{' || :'clock' || ',' || :'cyclic' || '}')::text[]);
SELECT each_of('extract(%L FROM d)', ('{' || :'cyclic' || '}')::text[]);
SELECT each_of('extract(%1$L FROM t), date_part(%1$L, t)', ('{epoch,' || :'clock' || '}')::text[]);
SELECT each_of('extract(%1$L FROM ts), extract(%1$L FROM d), extract(julian FROM d)',
			   ('{' || :'growing' || '}')::text[], filter => 'isfinite(d)');
SELECT each_of('date_part(%1$L, ts), date_part(%1$L, d)', ('{julian,' || :'growing' || '}')::text[]);
SELECT each_of('extract(%1$L FROM tz), date_part(%1$L, tz)',
			   ('{' || :'clock' || ',' || :'cyclic' || ',' || :'offsets' || '}')::text[], zone), count(*)
  FROM zones GROUP BY 1;
SELECT each_of($$extract(%1$L FROM tz), date_part(%1$L, tz), date_part('julian', tz)$$,
			   ('{' || :'growing' || '}')::text[], zone, 'isfinite(tz)'), count(*)
  FROM zones GROUP BY 1;

-- Units as people spell them.
SELECT each_of('date_trunc(%1$L, ts), date_part(%1$L, tz)',
			   '{DAY,Days,d,mon,mons,qtr,y,yrs,w,h,hr,m,mins,s,secs,ms,msec,us,microsecondsXYZ}');

-- Casts.
SELECT each_of('%s', '{tz::date,tz::time,tz::timestamp,ts::date,ts::time,ts::timestamptz,
					   d::timestamp,d::timestamptz,date(tz)}', zone), count(*)
  FROM zones GROUP BY 1;
SELECT each_of('ts::timestamp(%1$s), tz::timestamptz(%1$s), t::time(%1$s)', '{0,1,3,5}');

-- AT TIME ZONE: names, fixed abbreviations, those whose meaning has changed, and offsets.
SELECT each_of('tz AT TIME ZONE %1$L, ts AT TIME ZONE %1$L',
			   ARRAY(TABLE zones) || '{europe/PARIS,EST,edt,CET,Z,MSK,msk,LHDT,VET,utc+3,+05:45}',
			   'Asia/Tokyo');
SELECT each_of('timezone(interval %1$L, tz), timezone(interval %1$L, ts)', '{0,5:45,-8:00:01.9}');
SELECT each_of('tz AT TIME ZONE %1$L, ts AT TIME ZONE %1$L', '{"AAA3BBB,M3.2.0/0,M11.1.0/-1"}',
			   filter => $$ts > '1801-01-01'$$);

-- Arithmetic.
SELECT each_of('ts + interval %1$L, d - interval %1$L, interval %1$L + d',
			   '{0,1 us,-36 hours,1 day,1 month,-13 months,1 year -3 days 04:05:06}');
SELECT each_of('tz + interval %1$L, tz - interval %1$L',
			   '{24 hours,1 day,1 month,6 months -1 day 00:30}', zone), count(*)
  FROM zones GROUP BY 1;
SELECT each_of('%s', '{d + 1,d - 30,7 + d,d + 0}');
SELECT each_of('%s', $${d + n,d - n,n + d,date '2000-02-28' + n,d + t,d - date '1970-01-01',
						d - tz::date,current_date - d}$$, 'Pacific/Apia', 'isfinite(d)');

-- Nested, as keys, and over groups.
SET TimeZone = 'America/New_York';
SELECT offloaded($$SELECT extract(hour FROM tz), extract(dow FROM d), count(*) > 0 FROM moments
				   WHERE ts::date = '2024-03-10' GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 5$$);
SELECT offloaded($$SELECT date_trunc('month', tz AT TIME ZONE 'UTC')::date, count(*), max(ts)::date,
						  extract(day FROM min(tz))
					 FROM moments GROUP BY 1 HAVING max(d) + 1 > min(ts) ORDER BY 1 DESC LIMIT 20$$);
SELECT offloaded($$SELECT tz::date, sum(extract(second FROM t)) FROM moments GROUP BY 1 ORDER BY 1 LIMIT 20$$);
SELECT offloaded($$SELECT extract(year FROM d), count(*) FROM moments WHERE isfinite(d)
				   GROUP BY 1 ORDER BY 1 LIMIT 20$$);

DROP TABLE moments;
DROP VIEW zones;
DROP FUNCTION each_of;
