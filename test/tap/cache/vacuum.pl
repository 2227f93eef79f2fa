# VACUUMs that are running, cut short, or racing with the loader; and pages without WAL.
use strict;
use warnings;

use GpuTest;
use Test::More;

my $node = new_server('main', "wal_skip_threshold = 0\ndeadlock_timeout = '10min'\nautovacuum_naptime = 1\n"
	  . "max_prepared_transactions = 1\n");
is(sql($node, 'SHOW wal_level'), 'minimal', 'new tables skip WAL');
install($node);
fill($node, 't', 2000);
sql($node, "SELECT gpu.cache('t')");

# VACUUM cannot mark a page that a prepared transaction has changed.
sql($node, "BEGIN; UPDATE t SET s = 'prepared' WHERE id = 3; PREPARE TRANSACTION 'change'");
sql($node, 'VACUUM t');
served($node, 't', 1999, 1, 'while a transaction is prepared');
sql($node, "COMMIT PREPARED 'change'");
served($node, 't', 1999, 1, 'once it has committed');

# The slow VACUUM marks the first page, and is stopped long before it reaches the last.
for my $stop ('pg_cancel_backend', 'pg_terminate_backend')
{
	sql($node, 'UPDATE t SET v = v + 1 WHERE id % 20 = 0');
	my $vacuum = session($node);
	$vacuum->query_until(qr/sent/,
		"SET vacuum_cost_delay = 100; SET vacuum_cost_limit = 1;\n\\echo sent\nVACUUM t;\n");
	eventually($node, 'heap_blks_scanned > 1 FROM pg_stat_progress_vacuum', 'VACUUM is under way');
	served($node, 't', 1000, 1000, 'during the VACUUM');
	sql($node, "SELECT $stop(pid) FROM pg_stat_progress_vacuum");
	eventually($node, "count(*) = 0 FROM pg_locks WHERE relation = 't'::regclass", 'it has ended');
	served($node, 't', 1000, 1000, "after $stop");
	$vacuum->{run}->finish;
	sql($node, "SELECT gpu.refresh('t')");
	served($node, 't', 2000, 0, 'after a refresh');
}

sql($node, <<'SQL');
UPDATE t SET v = v + 1 WHERE id IN (0, 100);
ALTER TABLE t SET (autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0);
ALTER SYSTEM SET autovacuum = on;
SELECT pg_reload_conf();
SQL
eventually($node, "autovacuum_count > 0 FROM pg_stat_user_tables WHERE relname = 't'", 'autovacuum');
served($node, 't', 1998, 2, 'after autovacuum');
sql($node, 'ALTER SYSTEM RESET autovacuum; SELECT pg_reload_conf(); DROP TABLE t');
eventually($node, "count(*) = 0 FROM pg_stat_activity WHERE backend_type ~ 'autovacuum'", 'is off');

# A lock on the TOAST index holds the loader in the middle of page 5.
fill($node, 't', 10);
sql($node, <<'SQL');
ALTER TABLE t ALTER s SET STORAGE EXTERNAL;
UPDATE t SET s = repeat('a', 10000) WHERE id = 55;
SQL
my $index = sql($node, <<'SQL');
SELECT indexrelid::regclass FROM pg_index, pg_class c WHERE indrelid = reltoastrelid AND c.oid = 't'::regclass
SQL
my $blocker = session($node);
$blocker->query_safe("BEGIN; REINDEX INDEX $index");
sql($node, "SELECT gpu.cache('t', wait => false)");
eventually($node, "count(*) = 1 FROM pg_locks WHERE NOT granted", 'the loader is held');
is(sql($node, 'SELECT state FROM gpu.cached_tables'), 'loading', 'as the view shows');
sql($node, <<'SQL');
UPDATE t SET v = -1 WHERE id IN (10, 80);
UPDATE t SET id = id + 1 WHERE id = 55;
VACUUM (PROCESS_TOAST off) t;
SQL
$blocker->query_safe('COMMIT');
eventually($node, "state = 'ready' FROM gpu.cached_tables", 'it finishes');
sql($node, 'VACUUM t');
served($node, 't', 7, 3, 'pages changed before, while and after they were read');
$blocker->quit;

# These pages have no LSN.
my $rows = join '', map { "$_\t1\ts\n" } 1 .. 1000;
sql($node, <<SQL);
BEGIN;
CREATE TABLE frozen (id int, v int, s text);
COPY frozen FROM stdin (FREEZE);
$rows\\.
COMMIT;
SELECT gpu.cache('frozen');
SQL
served($node, 'frozen', 6, 0, 'pages that skipped WAL');
sql($node, 'DELETE FROM frozen WHERE id = 1; VACUUM frozen');
served($node, 'frozen', 5, 1, 'and a change to one');

# Bulk extension leaves pages of zeros, as this does. The next row goes to the last of them.
fill($node, 'sparse', 2);
my $file = $node->data_dir . '/' . sql($node, "SELECT pg_relation_filepath('sparse')");
$node->stop;
PostgreSQL::Test::Utils::append_to_file($file, "\0" x (3 * 8192));
$node->start;
sql($node, "INSERT INTO sparse VALUES (20, 1, lpad('', 39, 's'))");
is(messages_of($node, "SELECT gpu.cache('sparse')"), '', 'unused pages draw no notice');
served($node, 'sparse', 5, 0, 'and are cached');
sql($node, 'INSERT INTO sparse SELECT sparse.* FROM sparse, generate_series(1, 2); VACUUM sparse');
like(sql($node, "SELECT * FROM compare('sparse')"), qr/^same\|2\|[56]$/, 'until they are used');

# A page of the visibility map covers 32,672 pages. Here each holds one row.
sql($node, <<'SQL');
CREATE TABLE wide (id int, v int, s text, pad name[] DEFAULT array_fill(''::name, '{7}'))
	WITH (fillfactor = 10);
INSERT INTO wide SELECT n, 1, 's' FROM generate_series(0, 32699) n;
SELECT gpu.cache('wide');
SQL
served($node, 'wide', 32700, 0, 'two segments');
sql($node, 'UPDATE wide SET v = 2 WHERE id IN (32671, 32672); VACUUM wide');
served($node, 'wide', 32698, 2, 'changes on either side of their border');
sql($node, 'DELETE FROM wide WHERE id >= 30000; VACUUM wide');
served($node, 'wide', 30000, 0, 'the second segment cut off');
sql($node, "INSERT INTO wide SELECT n, 3, 't' FROM generate_series(30000, 32709) n; VACUUM wide");
served($node, 'wide', 30000, 2710, 'and filled again');

# The map shows no change, so the planner learns of it from a query, and forgets it at a load.
my @costs = sql($node, <<~'SQL') =~ /GpuAgg.*cost=([\d.]+?)\.\./g;
	SET pg_gpu.offload = require;
	EXPLAIN ANALYZE SELECT sum(v) FROM wide;
	EXPLAIN SELECT sum(v) FROM wide;
	SELECT gpu.refresh('wide');
	EXPLAIN SELECT sum(v) FROM wide;
	SQL
cmp_ok($costs[1], '>', $costs[0], 'the estimate follows what the last query found');
cmp_ok($costs[2], '<', $costs[1], 'until the next load');
served($node, 'wide', 32710, 0, 'and refreshed');

done_testing();
