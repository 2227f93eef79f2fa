# The engine's life: kills, restarts of the server, and failures to start.
use strict;
use warnings;

use GpuTest;
use Test::More;

my $node = new_server('main', "restart_after_crash = on\n");
install($node);
fill($node, 't', 20);
sql($node, "SELECT gpu.cache('t')");
served($node, 't', 20, 0, 'gpu.cache waits for the engine');
is((stat $node->data_dir . '/pg_stat_tmp/pg_gpu')[2] & 0777, 0700, 'the socket is private');

my $ready = "(SELECT state = 'ready' FROM gpu.cached_tables)";
sub engine { return sql($node, 'SELECT engine_pid FROM gpu.devices') + 0 || die 'no engine'; }

# One session has a connection in its pool, and another is in the middle of a result.
fill($node, 'long', 1);
sql($node, "INSERT INTO long SELECT n, n FROM generate_series(1, 400000) n; SELECT gpu.cache('long')");
my ($idle, $fetching) = (session($node), session($node));
is($idle->query("SELECT * FROM compare('t')"), 'same|20|0', 'before the kill');
$fetching->query_safe(<<'SQL');
BEGIN;
SET LOCAL pg_gpu.offload = require;
DECLARE c CURSOR FOR SELECT id, v, id + 1, v + 1 FROM long WHERE id > 0;
MOVE 1 IN c;
SQL

my $killed = engine();
kill 'KILL', $killed;
like($idle->query("SELECT * FROM compare('t')"), qr/^same/, 'the answer is right without an engine');
$fetching->query('MOVE ALL IN c');
like($fetching->{stderr}, qr/ERROR: .*connection to the engine was lost/, 'no short result');
$fetching->quit;
sql($node, 'DROP TABLE long');
eventually($node, "engine_pid <> $killed AND $ready FROM gpu.devices", 'it comes back and reloads');
is($idle->query("SELECT * FROM compare('t')"), 'same|20|0', 'the session carries on');

$killed = engine();
kill 'KILL', $killed;
eventually($node, "engine_pid <> $killed AND $ready FROM gpu.devices", 'and again');
is($idle->query("SELECT gpu.cached_tables.state FROM gpu.cached_tables"),
	'ready', 'a dead connection in the pool is replaced');
$idle->quit;

$killed = engine();
kill 'STOP', $killed;
my (undef, undef, $error) =
  $node->psql('postgres', "SET statement_timeout = 200; SELECT * FROM compare('t')");
kill 'CONT', $killed;
like($error, qr/statement timeout/, 'a wait for the engine can be cancelled');
served($node, 't', 20, 0, 'and the next query is right');

sql($node,
	"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'pg_gpu supervisor'");
eventually($node, "engine_pid <> $killed AND $ready FROM gpu.devices", 'the supervisor comes back');
ok(!kill(0, $killed), 'its engine went with it');

for my $mode ('fast', 'immediate')
{
	$killed = engine();
	sql($node, 'UPDATE t SET v = v + 1 WHERE id = 0');
	$node->stop($mode);
	ok(!kill(0, $killed), "no engine outlives a shutdown in $mode mode");
	$node->start;
	eventually($node, $ready, 'the table is loaded again');
	served($node, 't', 20, 0, 'with the last update');
}

{
	local $ENV{CUDA_VISIBLE_DEVICES} = '';
	restart_with($node, "pg_gpu.device = cuda");
}
like(messages_of($node, "SELECT gpu.cache('t')"), qr/could not start: .*(CUDA|GPU)/i, 'cuda without a GPU');
is(sql($node, 'SELECT state FROM gpu.cached_tables'), 'failed', 'the view says so');
served($node, 't', '', '', 'queries run without it');

restart_with($node, "shared_preload_libraries = ''");
like(messages_of($node, "SELECT gpu.cache('t')"), qr/HINT: .*shared_preload_libraries/, 'no preload');
is(sql($node, 'SELECT state, (SELECT count(*) FROM gpu.devices) FROM gpu.cached_tables'),
	'failed|1', 'the views work');
is(sql($node, "SELECT FROM gpu.uncache('t'); SELECT count(*) FROM gpu.cached_tables"),
	'0', 'and so does gpu.uncache');
is(sql($node, <<'SQL'), 'ba|cb|1', 'and the functions of large arrays');
SELECT (gpu.take(gpu.reverse_all(a), gpu.argsort(a)))[1], (gpu.reverse_all(a))[1], (gpu.lookup(a, a))[2]
  FROM array_append(array_fill('bc'::text, '{40000}'), 'ab') a
SQL

restart_with($node, "shared_preload_libraries = pg_gpu\npg_gpu.device = cpu\nmax_worker_processes = 2");
like(messages_of($node, "SELECT gpu.cache('t')"), qr/HINT: .*max_worker_processes/, 'no room for a loader');

done_testing();
