# What happens to a table's file without changing its rows, and pages that no WAL describes.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "wal_skip_threshold = 0\ndeadlock_timeout = '10min'\nautovacuum_naptime = 1\n");
is(sql($node, 'SHOW wal_level'), 'minimal', 'new tables skip WAL');
install($node);

sub file_of { return $node->data_dir . '/' . sql($node, "SELECT pg_relation_filepath('$_[0]')"); }

# The plain scan sets the hint bits, as any reader would.
fill($node, 't', 200);
sql($node, "CREATE INDEX ON t (v); DELETE FROM t WHERE id % 50 = 0; SELECT count(*) FROM t; CHECKPOINT");
my $contents = slurp_file(file_of('t'));
is(messages_of($node, "SELECT gpu.cache('t'), gpu.refresh('t'); CHECKPOINT"), '', 'a table that was never vacuumed');
served($node, 't', 200, 0, 'is cached whole');
ok(slurp_file(file_of('t')) eq $contents && !-e file_of('t') . '_vm', 'and its files are left as they were');

sql($node, 'VACUUM (FREEZE, INDEX_CLEANUP ON) t');
served($node, 't', 200, 0, 'pruning, freezing and marking change no page');
sql($node, <<'SQL');
UPDATE t SET v = v + 1 WHERE id IN (1, 101);
DELETE FROM t WHERE id >= 1000;
ALTER TABLE t SET (autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0);
ALTER SYSTEM SET autovacuum = on;
SELECT pg_reload_conf();
SQL
eventually($node, "pg_relation_size('t') = 100 * 8192", 'autovacuum shrinks the table');
served($node, 't', 98, 2, 'which hides no change');
sql($node, 'ALTER SYSTEM RESET autovacuum; SELECT pg_reload_conf()');
eventually($node, "count(*) = 0 FROM pg_stat_activity WHERE backend_type ~ 'autovacuum'", 'is off');
sql($node, "INSERT INTO t SELECT n, 3, lpad('', 39, 's') FROM generate_series(1, 5000) n");
like(sql($node, "SELECT * FROM compare('t')"), qr/^same\|/, 'the pages that were cut off are filled again');
sql($node, "SELECT gpu.refresh('t')");
like(sql($node, "SELECT * FROM compare('t')"), qr/^same\|[56]\d\d\|0$/, 'and cached');
sql($node, 'DROP TABLE t');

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
my $file = file_of('sparse');
$node->stop;
append_to_file($file, "\0" x (3 * 8192));
$node->start;
sql($node, "INSERT INTO sparse VALUES (20, 1, lpad('', 39, 's'))");
is(messages_of($node, "SELECT gpu.cache('sparse')"), '', 'unused pages draw no notice');
served($node, 'sparse', 5, 0, 'and are cached');
sql($node, 'VACUUM sparse; INSERT INTO sparse SELECT sparse.* FROM sparse, generate_series(1, 2)');
like(sql($node, "SELECT * FROM compare('sparse')"), qr/^same\|2\|[56]$/, 'until they are used');

# The rows that change while the database is elsewhere do so in a file with another name.
my $directory = $node->basedir . '/elsewhere';
mkdir $directory or die $!;
sql($node, "CREATE TABLESPACE elsewhere LOCATION '$directory'; CREATE DATABASE moving");
install($node, 'moving');
fill($node, 't', 20, 'moving');
sql($node, "SELECT gpu.cache('t')", 'moving');
sql($node, 'ALTER DATABASE moving SET TABLESPACE elsewhere');
sql($node, 'UPDATE t SET v = -1 WHERE id = 0', 'moving');
sql($node, 'ALTER DATABASE moving SET TABLESPACE pg_default');
served($node, 't', 0, 20, 'a database that has been to another tablespace and back', 'moving');
sql($node, "SELECT gpu.refresh('t')", 'moving');
served($node, 't', 20, 0, 'is cached again', 'moving');

done_testing();
