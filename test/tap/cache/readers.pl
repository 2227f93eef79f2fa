# Loads that several processes share.
use strict;
use warnings;

use GpuEngine;
use GpuPause;
use GpuTest;
use Test::More;

# A share is then worth a process at 16 pages.
my $node = pausing_server('main', <<~'CONF');
	min_parallel_table_scan_size = 0
	max_parallel_maintenance_workers = 3
	max_worker_processes = 12
	CONF
my $readers = "FROM pg_stat_activity WHERE backend_type = 'pg_gpu reader'";
install($node);
fill($node, 't', 500);
fill($node, 'u', 500);

# Returns once the loader and its three readers have each copied a page.
sub hold_load
{
	sql($node, "SELECT gpu.uncache('t')");
	my $held = hold($node, 't', 'copied');
	sql($node, "SELECT gpu.cache('t', wait => false)");
	await_pause($node, 4);
	return $held;
}

sub await_ready
{
	eventually($node, "state = 'ready' FROM gpu.cached_tables WHERE relation = 't'::regclass", @_);
}

my $held = hold_load();
is(sql($node, "SELECT count(*) $readers"), 3, 'a large load has readers');
resume($node, $held);
served($node, 't', 500, 0, 'which together read every page');
is(sql($node, "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass"), 0, 'leave no lock');
is( sql($node, <<~'SQL'), 't', 'and leave the rows in the order of the heap');
	SET pg_gpu.offload = require;
	SELECT ARRAY(SELECT id FROM t WHERE v >= 0) = ARRAY(SELECT generate_series(0, 4999));
	SQL

# Page 0 has been copied, and page 499 has not. Neither may be served as it was.
$held = hold_load();
sql($node, 'UPDATE t SET v = v + 1 WHERE id IN (0, 4999)');
resume($node, $held);
sql($node, 'VACUUM t');
served($node, 't', 498, 2, 'pages that change during the load');

sql($node, "UPDATE t SET v = v + 1, s = id WHERE id % 30 = 0");
sql($node, "SELECT gpu.refresh('t')");
served($node, 't', 500, 0, 'a refresh of scattered pages');

$held = hold_load();
my $other = hold($node, 'u', 'copied');
sql($node, "SELECT gpu.cache('u', wait => false)");
await_pause($node, 5);
is(sql($node, "SELECT count(*) $readers"), 3, 'the limit is on all loads together');
$other->quit;
sql($node, "SELECT pg_terminate_backend(min(pid)) $readers");
$held->quit;
await_ready('a load that loses a reader is tried again');
served($node, 't', 500, 0, 'and is whole');
served($node, 'u', 500, 0, 'as is the other');

$held = hold_load();
sql($node, 'CREATE INDEX by_id ON t (id); CLUSTER t USING by_id');
$held->quit;
await_ready('readers give way to DDL');
sql($node, "SELECT gpu.refresh('t')");
served($node, 't', 500, 0, 'and the new table is loaded');

$held = hold_load();
sql($node, "SELECT gpu.uncache('t'), gpu.uncache('u')");
eventually($node, "count(*) = 0 $readers", 'readers stop when the table is uncached');
$held->quit;
eventually($node, 'memory_used = 0 FROM gpu.devices', 'and leave nothing behind');

$held = hold_load();
sql($node, "SELECT pg_cancel_backend(min(pid)) $readers");
await_pause($node, 3);
resume($node, $held);
like(sql($node, 'SELECT last_error FROM gpu.cached_tables'), qr/canceling statement/,
	"a reader's error is the load's");

$held = hold_load();
kill 'KILL', engine_pid($node) || die 'no engine';
$held->quit;
await_ready('a load whose engine dies is tried again');
served($node, 't', 500, 0, 'and is whole');

$held = hold_load();
sql($node, 'TRUNCATE t; INSERT INTO t SELECT * FROM u WHERE id < 1000');
$held->quit;
sql($node, "SELECT gpu.refresh('t')");
served($node, 't', 100, 0, 'readers give way to TRUNCATE');

sql($node, 'INSERT INTO t SELECT * FROM u WHERE id >= 1000');
$held = hold_load();
sql($node, 'DROP TABLE t');
eventually($node, "count(*) = 0 $readers", 'and to DROP TABLE');
$held->quit;
eventually($node, 'memory_used = 0 FROM gpu.devices', 'which leaves nothing behind');

# The session that holds the load is among those that FORCE ends.
sql($node, 'CREATE DATABASE doomed');
install($node, 'doomed');
fill($node, 't', 500, 'doomed');
$held = hold($node, 't', 'copied', 'doomed');
sql($node, "SELECT gpu.cache('t', wait => false)", 'doomed');
await_pause($node, 4);
sql($node, 'DROP DATABASE doomed WITH (FORCE)');
$held->quit;
eventually($node, 'memory_used = 0 FROM gpu.devices', 'as does DROP DATABASE');

fill($node, 't', 500);
$held = hold_load();
is(sql($node, "SELECT count(*) $readers"), 3, 'the next load has every reader again');
resume($node, $held);

# Only the supervisor, the launcher of logical replication and the loader have room.
$node->append_conf('postgresql.conf', 'max_worker_processes = 3');
$node->restart;
sql($node, "SELECT gpu.refresh('t')");
served($node, 't', 500, 0, 'a loader with no worker to spare reads every share');

# About 30 MB, in two columns.
$node->append_conf('postgresql.conf', "max_worker_processes = 12\npg_gpu.memory_limit = '16MB'");
$node->restart;
sql($node, <<~'SQL');
	DROP TABLE t;
	CREATE TABLE t AS SELECT id, 1 AS v, lpad(id::text, 1000, 's') AS s FROM generate_series(1, 30000) id;
	SQL
like(messages_of($node, "SELECT gpu.cache('t')"), qr/do not fit/, 'a table too large');
is( sql($node, <<~'SQL'), 'partial|t|t', 'is cached as far as it fits');
	SELECT state, cached_pages > total_pages / 3, bytes <= 12 << 20 FROM gpu.cached_tables
	SQL
is(sql($node, 'SET pg_gpu.offload = require; SELECT count(*), sum(id) FROM t'),
	'30000|450015000', 'and is answered rightly');

done_testing();
