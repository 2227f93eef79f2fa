# What a user sees of loads and waits, and is told when the server is not fit to run the engine.
use strict;
use warnings;

use GpuPause;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = pausing_server('main');
my $named = sql($node, 'SHOW server_version_num') >= 170000;

sub waits_for
{
	my ($query, $event) = @_;
	$event = 'Extension' unless $named;
	return eventually($node, "count(*) = 1 FROM pg_stat_activity
		WHERE query LIKE '$query%' AND wait_event_type = 'Extension' AND wait_event = '$event'", "the wait for $query shows");
}

install($node);
fill($node, 't', 100);
sql($node, 'CREATE ROLE stranger');

my $progress = 'SELECT relation, phase, pages_read, pages_to_read, started <= now(),
	(SELECT backend_type FROM pg_stat_activity a WHERE a.pid = p.pid) FROM gpu.load_progress p';
my %holds = map { $_ => hold($node, 't', $_) } qw(stamped copied read);
my $user = session($node);

$user->query_until(qr/sent/, "\\echo sent\nSELECT gpu.cache('t');\n");
for ([ stamped => 'checking pages||' ], [ copied => 'reading pages|0|100' ], [ read => 'publishing|100|100' ])
{
	my ($place, $expected) = @$_;

	eventually($node, "(relation || '|' || format('%s|%s|%s', phase, pages_read, pages_to_read)) = 't|$expected'
		FROM gpu.load_progress", "a load comes to $expected");
	await_pause($node);
	is(sql($node, $progress), "t|$expected|t|pg_gpu loader", 'with its loader');
	waits_for('SELECT gpu.cache', 'GpuLoad') if $place eq 'read';
	is(sql($node, 'SET ROLE stranger; SELECT count(*) FROM gpu.load_progress'), 0, 'hidden from a stranger');
	$holds{$place}->quit;
}
$user->query_safe('SELECT 1');
eventually($node, 'count(*) = 0 FROM gpu.load_progress', 'a finished load is gone');

sql($node, 'UPDATE t SET v = 0 WHERE id IN (0, 500)');
my $refresh = hold_refresh($node, 't', 'read');
is(sql($node, 'SELECT pages_read, pages_to_read FROM gpu.load_progress'), '2|2', 'a refresh counts changed pages');
resume($node, $refresh);

$user->query_safe('SET pg_gpu.offload = force; PREPARE q AS SELECT count(*) FROM t');
my $engine = sql($node, 'SELECT engine_pid FROM gpu.devices');
kill 'STOP', $engine;
$user->query_until(qr/sent/, "\\echo sent\nEXECUTE q;\n");
waits_for('EXECUTE q', 'GpuEngine');
kill 'CONT', $engine;
$user->query_safe('BEGIN ISOLATION LEVEL SERIALIZABLE; EXECUTE q; COMMIT');
$user->quit;
is(sql($node, 'SELECT hits, fallbacks, bytes > 0, memory_used BETWEEN bytes AND memory_total
	FROM gpu.cached_tables, gpu.devices'), '1|1|t|t', 'the views count hits, fallbacks and memory');

my $note = 'SELECT kind, note FROM gpu.devices';
{
	local $ENV{CUDA_VISIBLE_DEVICES} = '';
	restart_with($node, 'pg_gpu.device = auto');
}
my $without_gpu = sql($node, $note);
like($without_gpu, qr/^cpu\|.*; (install|check|upgrade) /, 'the view says why there is no GPU, and what to do');

SKIP:
{
	my $directory = PostgreSQL::Test::Utils::tempdir;

	skip 'pg_gpu was built without CUDA', 2 if $without_gpu =~ /built without CUDA/;
	append_to_file("$directory/driver.c", 'int cuDriverGetVersion(int *version) { *version = 11040; return 0; }');
	skip 'there is no C compiler', 2
	  if system('cc', '-shared', '-fPIC', '-o', "$directory/libcuda.so.1", "$directory/driver.c") != 0;

	local $ENV{LD_LIBRARY_PATH} = join(':', $directory, $ENV{LD_LIBRARY_PATH} // ());
	my $too_old = qr/driver is too old for CUDA 12\.2, .*; upgrade the driver/;

	$node->restart;
	like(sql($node, $note), $too_old, 'an old driver is named in the view');
	restart_with($node, 'pg_gpu.device = cuda');
	like(messages_of($node, "SELECT gpu.cache('t')"), $too_old, 'and in the error');
}

restart_with($node, 'pg_gpu.device = cpu');
is(sql($node, $note), 'cpu|', 'no note where the CPU was asked for');

restart_with($node, 'max_worker_processes = 0');
like(messages_of($node, "SELECT gpu.cache('t')"), qr/HINT:  Raise max_worker_processes/, 'no room for the supervisor');
like(sql($node, 'SELECT last_error FROM gpu.cached_tables'), qr/raise max_worker_processes/, 'the view says so');

restart_with($node, "shared_preload_libraries = ''");
like(messages_of($node, "SELECT gpu.why('TABLE t')"), qr/HINT:  Add pg_gpu to shared_preload_libraries/, 'no preload');
like(sql($node, 'SELECT last_error FROM gpu.cached_tables'), qr/add it to shared_preload_libraries/, 'the view says so');
like(sql($node, $note), qr/^\|pg_gpu is not preloaded; add it to shared_preload_libraries/, 'as does gpu.devices');
is(sql($node, 'SELECT count(*) FROM gpu.load_progress'), 0, 'and nothing is loading');

done_testing();
