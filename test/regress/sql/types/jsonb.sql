-- Documents that are large or deep, and settings that come late. test/differential/values.py has the rest.
\pset format unaligned
\pset tuples_only on
CREATE TABLE t AS
SELECT n AS id, jsonb_build_object('k', 'k' || n % 3, 'v', n * 0.5, 'list', jsonb_build_array(n, 'x')) AS j
  FROM generate_series(1, 500) n;
INSERT INTO t SELECT 501, jsonb_object_agg('key' || n, md5(n::text)) || '{"k": "long", "v": 1}' FROM generate_series(1, huge(20000)) n;
INSERT INTO t VALUES (502, ('{"k": "deep", "d": ' || repeat('[', 40) || '1' || repeat(']', 40) || '}')::jsonb),
					 (503, '{"k": "wrong", "v": "soon"}'), (504, '{"k": "vast", "v": 1e300}');
SELECT FROM gpu.cache('t');
SELECT offloaded('SELECT * FROM t');
SELECT offloaded($$SELECT j->>'k', sum((j->>'v')::numeric), max(j->>'key77') FROM t WHERE id < 503 GROUP BY 1$$);
SELECT offloaded($$SELECT id, j #> '{d,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}', j->>'v' FROM t WHERE j ? 'd' OR id > 502$$);
SELECT offloaded($$SELECT e, count(*) FROM t, jsonb_array_elements_text(j->'list') e GROUP BY 1$$);

-- A value that the engine cannot take matters only to a query that reaches it, which PostgreSQL then answers.
SELECT offloaded($$SELECT max(j->>'d') FROM t$$);
SELECT offloaded($$SELECT count(*) FROM t WHERE j @> j$$);
SELECT offloaded($$SELECT sum((j->'v')::float8) FROM t WHERE id <> 503$$);
SET pg_gpu.offload = require;
SELECT sum((j->>'v')::numeric) FROM t WHERE id < 504;

SET plan_cache_mode = force_generic_plan;
PREPARE by_key(text, text[], jsonb) AS SELECT count(j->>$1), count(j #> $2), count(*) FILTER (WHERE j @> $3) FROM t;
EXECUTE by_key('k', '{list,-1}', '{"k": "k1"}');
EXECUTE by_key('v', '{list,NULL}', '{"list": [7]}');
EXECUTE by_key(NULL, NULL, NULL);
PREPARE by_pattern(text) AS SELECT count(*) FILTER (WHERE j->>'k' ~ $1), count(*) FILTER (WHERE j->>'k' ILIKE $1) FROM t;
EXECUTE by_pattern('^k[01]');
EXECUTE by_pattern('K_');
DEALLOCATE ALL;
RESET plan_cache_mode;

SET pg_gpu.offload = force;
SELECT offloaded(query), (SELECT reason FROM gpu.why(query) WHERE NOT offloaded LIMIT 1)
  FROM unnest(ARRAY[
	$$SELECT count(DISTINCT j->'v') FROM t$$, 'SELECT id FROM t WHERE j ->> id IS NULL',
	$$SELECT id FROM t WHERE j->>'k' ~ '(k)\1'$$, $$SELECT id FROM t WHERE j->>'k' ~ 'k.{30}$'$$,
	$$SELECT id FROM t WHERE substring(j->>'k' FROM '(k|1)*') = '1'$$]) query;

-- Equal documents may differ in their bytes, unless a primary key shows that they are of one row.
CREATE TABLE people (id int PRIMARY KEY, j jsonb);
INSERT INTO people VALUES (1, '[1.0]'), (2, '[1.00]'), (3, NULL);
SELECT FROM gpu.cache('people');
SELECT offloaded(format('SELECT DISTINCT %s FROM people p RIGHT JOIN t ON p.id = t.id %% 5', keys)) ~ 'GpuAgg', keys
  FROM unnest(ARRAY['p.*', 'p.j, t.id', 'p.id, t.j']) keys;
SELECT offloaded('SELECT DISTINCT p.* FROM people p RIGHT JOIN t ON p.id = t.id % 5');
RESET pg_gpu.offload;
DROP TABLE t, people;
