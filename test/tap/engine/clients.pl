# Many clients at once.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "max_connections = 220\npg_gpu.memory_limit = '2GB'\n");
install($node);
sql($node, <<'SQL');
CREATE TABLE t AS SELECT n AS id, n % 100 AS v, (n % 50)::text AS s, md5(n::text) AS u
  FROM generate_series(1, 20000) n;
SELECT gpu.cache('t');
UPDATE t SET s = 'new' WHERE id % 5000 = 0;
SQL

# A GPU sorts a million rows in the time of a few short queries.
my $n_long = sql($node, 'SELECT kind FROM gpu.devices') eq 'cuda' ? 8_000_000 : 300_000;
sql($node, <<SQL);
CREATE TABLE long AS SELECT (n * 7919::int8 % 1000003)::int AS v FROM generate_series(1, $n_long) n;
SELECT gpu.cache('long');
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
is($sorting->(), $n_long, 'which then ends');

# If short queries waited for whole sorts, they would be no more than the sorts. They are counted
# from the first sort to the last, which are a second apart at the least.
sql($node, 'CREATE SEQUENCE shorts; CREATE SEQUENCE done');
my $shorts = start_psql($node, $require, <<SQL);
DO \$\$ BEGIN
	WHILE NOT (SELECT is_called FROM done) LOOP EXECUTE '$short'; PERFORM nextval('shorts'); END LOOP;
END \$\$
SQL
eventually($node, 'is_called FROM shorts', 'short queries are running');
my $sorts = start_psql($node, $require, <<'SQL', "SELECT FROM nextval('done')")->();
DO $$
DECLARE
	n_before int := (SELECT last_value FROM shorts);
	n_sorts int := 0;
BEGIN
	WHILE n_sorts < 4 OR clock_timestamp() < now() + '1 s' LOOP
		EXECUTE 'SELECT v FROM (SELECT v FROM long ORDER BY v % 1000, v / 1000, -v OFFSET 0) q LIMIT 1';
		n_sorts := n_sorts + 1;
	END LOOP;
	RAISE INFO '% sorts and % short queries', n_sorts, (SELECT last_value FROM shorts) - n_before;
END $$
SQL
is($shorts->(), '', 'sorts and short queries run side by side');
my ($n_sorts, $n_shorts) = $sorts =~ /(\d+) sorts and (\d+) short/ or die $sorts;
cmp_ok($n_shorts, '>', 1.5 * $n_sorts, "and the short ones are not starved: $n_shorts to $n_sorts");

sub reply_buffers { return scalar(() = slurp_file("/proc/$pid/maps") =~ /memfd:pg_gpu/g); }

# pgbench connects all its clients before any begins, and stops at a wrong answer.
my $script = $node->basedir . '/script.sql';
append_to_file($script, "$_ \\gset\nSELECT 1 / (:n = $right{$_})::int;\n") for $short, $wide;
my $host_before = host_memory($pid);
local $ENV{PGOPTIONS} = '-c pg_gpu.offload=require';
$node->command_like([ qw(pgbench -n -c 200 -j 2 -t 2 -f), $script, 'postgres' ],
	qr{processed: 400/400}, '200 connections are served');
is(engine_pid($node), $pid, 'by one engine');
eventually($node, "memory_used = $idle FROM gpu.devices", 'their working memory comes back');
ok(wait_until(sub { reply_buffers() < 10 }), 'and so do their reply buffers');

# Each sends most of a large request. Together they are 1.3 GB, of which the engine takes half a GB.
my $host_between = host_memory($pid);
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
cmp_ok(reply_buffers(), '>=', 13, 'each client has a reply buffer');
SKIP:
{
	skip 'a sanitizer keeps memory of its own', 2 if $ENV{PG_GPU_SANITIZER};
	cmp_ok(host_memory($pid), '<', $host_between + 900, 'request bodies are bounded');
	close $_ for @writers;

	# The driver may keep some of what the clients' streams took.
	ok(wait_until(sub { host_memory($pid) < $host_before + 300 }), "the host's memory comes back");
}

done_testing();
