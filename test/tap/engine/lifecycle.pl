# Registrations and memory through DDL, dumps and limits.
use strict;
use warnings;

use GpuPause;
use GpuTest;
use Test::More;

my $node = pausing_server('main', "pg_gpu.max_tables = 2\n");
install($node);
fill($node, $_, 20) for qw(a b c);

# With room for two tables, each way of forgetting one must give its place and its memory back.
sql($node, "SELECT gpu.cache('a'); SELECT * FROM compare('a')");
my $used = sql($node, 'SELECT memory_used FROM gpu.devices');
sub freed { eventually($node, "memory_used = $used FROM gpu.devices", "$_[0] frees the memory"); }

sql($node, "SELECT gpu.cache('b')");
cmp_ok(sql($node, 'SELECT memory_used FROM gpu.devices'), '>', $used, 'a table takes memory');
like(messages_of($node, "SELECT gpu.cache('c')"), qr/limit of 2 cached tables.*max_tables/s, 'the limit');
sql($node, "SELECT gpu.uncache('b')");
freed('gpu.uncache');
sql($node, "BEGIN; SELECT gpu.cache('b'); ROLLBACK");
freed('a rollback');
sql($node, "SELECT gpu.cache('c'); DROP TABLE c");
freed('DROP TABLE');

sql($node, 'CREATE DATABASE other');
install($node, 'other');
fill($node, 't', 10, 'other');
sql($node, "SELECT gpu.cache('t'); DROP EXTENSION pg_gpu CASCADE", 'other');
freed('DROP EXTENSION');

# The dump drops a column, so the others get new numbers.
sql($node, <<'SQL', 'other');
CREATE EXTENSION pg_gpu;
ALTER TABLE t DROP v, ADD v int DEFAULT 3, ADD unwanted int;
SELECT gpu.cache('t', '{id,v,s}');
SQL
served($node, 't', 10, 0, 'another database shares the engine', 'other');
my $dump = $node->basedir . '/other.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'other' ], 'dump');
sql($node, 'DROP DATABASE other');
freed('DROP DATABASE');

sql($node, 'CREATE DATABASE restored');
$node->command_ok([ 'psql', '-X1', '-vON_ERROR_STOP=1', '-f', $dump, 'restored' ], 'restore');
eventually($node, "state = 'ready' FROM gpu.cached_tables", 'it loads by itself', 'restored');
is(sql($node, "SELECT string_agg(column_name, ' ') FROM gpu.cached_columns", 'restored'),
	'id s v', 'with the same columns');
like(sql($node, "SELECT * FROM compare('t')", 'restored'), qr/^same\|[1-9]\d*\|0$/, 'and serves');
sql($node, 'DROP DATABASE restored');

my $other = session($node);
my $pid = $other->query('SELECT pg_backend_pid()');

like(
	messages_of($node, "BEGIN; UPDATE a SET v = 1 WHERE id = 50; SELECT gpu.refresh('a'); COMMIT"),
	qr/will be loaded after this transaction commits/,
	'a caller that holds a lock does not wait');
eventually($node, 'cached_pages = 20 FROM gpu.cached_tables', 'the load follows');

# A load that is held, and what can happen to it.
fill($node, 'slow', 20);
my $held = hold($node, 'slow', 'read');
$other->query_until(qr/sent/, "\\echo sent\nSELECT gpu.cache('slow');\n");
await_pause($node);
my $locker = session($node);
$locker->query_safe("BEGIN; SET LOCAL lock_timeout = '60s'; LOCK slow");
$other->query('SELECT');
like($other->{stderr}, qr/will be loaded later/, 'it gives way to a lock, and its caller returns');
$locker->query_safe('COMMIT');
await_pause($node);
sql($node, "SET lock_timeout = '60s'; DROP TABLE slow");
is(sql($node, "SELECT relation FROM gpu.cached_tables"), 'a', 'DROP TABLE does not wait for it');

fill($node, 'slow', 20);
$held->quit;
$held = hold($node, 'slow', 'read');
$other->query_until(qr/sent/, "\\echo sent\nSELECT gpu.cache('slow');\n");
await_pause($node);
sql($node, "SELECT pg_cancel_backend($pid)");
is(messages_of($node, "SET statement_timeout = '60s'; SELECT gpu.refresh('a')"),
	'', 'cancelling gpu.cache frees the loader for other tables');
sql($node, 'DROP TABLE slow');
$_->quit for $other, $locker, $held;

$node->append_conf('postgresql.conf', "pg_gpu.refresh_interval = 100");
$node->reload;
sql($node, 'UPDATE a SET v = 2 WHERE id % 30 = 0');
eventually($node, 'stale_pages = 0 FROM gpu.cached_tables', 'updates are picked up unasked');
sql($node, 'TRUNCATE a; INSERT INTO a SELECT n, n FROM generate_series(1, 10) n');
eventually($node, 'rows = 10 FROM gpu.cached_tables', 'and so is new storage');
served($node, 'a', 1, 0, 'which is served');

restart_with($node, "pg_gpu.refresh_interval = 0\npg_gpu.memory_limit = '64MB'");
sql($node, <<'SQL');
CREATE TABLE big AS
SELECT n AS id, n AS v, n || repeat('x', 1900) AS s FROM generate_series(1, 40000) n;
SQL
like(messages_of($node, "SELECT gpu.cache('big')"), qr/do not fit.*memory_limit/s, 'past the memory limit');
is( sql($node, "SELECT state, cached_pages > 0 FROM gpu.cached_tables WHERE relation::text = 'big'"),
	'partial|t', 'a table is cached in part');
like(sql($node, "SELECT * FROM compare('big')"), qr/^same/, 'and still answered rightly');

# No row reaches the subquery, and the engine's lack of memory must not suggest otherwise.
like(sql($node, <<'SQL'), qr/Fallback: .*memory/, 'a query too large for the limit falls back');
SET pg_gpu.offload = force;
SET max_parallel_workers_per_gather = 0;
EXPLAIN ANALYZE
SELECT reverse(s) FROM big WHERE id > 0 OR v > (SELECT generate_series(1, 2)) GROUP BY 1;
SQL

$node->append_conf('postgresql.conf', "pg_gpu.memory_limit = '16MB'");
sql($node, 'DROP TABLE big');
$node->restart;
sql($node, <<'SQL');
CREATE TABLE long AS SELECT n AS id, (n % 50)::text AS s FROM generate_series(1, 600000) n;
SELECT gpu.cache('long');
SQL
like(sql($node, 'SET pg_gpu.offload = require; EXPLAIN ANALYZE SELECT id, s FROM long'),
	qr/GpuScan.*actual.*rows=600000/, 'a long result passes through little free memory');

done_testing();
