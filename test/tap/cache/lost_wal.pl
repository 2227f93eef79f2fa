# WAL that goes before it is read, a crash, and xids that wrap around.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "wal_skip_threshold = 0\nlog_min_messages = debug1\nmin_wal_size = 32MB\n");
install($node);
fill($node, 't', 20);

# Makes the changes while nobody follows the WAL, and has its files recycled.
sub unfollowed
{
	my ($changes) = @_;
	my $supervisor = sql($node, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_gpu supervisor'");

	kill 'STOP', $supervisor;
	sql($node, "$changes;" . 'SELECT pg_switch_wal(); CHECKPOINT;' x 3);
	kill 'CONT', $supervisor;
}

unfollowed('UPDATE t SET v = 0 WHERE id = 0');
sql($node, "SELECT gpu.cache('t')");
unlike(slurp_file($node->logfile), qr/could not read the WAL/, 'none is read while no table is cached');

# These pages skip the WAL, and are frozen so that no hint gives them an LSN.
sql($node, <<~'SQL');
	BEGIN;
	CREATE TABLE bare (id int, v int, s text);
	COPY bare (id) FROM PROGRAM 'seq 1000' (FREEZE);
	COMMIT;
	SELECT gpu.cache('bare');
	SQL
unfollowed('UPDATE t SET v = -1 WHERE id IN (0, 10)');
served($node, 't', 0, 20, 'once WAL has been lost, nothing is served');
like(slurp_file($node->logfile), qr/could not read the WAL/, 'as the log says');
my $offset = -s $node->logfile;
sql($node, "SELECT gpu.refresh('t'), gpu.refresh('bare')");
served($node, 't', 20, 0, 'until a refresh');
is(pages_read($node, 't', $offset), 2, 'which keeps the pages whose LSN is unchanged');
is(pages_read($node, 'bare', $offset), sql($node, "SELECT pg_relation_size('bare') / 8192"), 'but none that has no LSN');

unfollowed('DELETE FROM t WHERE id >= 150; VACUUM t');
set_interval($node, 100);
eventually($node, "cached_pages = 15 FROM gpu.cached_tables WHERE relation = 't'::regclass", 'it catches up by itself');
served($node, 't', 15, 0, 'with a table that has shrunk');
set_interval($node, 0);

# After a crash, positions in the WAL are used again.
my $victim = session($node);
my $pid = $victim->query_safe('BEGIN; UPDATE t SET v = -2 WHERE id = 20; SELECT pg_backend_pid()');
$node->append_conf('postgresql.conf', 'restart_after_crash = on');
$node->reload;
sql($node, 'UPDATE t SET v = -3 WHERE id = 30');
$offset = -s $node->logfile;
kill 'KILL', $pid;
$node->wait_for_log(qr/ready to accept connections/, $offset);
$victim->quit;
eventually($node, "state = 'ready' FROM gpu.cached_tables WHERE relation = 't'::regclass", 'after a crash');
served($node, 't', 15, 0, 'the table is loaded afresh');
$node->stop;

$node = new_server('wrapping');
sql($node, 'VACUUM FREEZE');
$node->stop;
my $xid = 2**32 - 100;
system_or_bail('pg_resetwal', -x => $xid, -u => $xid, $node->data_dir);
append_to_file($node->data_dir . '/pg_xact/0FFF', "\0" x (32 * 8192));
$node->start;
install($node);
fill($node, 't', 20);
sql($node, "SELECT gpu.cache('t')");
my ($reader, $writer) = map { session($node) } 1, 2;
$writer->query_safe('BEGIN; UPDATE t SET v = -1 WHERE id = 0');
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
sql($node, 'SELECT pg_current_xact_id();' x 100 . 'UPDATE t SET v = -2 WHERE id = 10');
is(sql($node, 'SELECT xmin::text::bigint < 200 FROM t WHERE id = 10'), 't', 'the xids have wrapped around');
sql($node, "SELECT gpu.refresh('t')");
served($node, 't', 19, 1, 'a writer from before is still open');
$writer->query_safe('COMMIT');
sql($node, "SELECT gpu.refresh('t')");
served($node, 't', 20, 0, 'and has ended');
is($reader->query_safe("SELECT * FROM compare('t')"), 'same|18|2', 'a snapshot from before sees neither change');
$_->quit for $reader, $writer;

done_testing();
