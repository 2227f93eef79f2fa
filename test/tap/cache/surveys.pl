# A standby with many databases does not connect to each of them at every refresh interval.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep time);

my $node = new_server('main', "log_min_messages = debug1\n", allows_streaming => 1);
my $databases = 34;
sql($node, "CREATE DATABASE d$_ STRATEGY file_copy") for 3 .. $databases;
$node->stop;
$node->set_standby_mode;
$node->append_conf('postgresql.conf', 'pg_gpu.refresh_interval = 500');

my ($offset, $began) = (-s $node->logfile, time);
$node->start;
sleep 3;
my $loaders = () = slurp_file($node->logfile, $offset) =~ /starting background worker process "pg_gpu loader"/g;
my $intervals = (time - $began) / 0.5;
cmp_ok($loaders, '<=', $databases + 16 * $intervals, 'after the first survey, it visits 16 in an interval at most');

done_testing();
