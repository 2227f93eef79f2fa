-- Statements whose requests altered_requests.py records: every kind of request, column and operator.
CREATE EXTENSION pg_gpu;
CREATE TABLE t AS
SELECT n AS i, nullif(n % 7, 3)::int2 AS k, n / 3.0::float8 AS f, (n / 4.0)::numeric(9, 2) AS d,
       round(n / 7.0, n % 4) AS m, nullif('v' || n % 5, 'v2') AS s, repeat(md5(n::text), n % 3) AS u,
       timestamptz '2020-01-01 UTC' + n * interval '37 hours' AS ts,
       '\x08'::bytea || set_byte('\x00', 0, n % 100) || '\x12050a036162631a03010203' AS pb,
       jsonb_build_object('a', jsonb_build_array(n, 'x', 0.5)) AS j, ARRAY[n % 7, 1] AS l
  FROM generate_series(1, 300) n;
CREATE TABLE p (i int, s text) PARTITION BY HASH (i);
CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO p SELECT i, s FROM t;
CREATE TABLE long AS SELECT repeat('x', 1100000) AS s;
SELECT gpu.cache('t'), gpu.cache('p'), gpu.cache('long');
UPDATE t SET s = 'new' WHERE i = 1;
UPDATE p SET s = 'new' WHERE i = 1;

SET pg_gpu.offload = force;
SET TimeZone = 'Europe/Paris';
SELECT k, s, count(*), sum(i), min(f), sum(d) FROM t GROUP BY 1, 2 HAVING count(*) > 1;
SELECT u, count(DISTINCT k), variance(f), sum(m), avg(m / d), max(s COLLATE "C") FROM t GROUP BY 1;
SELECT i % 9, sum(i * k + 1) FROM t WHERE i BETWEEN 5 AND 250 AND NOT k = 2 GROUP BY 1 ORDER BY 2 DESC;
SELECT u, d FROM t WHERE u LIKE '%a_c%' OR s IN ('v1', 'v3', 'a rather longer string') ORDER BY u COLLATE "C", d LIMIT 20;
SELECT reverse(u), substring(u, 2, k), split_part(u, 'a', 2), u || s, strpos(u, 'b'), length(u) FROM t WHERE i > 9;
SELECT gpu.sort_key(u), gpu.reverse_utf8(pb), starts_with(u, 'a'), i::text FROM t WHERE i > 9;
SELECT CASE WHEN k > 2 THEN round(m, 1) ELSE -abs(d) END, coalesce(k, 0)::float8 / f FROM t
 WHERE i IN (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233) OR m IS NULL ORDER BY 1;
SELECT upper(s), count(*) FROM t WHERE s ~ '^v' GROUP BY 1;
SELECT date_trunc('month', ts), extract(dow FROM ts), count(*) FROM t
 WHERE ts + interval '1 month' > '2020-03-01' GROUP BY 1, 2;
SELECT gpu.pb_text(pb, '2.1:string'), sum(gpu.pb_bigint(pb, '1:int64')) FROM t
 WHERE gpu.pb_has(pb, '2:bytes') GROUP BY 1;
SELECT gpu.pb_bigint_array(pb, '3[*]:int32') FROM t WHERE i > 9;
SELECT e, count(*) FROM t, unnest(gpu.pb_bigint_array(pb, '3[*]:int32')) e GROUP BY 1;
SELECT gpu.pb_confluent_index(pb, 'null'), count(gpu.pb_confluent_message(pb, '1.0', 'null')) FROM t GROUP BY 1;
SELECT count(s), max(octet_length(u)), sum(length(pb)) FROM t;
SELECT n, count(*), max(r) FROM (SELECT count(*) n, min(replace(s, 'a', s)) r FROM t GROUP BY i % 7) g WHERE n > 0 GROUP BY 1;
SELECT s, sum(i) FROM p GROUP BY 1;
SELECT gpu.group_agg(s, d) FROM t;
SELECT lower(u), btrim(u, 'a'), lpad(u, k, s), md5(u), u ~ 'a.?b', substring(u FROM '(a|1)c?(.)'),
       regexp_replace(u, '(\d)', '\1\1', 'g'), (i::text)::numeric, count(*) FROM t GROUP BY 1, 2, 3, 4, 5, 6, 7, 8;
SELECT e, j #>> '{a,0}', l[k], sum(ts - '2020-01-01'), max(ts + k * interval '1 mon') FROM t, jsonb_array_elements_text(j->'a') e
 WHERE j @> '{"a": []}' AND l && '{1,2}' AND k = ANY (l) GROUP BY 1, 2, 3;
