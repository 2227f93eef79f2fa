# A table that another extension reads from elsewhere than its heap is left to that extension,
# whichever of the two is loaded first.
use strict;
use warnings;

use Cwd qw(getcwd);
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

# The sandbox's copy of the installation has no headers.
my ($headers) = run_command([ 'pg_config', '--includedir-server' ]);
$headers =~ s{^\Q$ENV{PG_GPU_SANDBOX}\E/install}{};
my $provider = getcwd() . '/provider.so';
append_to_file('xlocale.h', "#include <locale.h>\n");    # as src/common/glibc/xlocale.h
system_or_bail('cc', '-shared', '-fPIC', "-I$headers", '-I.', '-o', $provider, 'provider.c');

my $node = new_server('others');
install($node);
sql($node, <<~SQL);
	CREATE TABLE elsewhere (n int);
	CREATE TABLE parted (n int) PARTITION BY LIST (n);
	CREATE TABLE here PARTITION OF parted FOR VALUES IN (1);
	CREATE TABLE elsewhere_too PARTITION OF parted DEFAULT;
	INSERT INTO parted SELECT 1 FROM generate_series(1, 50000);
	SQL

for my $order ("pg_gpu,$provider", "$provider,pg_gpu")
{
	my $first = $order =~ /^pg_gpu/ ? 'pg_gpu' : 'the other';

	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$order'");
	$node->restart;
	sql($node, "SELECT gpu.cache('elsewhere'), gpu.cache('parted')");
	for my $mode ('auto', 'force')
	{
		is(sql($node, <<~SQL), "200000\n|200000\n\n200000\n400000\n250000\n1", "$mode, $first first");
			SET pg_gpu.offload = $mode;
			SELECT count(*) FROM elsewhere;
			SELECT n, count(*) FROM elsewhere GROUP BY n ORDER BY n;
			SELECT max(n) FROM elsewhere;
			SELECT count(*) FROM (SELECT n FROM elsewhere ORDER BY n OFFSET 0) s;
			SELECT count(*) FROM elsewhere, generate_series(1, 2);
			SELECT count(*) FROM parted;
			SELECT count(*) FROM (SELECT DISTINCT n FROM elsewhere) s;
			SQL
	}
	is(sql($node, <<~SQL), "f|another extension plans the reading of this table\nt|", "gpu.why, $first first");
		SET pg_gpu.offload = force;
		SELECT DISTINCT offloaded, reason FROM gpu.why('SELECT count(*) FROM elsewhere') WHERE operation = 'scan';
		SELECT DISTINCT offloaded, reason FROM gpu.why('SELECT count(*) FROM here');
		SQL
}

done_testing();
