# Settings that are meant for sessions do not disturb the supervisor or the loaders.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = new_server('primary', '', allows_streaming => 1);
install($primary);
fill($primary, 't', 20);
sql($primary, "SELECT gpu.cache('t')");
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->append_conf('postgresql.conf', "default_transaction_isolation = serializable\n");
$standby->start;
{
	local $ENV{PGOPTIONS} = '-c default_transaction_isolation=read\ committed -c statement_timeout=60s';
	sql($standby, "SELECT gpu.refresh('t')");
	served($standby, 't', 20, 0, 'a standby loads, though it cannot be serializable');
}
$standby->stop;

sql($primary, 'ALTER DATABASE postgres SET exit_on_error = on');
sql($primary, 'ALTER TABLE t SET UNLOGGED');
set_interval($primary, 100);
$primary->wait_for_log(qr/pg_gpu could not load relation|FATAL/);
unlike(slurp_file($primary->logfile), qr/FATAL/, 'a loader outlives an error');

done_testing();
