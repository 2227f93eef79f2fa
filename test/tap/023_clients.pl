# Many clients at once.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use GpuEngine;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "max_connections = 220\n");
install($node);
sql($node, <<'SQL');
CREATE TABLE t AS SELECT n AS id, n % 100 AS v, (n % 50)::text AS s, md5(n::text) AS u
  FROM generate_series(1, 20000) n;
CREATE TABLE long AS SELECT (n * 7919::int8 % 1000003)::int AS v FROM generate_series(1, 1000000) n;
SELECT gpu.cache('t'), gpu.cache('long');
UPDATE t SET s = 'new' WHERE id % 5000 = 0;
SQL
my $require = 'SET pg_gpu.offload = require';
my $short = 'SELECT sum(total * length(s)) AS n FROM (SELECT s, sum(v) AS total FROM t GROUP BY 1) q';
my $wide = 'SELECT sum(length(u)) AS n FROM (SELECT u FROM t WHERE id > 0 OFFSET 0) q';
my $sort = 'SELECT count(*) FROM (SELECT v FROM long ORDER BY v OFFSET 0) q';
my %right = map { $_ => sql($node, "SET pg_gpu.offload = off; $_") } $short, $wide;

is(sql($node, "$require; $short"), $right{$short}, 'one client');
my $pid = engine_pid($node);
my $idle = memory_used($node);

provoke($node, 'stall', 12);
my $sorting = start_psql($node, $require, $sort);
wait_until(sub { !fault_is_pending($node) });
is(sql($node, "$require; $short"), $right{$short}, 'a query overtakes a job that is under way');
provoke($node, 'no_memory', 0);
is($sorting->(), 1000000, 'which then ends');

# If short queries waited for whole sorts, they would be no more than the sorts.
sql($node, 'CREATE SEQUENCE sorts; CREATE SEQUENCE shorts');
my $until_done = "WHILE (SELECT last_value < 4 FROM sorts) LOOP";
my @pair = map { start_psql($node, $require, "DO \$\$ BEGIN $until_done $_ END LOOP; END \$\$") }
  "EXECUTE 'SELECT v FROM (SELECT v FROM long ORDER BY v OFFSET 0) q LIMIT 1'; PERFORM nextval('sorts');",
  "EXECUTE '$short'; PERFORM nextval('shorts') FROM sorts WHERE is_called;";
is(join('', map { $_->() } @pair), '', 'sorts and short queries run side by side');
cmp_ok(sql($node, 'SELECT last_value FROM shorts'), '>', 6, 'and the short ones are not starved');

# pgbench connects all its clients before any begins, and stops at a wrong answer.
my $script = $node->basedir . '/script.sql';
append_to_file($script, "$_ \\gset\nSELECT 1 / (:n = $right{$_})::int;\n") for $short, $wide;
my $host_before = host_memory($pid);
local $ENV{PGOPTIONS} = '-c pg_gpu.offload=require';
$node->command_like([ qw(pgbench -n -c 200 -j 2 -t 2 -f), $script, 'postgres' ],
	qr{processed: 400/400}, '200 connections are served');
is(engine_pid($node), $pid, 'by one engine');
eventually($node, "memory_used = $idle FROM gpu.devices", 'their working memory comes back');

# Each sends most of a large request. Together they are 1.3 GB, of which the engine takes half a GB.
my @writers;
my $piece = "\0" x (1 << 20);
for (1 .. 13)
{
	my $socket = engine_socket($node);
	$socket->syswrite(pack('LLQ', 2, 0, 100 << 20));
	push @writers, $socket;
}
for my $socket (@writers)
{
	print $socket $piece for 1 .. 99;
}
SKIP:
{
	skip 'a sanitizer keeps memory of its own', 3 if $ENV{PG_GPU_SANITIZER};
	cmp_ok(host_memory($pid), '<', $host_before + 900, 'request bodies are bounded');
	close $_ for @writers;
	ok(wait_until(sub { host_memory($pid) < $host_before + 150 }), "the host's memory comes back");
	ok(wait_until(sub { (() = slurp_file("/proc/$pid/maps") =~ /memfd:pg_gpu/g) < 10 }), 'and so do reply buffers');
}

done_testing();
