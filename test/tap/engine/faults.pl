# Failed allocations, device errors and kills at each stage of a job, and clients that go or stall.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "restart_after_crash = on\n");
install($node);
sql($node, <<'SQL');
CREATE TABLE t AS SELECT n AS id, n % 100 AS v, (n % 50)::text AS s, md5(n::text) AS u
  FROM generate_series(1, 20000) n;
SELECT gpu.cache('t');
UPDATE t SET v = v + 1 WHERE id % 5000 = 0;
SQL
my $ready = "(SELECT state = 'ready' FROM gpu.cached_tables)";
my $session = session($node);

# The last has rows enough for a second window.
my @queries = (
	'SELECT s, count(DISTINCT v), sum(id) FROM t WHERE v IN (1, 2, 3, 5, 8, 13, 21, 34, 55) GROUP BY 1',
	'SELECT u || s FROM t WHERE id < 300 ORDER BY u COLLATE "C" LIMIT 50',
	'SELECT id, u FROM t WHERE id > 0');

sub digest { return "SELECT md5(string_agg(q::text, '' ORDER BY q::text)) FROM ($_[0] OFFSET 0) q;"; }
my %right = map { $_ => sql($node, 'SET pg_gpu.offload = off; ' . digest($_)) } @queries;

# "right", "error" for a clean one, or whatever else came.
sub outcome
{
	my ($query, $offload) = @_;
	my $answer = $session->query("SET pg_gpu.offload = $offload; " . digest($query));
	my $error = $session->{stderr};

	$session->{stderr} = '';
	return 'right' if $answer eq $right{$query};
	return $answer eq '' && $error =~ /ERROR:\s+pg_gpu engine: / ? 'error' : "$answer $error";
}

is(outcome($_, 'require'), 'right', 'a query is offloaded') for @queries;
my $idle = memory_used($node);
my $pid = engine_pid($node);

for my $query (@queries)
{
	my @outcomes;

	do
	{
		provoke($node, 'no_memory', @outcomes + 1);
		push @outcomes, outcome($query, 'force');
	} until (provoke($node, 'no_memory', 0));
	like("@outcomes", $query eq $queries[-1] ? qr/^(right ){8,}(error )+right$/ : qr/^(right ){8,}right$/,
		"each of $#outcomes failed allocations gives the right rows, or an error once some have left");
}
eventually($node, "memory_used = $idle FROM gpu.devices", 'and none leaks');

my @loads;
do
{
	sql($node, "SELECT gpu.uncache('t')");
	provoke($node, 'no_memory', @loads + 1);
	$node->psql('postgres', "SELECT gpu.cache('t')");
	push @loads, provoke($node, 'no_memory', 0) ? 'last' : outcome($queries[0], 'require');
} until ($loads[-1] eq 'last');
like("@loads", qr/^(right ){4,}last$/, 'nor does a failed allocation in a load spoil an answer');
sql($node, "SELECT gpu.uncache('t')");
eventually($node, 'memory_used = 0 FROM gpu.devices', 'or leak');
sql($node, "SELECT gpu.cache('t')");
is(engine_pid($node), $pid, 'the engine has lived through all that');

sub comes_back
{
	my ($name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	eventually($node, "engine_pid <> $pid AND $ready FROM gpu.devices", "after $name it reloads");
	$pid = engine_pid($node);
}

# This engine exits in good order, so that a sanitizer can look for what those failures leaked.
my $supervisor = "FROM pg_stat_activity WHERE backend_type = 'pg_gpu supervisor'";
sql($node, "SELECT pg_terminate_backend(pid) $supervisor");
comes_back("its supervisor's end");

my $began = time;
provoke($node, 'device_error', 5);
is(outcome($queries[0], 'force'), 'right', 'a device error costs no answer');
comes_back('a device error');
like(slurp_file($node->logfile), qr/pg_gpu engine: could not run a kernel/, 'and the log says why');

my $long = $queries[-1];
provoke($node, 'kill', 1);
is(outcome($long, 'force'), 'right', 'nor does a kill as a query begins');
comes_back('that');
my $second_was_brief = time - $began < 10;

my $last = 1;
do { provoke($node, 'no_memory', ++$last); outcome($long, 'force') } until (provoke($node, 'no_memory', 0));
provoke($node, 'kill', $last - 1);
is(outcome($long, 'force'), 'error', 'a kill after the first rows is an error');
comes_back('that');

sql($node, 'UPDATE t SET v = v WHERE id % 3 = 0');
provoke($node, 'kill', 2);
$node->psql('postgres', "SELECT gpu.refresh('t')");
comes_back('a kill in a load');
is(outcome($queries[0], 'require'), 'right', 'with the right rows');

# Back-off: those engines were short-lived, so each was started later than the one before.
my @delays = slurp_file($node->logfile) =~ /pg_gpu engine stopped: .*starting another in (\d+) ms/g;
is(scalar @delays, 4, 'each death is logged');
my @undoubled = grep { $delays[$_] != 2 * $delays[$_ - 1] } 1 .. $#delays;
ok(!grep({ $delays[$_] != 100 || ($_ == 1 && $second_was_brief) } @undoubled),
	"the delay doubles, unless an engine has lasted: @delays");

# Clients that go, or stop reading.
$idle = memory_used($node);

sub stalled_query
{
	provoke($node, 'stall', 6);
	my $result = start_psql($node, 'SET pg_gpu.offload = require', @_, $long);
	wait_until(sub { !fault_is_pending($node) });
	return $result;
}

for my $signal (qw(cancel terminate))
{
	my $result = stalled_query('SET application_name = victim');
	cmp_ok(memory_used($node), '>', $idle, 'a job is under way');
	sql($node, "SELECT pg_${signal}_backend(pid) FROM pg_stat_activity WHERE application_name = 'victim'");
	like($result->(), qr/(canceling|terminating)/, "pg_${signal}_backend ends it");
	eventually($node, "memory_used = $idle FROM gpu.devices", 'and frees its memory');
}

# A busy machine may delay any one try.
my @lateness;
until (@lateness == 50 || (@lateness && $lateness[-1] < 100))
{
	provoke($node, 'stall', 6);
	my $said = start_psql($node, 'SET pg_gpu.offload = require', 'SET statement_timeout = 300', '\timing', $long)->();
	push @lateness, $said =~ /statement timeout.*Time: ([\d.]+) ms/s ? $1 - 300 : 1000;
}
provoke($node, 'no_memory', 0);
cmp_ok($lateness[-1], '<', 100, 'statement_timeout takes effect within 100 ms');

my $socket = engine_socket($node);
$socket->syswrite(pack('LLQ', 2, 0, 100 << 20) . 'the start of a batch');
$session->query_safe("BEGIN; SET LOCAL pg_gpu.offload = require; DECLARE c CURSOR FOR $long; MOVE 1 IN c;");
is(sql($node, 'SET pg_gpu.offload = require; ' . digest($long)), $right{$long},
	'clients that stop writing or reading hold nobody up');
sql($node, "SELECT gpu.uncache('t')");
is($session->query("MOVE ALL IN c;\n\\echo :ROW_COUNT\nCOMMIT;"), 19999, 'and may go on later');
eventually($node, 'memory_used = 0 FROM gpu.devices', 'after which nothing is left');
$session->quit;
unlike(slurp_file($node->logfile), qr/terminating any other active/, 'the cluster never restarted');

sql($node, "SELECT gpu.cache('t')");
kill 'KILL', sql($node, "SELECT pid $supervisor");
ok(wait_until(sub { !is_running($pid) }), 'no engine outlives a supervisor that is killed');
comes_back('that');

my $orphan = stalled_query();
$node->kill9;
ok(wait_until(sub { !is_running($pid) }), 'nor a postmaster, even in the middle of a job');
$orphan->();

done_testing();
