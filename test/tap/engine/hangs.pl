# An engine that hangs is replaced, and one that is only busy or slow is not.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

# Longer than the supervisor's patience. The servers spend it side by side.
my $LONG_SECONDS = 7;
my $KILLED = qr/engine stopped: it no longer answered/;

sub server_with_table
{
	my $node = new_server($_[0]);
	install($node);
	fill($node, 't', 20);
	sql($node, "SELECT gpu.cache('t')");
	return $node;
}

sub supervisor_pid
{
	return sql($_[0], "SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_gpu supervisor'");
}

my ($stuck, $hung, $busy, $paused) = map { server_with_table($_) } qw(stuck hung busy paused);
my $stuck_pid = engine_pid($stuck) || die 'no engine';
my ($hung_pid, $busy_pid, $paused_pid) = map { engine_pid($_) || die 'no engine' } $hung, $busy, $paused;
my $supervisor = supervisor_pid($paused) || die 'no supervisor';

provoke($stuck, 'stick', 1);
my $endless = start_psql($stuck, "SELECT * FROM compare('t')");
wait_until(sub { !fault_is_pending($stuck) });
sql($stuck, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT * FROM compare%'");
like($endless->(), qr/canceling statement/, 'a query whose job never ends can be cancelled');

provoke($busy, 'stall', 1);
my $long_job = start_psql($busy, "SELECT * FROM compare('t')");
wait_until(sub { !fault_is_pending($busy) });

my $start = time;
kill 'STOP', $hung_pid, $supervisor, $paused_pid;
my $query = start_psql($hung, "SELECT answer FROM compare('t')");
my $views = start_psql($hung, map { "SELECT count(*) <= 3 FROM gpu.$_" } qw(cached_tables cached_columns devices));
my $refresh = start_psql($hung, "SELECT FROM gpu.refresh('t')");
is($query->(), 'same', 'a query that waits for a stopped engine runs its ordinary plan');
cmp_ok(time - $start, '<', 15, 'within seconds');
is($views->(), "t\nt\nt", 'the views answer');
is($refresh->(), '', 'a load is tried again');
like(slurp_file($hung->logfile), $KILLED, 'the log says why');
ok(!is_running($hung_pid), 'the engine has gone');
served($hung, 't', 20, 0, 'and another serves the table');

sleep 0.1 until time > $start + $LONG_SECONDS;
provoke($busy, 'stall', 0);
is($long_job->(), 'same|20|0', 'a long job ends in the engine');
is(engine_pid($busy), $busy_pid, 'which is not replaced');

kill 'CONT', $supervisor;
sleep 0.5;
kill 'CONT', $paused_pid;
is(engine_pid($paused), $paused_pid, 'nor is one that was paused together with its supervisor');

kill 'STOP', $paused_pid;
$start = time;
$paused->stop('fast');
cmp_ok(time - $start, '<', 4, 'a stopped engine does not hold up a shutdown');
ok(!is_running($paused_pid), 'or outlive it');

ok(wait_until(sub { !is_running($stuck_pid) }), 'an engine ends if a cancelled job does not');
sql($stuck, "SELECT FROM gpu.refresh('t')");
served($stuck, 't', 20, 0, 'and another serves the table');
like(slurp_file($stuck->logfile), qr/a job has not stopped 20 seconds after/, 'the log says why');
is(engine_pid($busy), $busy_pid, 'clients that came and went have not ended another');

done_testing();
