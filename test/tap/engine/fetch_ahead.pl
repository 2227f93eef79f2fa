# The engine prepares a reply while the backend reads the one before.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "pg_gpu.memory_limit = '1GB'\n");
install($node);
sql($node, <<'SQL');
CREATE TABLE t AS SELECT n AS id, md5(n::text) AS u FROM generate_series(1, 200000) n;
CREATE TABLE long AS
SELECT n AS id, repeat(md5(n::text), CASE WHEN n % 3 = 0 THEN 100000 ELSE 160000 END) AS u
  FROM generate_series(1, 8) n;
SELECT gpu.cache('t'), gpu.cache('long');
SQL

# Five replies, each of which takes one allocation. The first has 16,384 rows.
my $numbers = 'SELECT ' . join(', ', map { "id + $_ AS c$_" } 0 .. 7) . ' FROM t WHERE id > 0 ORDER BY id';
my $strings = 'SELECT id, u, reverse(u) FROM t WHERE id > 0 ORDER BY id';

# Most of these rows are too long for a shared buffer.
my $long = 'SELECT id, u FROM long WHERE id > 0 ORDER BY id';
my $short = 'SELECT sum(id) FROM t WHERE id > 0';
my $sum = 200000 * 200001 / 2;

my $session = session($node);
$session->query_safe('SET pg_gpu.offload = require');
is($session->query_safe($short), $sum, 'a query of one reply');
my $pid = engine_pid($node);
my $idle = memory_used($node);

for my $case ([ $numbers, 20000, 80000, 'ALL' ], [ $strings, 20000, 80000, 'ALL' ], [ $long, 2, 3, 4, 'ALL' ])
{
	my ($query, @limits) = @$case;
	for my $limit (@limits)
	{
		my $digest = "SELECT sum(hashtext(q::text)) FROM (SELECT * FROM ($query OFFSET 0) p LIMIT $limit) q";
		is( $session->query_safe("$digest; $short"),
			sql($node, "SET pg_gpu.offload = off; $digest") . "\n$sum",
			"LIMIT $limit above $query, and then another query");
	}
}

my $rescans = "SELECT (SELECT c0 FROM ($strings OFFSET 0) p (c0) OFFSET n LIMIT 1) FROM generate_series(20000, 140000, 60000) n";
is($session->query_safe($rescans), "20001\n80001\n140001", 'rescans');

my $join = 'SELECT a.id, a.u, b.u FROM t a JOIN t b USING (id)';
like(
	$session->query_safe("EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) SELECT * FROM ($join OFFSET 0) q LIMIT 20000"),
	qr/rows=200000\b/, 'operators are reported after an early stop');

# Leaves a cursor in its second reply, once the third has met the fault.
sub fault_ahead
{
	my ($kind) = @_;
	$session->query_safe("BEGIN; DECLARE c NO SCROLL CURSOR FOR $numbers; MOVE 1 IN c");
	provoke($node, $kind, 2);
	$session->query_safe('MOVE 19999 IN c');
	wait_until(sub { $kind eq 'kill' ? !is_running($pid) : !fault_is_pending($node) }) or die "no $kind";
	like($session->query_safe('FETCH c'), qr/^20001\|/, "rows outlast a fault in the next reply: $kind");
	return;
}

sub next_fails
{
	my ($error, $name) = @_;
	$session->query('MOVE ALL IN c');
	like($session->{stderr}, $error, $name);
	$session->{stderr} = '';
	$session->query_safe('ROLLBACK');
	return;
}

fault_ahead('stall');
is($session->query_safe("COMMIT; $short"), $sum, 'closing a cursor does not wait for the next reply');
eventually($node, "memory_used = $idle FROM gpu.devices", 'and ends its job');

fault_ahead('stall');
$session->query_safe('SET LOCAL statement_timeout = 500');
next_fails(qr/statement timeout/, 'the wait for it can be cancelled');
eventually($node, "memory_used = $idle FROM gpu.devices", 'which ends the job too');

fault_ahead('no_memory');
next_fails(qr/pg_gpu engine: .*memory/, 'a failure is raised when its rows are wanted');

fault_ahead('kill');
next_fails(qr/pg_gpu engine: /, 'a lost engine is an error only when more rows are wanted');

$session->quit;

done_testing();
