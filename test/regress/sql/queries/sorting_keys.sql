-- Keys that a query sorts or groups by, but does not select.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE m AS
SELECT n AS id, nullif(n % 7, 0) AS a, nullif(md5((n % 50)::text), md5('0')) AS t
  FROM generate_series(1, 500) n;
SELECT FROM gpu.cache('m');

-- The engine does not return them, unless WITH TIES compares them.
SET pg_gpu.offload = require;
EXPLAIN (COSTS OFF, VERBOSE) SELECT t FROM m ORDER BY t COLLATE "C", reverse(t);
EXPLAIN (COSTS OFF, VERBOSE) SELECT count(*) FROM m GROUP BY t;
EXPLAIN (COSTS OFF, VERBOSE) SELECT id FROM m ORDER BY a FETCH FIRST ROW WITH TIES;

-- They still raise their errors.
SELECT t FROM m ORDER BY id, 1 / (id - 400) LIMIT 1;
SELECT count(*) FROM m GROUP BY 1 / (id - 400);

BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id FROM m ORDER BY reverse(t), -id;
FETCH 3 FROM c;
FETCH BACKWARD 2 FROM c;
COMMIT;

-- What a trigger puts in place of a row's last NULLs does not pass to the next row.
CREATE TABLE filled (id int, twice int) PARTITION BY RANGE (id);
CREATE TABLE filled_all PARTITION OF filled DEFAULT;
CREATE FUNCTION fill_in() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN NEW.twice := coalesce(NEW.twice, 2 * NEW.id); RETURN NEW; END $$;
CREATE TRIGGER fill_in BEFORE INSERT ON filled FOR EACH ROW EXECUTE FUNCTION fill_in();
INSERT INTO filled SELECT id, NULL::int FROM m WHERE id <= 3 ORDER BY id RETURNING *;
TRUNCATE filled;
INSERT INTO filled SELECT id, NULL::int FROM m ORDER BY id;
SELECT count(*) FROM filled WHERE twice = 2 * id;
DROP TABLE filled;
DROP FUNCTION fill_in;
RESET pg_gpu.offload;

SELECT offloaded($$SELECT FROM m ORDER BY t$$);
SELECT offloaded($$SELECT t, NULL FROM m ORDER BY -id$$);
SELECT offloaded($$SELECT upper(t) FROM m ORDER BY t, id LIMIT 30$$);
SELECT offloaded($$SELECT min(id) FROM m GROUP BY t ORDER BY avg(a), t$$);
SELECT offloaded($$SELECT count(*) FROM (SELECT id FROM m ORDER BY a FETCH FIRST ROW WITH TIES) s HAVING count(*) = 72$$);
SELECT offloaded($$SELECT array_agg(t) FROM (SELECT t FROM m ORDER BY reverse(t), id) s$$);
SELECT offloaded($$WITH s AS MATERIALIZED (SELECT t FROM m ORDER BY reverse(t), id LIMIT 40)
				   SELECT * FROM s, s AS other WHERE s.t < other.t$$);
SELECT offloaded($$(SELECT t FROM m ORDER BY -id LIMIT 9) UNION ALL (SELECT t FROM m ORDER BY a, id LIMIT 9) ORDER BY 1$$);
SELECT offloaded($$SELECT n, ARRAY(SELECT t FROM m WHERE a = n ORDER BY reverse(t), id) FROM generate_series(0, 3) n$$);
DROP TABLE m;
