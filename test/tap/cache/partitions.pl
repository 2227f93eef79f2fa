# Partitioned tables across a restart and a dump, with foreign partitions, and by the thousand.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'time';

my $node = new_server('partitions', "max_locks_per_transaction = 256\nfsync = off\n");
install($node);

sub listed
{
	my ($database) = @_;
	return sql($node, <<~'SQL', $database);
		SELECT string_agg(relation || '<' || parent, ' ' ORDER BY relation::text) FROM gpu.cached_tables
		SQL
}

# Each partition has four pages.
sql($node, 'CREATE TABLE p (id int, v int, s text) PARTITION BY RANGE (id)');
for my $n (0 .. 2)
{
	fill($node, "p$n", 4);
	sql($node, <<~SQL);
		CREATE TABLE moved AS SELECT id + 100 * $n AS id, v, s FROM p$n;
		TRUNCATE p$n;
		INSERT INTO p$n TABLE moved;
		DROP TABLE moved;
		ALTER TABLE p ATTACH PARTITION p$n FOR VALUES FROM (100 * $n) TO (100 * $n + 100);
		SQL
}
sql($node, "SELECT gpu.cache('p'); SELECT gpu.uncache('p1')");
served($node, 'p', 8, 4, 'an uncached partition is read from the heap');

my $all_ready = q{count(*) = 2 FROM gpu.cached_tables WHERE cached_pages = 4};
for my $mode ('fast', 'immediate')
{
	$node->stop($mode);
	$node->start;
	eventually($node, $all_ready, "the partitions load again after a $mode stop");
	is(listed(), 'p0<p p2<p', 'the uncached one stays out');
	served($node, 'p', 8, 4, 'and they are served');
}

my $dump = $node->basedir . '/dump.sql';
command_ok([ 'pg_dump', '-f', $dump, '-d', $node->connstr('postgres') ], 'dumped');
sql($node, 'CREATE DATABASE restored');
command_ok([ 'psql', '-Xq', '-vON_ERROR_STOP=1', '-f', $dump, '-d', $node->connstr('restored') ],
	'restored');
eventually($node, q{count(*) = 2 FROM gpu.cached_tables WHERE state = 'ready'},
	'the partitions load after a restore', 'restored');
is(listed('restored'), 'p0<p p2<p', 'the uncached one stays out');
sql($node, "SELECT gpu.refresh('p')", 'restored');
served($node, 'p', 8, 4, 'and they are served', 'restored');

# A query that began before a concurrent detach still reads the partition.
my $reader = session($node);
$reader->query_safe(<<~'SQL');
	SET pg_gpu.offload = require;
	BEGIN ISOLATION LEVEL REPEATABLE READ;
	DECLARE early CURSOR FOR SELECT count(*) FROM p WHERE id >= (SELECT 100);
	SQL
my $detacher = session($node);
$detacher->query_until(qr/begun/, "\\echo begun\nALTER TABLE p DETACH PARTITION p2 CONCURRENTLY;\n");
eventually($node, 'bool_or(inhdetachpending) FROM pg_inherits', 'the detach has begun');
is($reader->query_safe('FETCH early'), 80, 'an earlier query reads the partition');
served($node, 'p', 4, 4, 'and a later one does not');
$reader->quit;
$detacher->query_safe('SELECT 1');
$detacher->quit;
is(listed(), 'p0<p', 'the partition is let go');

SKIP:
{
	skip 'postgres_fdw is not installed', 6
	  unless sql($node, "SELECT count(*) FROM pg_available_extensions WHERE name = 'postgres_fdw'");

	my ($host, $port) = ($node->host, $node->port);
	sql($node, <<~SQL);
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname 'restored');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard;
		CREATE FOREIGN TABLE far PARTITION OF p FOR VALUES FROM (200) TO (300)
			SERVER shard OPTIONS (table_name 'p2');
		CREATE TABLE nested PARTITION OF p FOR VALUES FROM (300) TO (500) PARTITION BY RANGE (id);
		CREATE TABLE p3 (s text, v int, id int);
		ALTER TABLE nested ATTACH PARTITION p3 FOR VALUES FROM (300) TO (400);
		CREATE TABLE p4 PARTITION OF nested FOR VALUES FROM (400) TO (500);
		INSERT INTO p SELECT 300 + n % 200, n, n % 3 FROM generate_series(1, 600) n;
		SELECT gpu.cache('p');
		SQL

	my $check = sub {
		my ($settings, $query, $nodes, $name) = @_;
		my $plan = sql($node,
			"$settings; SET pg_gpu.offload = force; EXPLAIN (ANALYZE, VERBOSE) $query");

		is( sql($node, "$settings; SET pg_gpu.offload = force; $query"),
			sql($node, "SET pg_gpu.offload = off; $query"), "$name: the rows");
		is(join(' ', $plan =~ /(Gpu\w+\) on public\.\w+|Fallback)/g) =~ s/\) on public//gr,
			$nodes, "$name: the nodes");
	};
	$check->('', 'SELECT s, count(*), sum(v) FROM p WHERE v > 2 GROUP BY s ORDER BY s',
		'GpuScan.p0 GpuScan.nested', 'beside a foreign partition');
	$check->('', 'SELECT s, sum(v) FROM p WHERE id < 200 GROUP BY s ORDER BY s',
		'GpuAgg.p', 'with the foreign partition pruned');
	$check->('SET enable_partitionwise_aggregate = on',
		'SELECT id, count(*), avg(v) FROM p GROUP BY id HAVING max(v) > 5 ORDER BY id',
		'GpuAgg.p0 GpuAgg.p3 GpuAgg.p4', 'grouped partition by partition');
}

# Partitions with different parents are dropped side by side, as without pg_gpu.
sql($node, <<~'SQL');
	CREATE TABLE levels (r int, d int) PARTITION BY LIST (r);
	CREATE TABLE levels_1 PARTITION OF levels FOR VALUES IN (1) PARTITION BY LIST (d);
	CREATE TABLE levels_2 PARTITION OF levels FOR VALUES IN (2) PARTITION BY LIST (d);
	CREATE TABLE levels_1_1 PARTITION OF levels_1 FOR VALUES IN (1);
	CREATE TABLE levels_2_1 PARTITION OF levels_2 FOR VALUES IN (1);
	CREATE TABLE levels_2_2 PARTITION OF levels_2 FOR VALUES IN (2);
	SELECT gpu.cache('levels');
	SQL
my $dropper = session($node);
$dropper->query_safe('BEGIN; DROP TABLE levels_1_1');
is($node->psql('postgres', q{SET lock_timeout = '10s'; DROP TABLE levels_2_1}), 0,
	'a drop does not wait for one under another parent');
$dropper->query_safe('COMMIT');
$dropper->quit;
sql($node, 'DROP TABLE levels');

# A thousand partitions are one job, on one connection, and all their memory comes back.
sql($node, 'DROP DATABASE restored WITH (FORCE); DROP TABLE p, p2');
eventually($node, 'memory_used = 0 FROM gpu.devices', 'dropping frees the memory');
sql($node, <<~'SQL');
	CREATE TABLE many (id int, v int, s varchar(20)) PARTITION BY RANGE (id);
	SELECT format('CREATE TABLE many_%s PARTITION OF many FOR VALUES FROM (%s) TO (%s)', n, 20 * n, 20 * n + 20)
	  FROM generate_series(0, 999) n \gexec
	INSERT INTO many SELECT n, n % 100, 's' || n % 3000 FROM generate_series(0, 19999) n;
	SQL

my $start = time;
sql($node, "SELECT gpu.cache('many')");
note sprintf 'caching took %.1f s', time - $start;
is( sql($node, q{SELECT count(*), sum(rows) FROM gpu.cached_tables WHERE parent = 'many'::regclass}),
	'1000|20000', 'all are loaded');
served($node, 'many', 1000, 0, 'and served');
sql($node, 'UPDATE many SET v = -1 WHERE id % 200 = 0');
served($node, 'many', 900, 100, 'with changed pages in a hundred');

my $query = 'SELECT upper(s), count(*) FROM many GROUP BY 1';
my $plan = sql($node, "SET pg_gpu.offload = require; EXPLAIN (ANALYZE) $query");
like($plan, qr/\ACustom Scan \(GpuAgg\) on many .* rows=3000(\.00)? loops.*Partitions Read: 1000$/ms,
	'one node groups them all by a dictionary');
note $plan;

sql($node, "SELECT gpu.uncache('many')");
eventually($node, 'memory_used = 0 FROM gpu.devices', 'uncaching frees the memory');

done_testing();
