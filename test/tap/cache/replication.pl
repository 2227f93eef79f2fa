# A hot standby caches what its primary registered, through replay and promotion.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_server('primary', "max_worker_processes = 8\n", allows_streaming => 'logical');
install($primary);
fill($primary, $_, 20) for qw(t later);
sql($primary, "SELECT gpu.cache('t')");
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

sub replay
{
	sql($primary, $_[0] . '; SELECT pg_current_xact_id(); SELECT pg_switch_wal()');
	$primary->wait_for_catchup($standby);
}

eventually($standby, "state = 'ready' FROM gpu.cached_tables", 'the standby loads by itself');
served($standby, 't', 20, 0, 'and serves');
like(messages_of($standby, "SELECT gpu.cache('later')"),
	qr/HINT: .*primary/, 'tables are registered on the primary');

replay('UPDATE t SET v = -1 WHERE id = 0');
served($standby, 't', 19, 1, 'a replayed update');
replay('VACUUM t');
served($standby, 't', 19, 1, 'a replayed VACUUM');
sql($standby, "SELECT gpu.refresh('t')");
served($standby, 't', 20, 0, 'a refresh on the standby');

set_interval($standby, 100);
replay("SELECT gpu.cache('later')");
eventually($standby, "bool_and(state = 'ready') FROM gpu.cached_tables", 'a new registration');
served($standby, 'later', 20, 0, 'is followed');
set_interval($standby, 0);
eventually($standby, "count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'pg_gpu loader'",
	'the loaders are idle');

# The loader formats pages of zeros, which the standby has never had, and the primary then crashes.
fill($primary, 'sparse', 2);
my $file = $primary->data_dir . '/' . sql($primary, "SELECT pg_relation_filepath('sparse')");
$primary->stop;
PostgreSQL::Test::Utils::append_to_file($file, "\0" x (3 * 8192));
$primary->start;
sql($primary, "INSERT INTO sparse VALUES (20, 1, 's')");
sql($primary, "SELECT gpu.cache('sparse')");
replay('SELECT 1');
sql($standby, "SELECT gpu.refresh('sparse')");
served($standby, 'sparse', 5, 0, 'formatted pages are replayed');
replay("INSERT INTO sparse SELECT sparse.* FROM sparse, generate_series(1, 2)");
$primary->stop('immediate');
$primary->start;
sql($primary, "SELECT gpu.refresh('sparse')");
replay('SELECT 1');
is(sql($_, "SELECT (SELECT count(*) FROM sparse), answer FROM compare('sparse')"), '63|same', 'and so are rows in them')
  for $primary, $standby;

# No query sees this VACUUM before the promotion, and replay gives the table no new epoch.
replay('UPDATE t SET v = -2 WHERE id = 50; VACUUM t');
$standby->promote;
served($standby, 't', 19, 1, 'after promotion');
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
