# A hot standby caches what its primary registered, through replay and promotion.
use strict;
use warnings;

use GpuPause;
use GpuTest;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = pausing_server(
	'primary', "max_worker_processes = 8\nmax_standby_streaming_delay = -1\n",
	allows_streaming => 'logical', has_archiving => 1);
install($primary);
fill($primary, $_, 20) for qw(t later);
sql($primary, "SELECT gpu.cache('t')");
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
my $archived = PostgreSQL::Test::Cluster->new('archived');
$archived->init_from_backup($primary, 'base', has_restoring => 1);
$archived->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 100');
$archived->start;

sub replay
{
	sql($primary, $_[0] . '; SELECT pg_current_xact_id(); SELECT pg_switch_wal()');
	$primary->wait_for_catchup($standby);
}

eventually($standby, "state = 'ready' FROM gpu.cached_tables", 'the standby loads by itself');
served($standby, 't', 20, 0, 'and serves');
like(messages_of($standby, "SELECT gpu.cache('later')"),
	qr/HINT: .*primary/, 'tables are registered on the primary');

eventually($archived, "state = 'ready' FROM gpu.cached_tables", 'so does one that is fed from an archive');
replay('UPDATE t SET v = -1 WHERE id = 0');
served($standby, 't', 19, 1, 'a replayed update');
eventually($archived, 'v = -1 FROM t WHERE id = 0', 'the archive has it too');
served($archived, 't', 19, 1, 'and it shows');
$archived->stop;
replay('VACUUM t');
served($standby, 't', 19, 1, 'a replayed VACUUM');
sql($standby, "SELECT gpu.refresh('t')");
served($standby, 't', 20, 0, 'a refresh on the standby');

# A standby lists running subtransactions too, until there are too many.
my ($writer, $reader) = (session($primary), session($standby));
$writer->query_safe('BEGIN;' . join '', map { "SAVEPOINT s; UPDATE t SET v = $_ WHERE id = $_ % 5;" } 1 .. 70);
replay('UPDATE t SET v = -1 WHERE id = 10');
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
sql($standby, "SELECT gpu.refresh('t')");
my ($cached, $stale) = split /\|/, sql($standby, 'SELECT cached_pages, stale_pages FROM gpu.cached_tables');
is($stale, 1, 'a writer that is open on the primary keeps its page out');
$writer->query_safe('COMMIT');
replay('SELECT');
served($standby, 't', $cached, 1, 'its commit shows');
sql($standby, "SELECT gpu.refresh('t')");
served($standby, 't', $cached + 1, 0, 'and is taken in');
is($reader->query_safe("SELECT * FROM compare('t')"), "same|$cached|1", 'but not for an older snapshot');
$_->quit for $writer, $reader;

# Replay would wait for ever for a load that had a snapshot, or that kept its lock.
my $held = hold_refresh($standby, 't', 'read');
replay('UPDATE later SET v = v + 1; VACUUM later');
replay('BEGIN; LOCK t; COMMIT');
resume($standby, $held);
served($standby, 't', 20, 0, 'a load does not hold up replay');

set_interval($standby, 100);
replay("SELECT gpu.cache('later')");
eventually($standby, "bool_and(state = 'ready') FROM gpu.cached_tables", 'a new registration');
served($standby, 'later', 20, 0, 'is followed');
set_interval($standby, 0);
eventually($standby, "count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'pg_gpu loader'",
	'the loaders are idle');

# The primary has pages of zeros, which the standby has never had, and then crashes.
fill($primary, 'sparse', 2);
my $file = $primary->data_dir . '/' . sql($primary, "SELECT pg_relation_filepath('sparse')");
$primary->stop;
PostgreSQL::Test::Utils::append_to_file($file, "\0" x (3 * 8192));
$primary->start;
sql($primary, "INSERT INTO sparse VALUES (20, 1, 's')");
sql($primary, "SELECT gpu.cache('sparse')");
replay('SELECT 1');
sql($standby, "SELECT gpu.refresh('sparse')");
served($standby, 'sparse', 5, 0, 'unused pages are cached');
replay("INSERT INTO sparse SELECT sparse.* FROM sparse, generate_series(1, 2)");
$primary->stop('immediate');
$primary->start;
sql($primary, "SELECT gpu.refresh('sparse')");
replay('SELECT 1');
is(sql($_, "SELECT (SELECT count(*) FROM sparse), answer FROM compare('sparse')"), '63|same', 'and so are rows in them')
  for $primary, $standby;

# The first change is on the old timeline, and the second on the new.
sql($primary, 'UPDATE t SET v = -2 WHERE id = 50');
$primary->wait_for_catchup($standby);
$standby->promote;
sql($standby, 'UPDATE t SET v = -2 WHERE id = 60');
served($standby, 't', 18, 2, 'after promotion');
sql($standby, "SELECT gpu.refresh('t')");
served($standby, 't', 20, 0, 'the new primary refreshes');

sql($primary, 'ALTER TABLE t REPLICA IDENTITY FULL; CREATE PUBLICATION changes FOR TABLE t');
my $source = $primary->connstr('postgres') =~ s/'/''/gr;
sql($standby,
	"CREATE SUBSCRIPTION changes CONNECTION '$source' PUBLICATION changes WITH (copy_data = off)");
sql($primary, 'UPDATE t SET v = -3 WHERE id = 100');
eventually($standby, 'v = -3 FROM t WHERE id = 100', 'logical replication applies a change');
served($standby, 't', 19, 1, 'which shows');

done_testing();
