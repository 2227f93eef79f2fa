# Queries, writers, loads and evictions all at once, in a cache that holds half of the tables.
use strict;
use warnings;

use GpuEngine;
use GpuEviction;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = small_server('8MB', "pg_gpu.refresh_interval = 100\n");

# Column s has a dictionary that the writers enlarge, and that the partitions of t0 share.
sql($node, <<'SQL');
CREATE TABLE t0 (id int, s text COLLATE "C", u text COLLATE "C") PARTITION BY HASH (id);
SELECT format('CREATE TABLE p%s PARTITION OF t0 FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', n)
  FROM generate_series(0, 3) n \gexec
INSERT INTO t0 SELECT n, lpad((n % 400)::text, 500, 's'), lpad(n::text, 900, 'u') FROM generate_series(1, 3000) n;
SELECT format('CREATE TABLE t%s AS TABLE t0', n) FROM generate_series(1, 3) n \gexec
SELECT count(gpu.cache('t' || n)) FROM generate_series(0, 3) n;

CREATE SEQUENCE served;
CREATE SEQUENCE evictions;
CREATE PROCEDURE read(t int, col text) LANGUAGE plpgsql AS $$
DECLARE
	how text := where_ran(format('SELECT md5(string_agg(q::text, '''' ORDER BY q)) FROM
		(SELECT %I, count(*), sum(id) FROM t%s WHERE id %% 10 = 0 GROUP BY 1) q', col, t));
BEGIN
	ASSERT how IS DISTINCT FROM 'WRONG';
	PERFORM nextval('served') WHERE how IN ('cache', 'cache and heap');
	PERFORM nextval('evictions') FROM gpu.cached_columns WHERE encoding = 'evicted' LIMIT 1;
END $$;
SQL
my $pid = engine_pid($node);

# No two clients write the same row.
my %scripts = (
	'read@6' => "BEGIN ISOLATION LEVEL REPEATABLE READ;\nCALL read(:t, ('{s, u}'::text[])[1 + :n % 2]);\nCOMMIT;",
	'write@3' => "UPDATE t:t SET s = lpad(random()::text, 500, 'w') WHERE id % 60 = 10 * :client_id AND id / 600 = :n;",
	'load@1' => "SELECT gpu.cache('t:t');");
my @files = map { ('-f', $node->basedir . "/$_") } sort keys %scripts;
append_to_file($node->basedir . '/' . s/@.*//r, "\\set t random(0, 3)\n\\set n random(0, 3)\n$scripts{$_}\n")
  for keys %scripts;

my $failed;
ok( wait_until(
		sub {
			$failed = !run_log([ qw(pgbench -n -c 6 -t 10), @files, $node->connstr('postgres') ]);
			return $failed || sql($node, 'SELECT least(s.last_value, e.last_value) > 15 FROM served s, evictions e') eq 't';
		}),
	'queries are served from the cache while columns are evicted');
ok(!$failed, 'and all are right');
is(engine_pid($node), $pid, 'one engine served them');
sql($node, 'DROP TABLE t0, t1, t2, t3');
eventually($node, 'memory_used = 0 FROM gpu.devices', 'and nothing is left behind');

done_testing();
