# What release 0.1.0 stored stays whole through an upgrade, pg_upgrade, or a dump. The script
# "upgrade" runs this, with each version's files in the folders old and new.
use strict;
use warnings;

use GpuShop;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my ($libraries, $shared) = map { (run_command([ 'pg_config', $_ ]))[0] } '--pkglibdir', '--sharedir';

sub install_files
{
	my ($version) = @_;
	unlink glob "$libraries/pg_gpu* $shared/extension/pg_gpu*";
	system_or_bail('cp', $_, /\.(sql|control)$/ ? "$shared/extension" : $libraries) for glob "$version/*";
}

# The release is built without CUDA.
install_files('old');
my $settings = "pg_gpu.device = 'cpu'\nmax_worker_processes = 24\nwal_retrieve_retry_interval = 100\n";
my $node = new_server('upgraded', $settings, allows_streaming => 'logical');
my $moved = new_server('moved', $settings);
my $subscriber = new_server('subscriber', $settings);
my $dumps = PostgreSQL::Test::Utils::tempdir;
my $version = "SELECT extversion FROM pg_extension WHERE extname = 'pg_gpu'";

open_shop($_, 'postgres') for $node, $moved;
is(sql($node, $version), '0.1.0', 'the release is installed');
my $inventory = inventory($node, 'postgres');

# The release left out the array, whose type it could not cache.
$inventory->{'cached columns'} =~ s/^(?=part_in\|n$)/part_in|key\n/m or die 'no cached partition';

sql($node, 'CREATE ROLE alice LOGIN; GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA gpu TO alice;
	GRANT SELECT ON ALL TABLES IN SCHEMA gpu TO alice');
my %dumps = (
	plain => [],
	custom => ['--format=custom'],
	inserts => ['--inserts'],
	schema => ['--schema-only'],
	data => [ '--data-only', '--disable-triggers' ]);
$node->command_ok([ 'pg_dump', @{ $dumps{$_} }, '--file', "$dumps/$_" ], "the release dumps: $_")
  for sort keys %dumps;

# The release left these registrations in gpu.registration_dump.
sql($node, 'CREATE DATABASE stranded');
sql($node, "\\i $dumps/schema\n\\i $dumps/data", 'stranded');
is(sql($node, 'SELECT count(*) FROM gpu.registration_dump', 'stranded'), 5, 'it strands restored rows');

for my $database (qw(owned owned_copy))
{
	sql($node, "CREATE DATABASE $database OWNER alice");
}
sql($node, 'CREATE EXTENSION pg_gpu; SET ROLE alice; CREATE TABLE mine AS SELECT 7 AS n', 'owned');
$node->command_ok([ qw(pg_dump -Fc -U alice -f), "$dumps/owned", 'owned' ], "a database's owner dumps");

# The release publishes its tables, and so stalls a subscriber that lacks them or has the same row.
my $source = $node->connstr('published') =~ s/'/''/gr;
my $table = 'CREATE TABLE t (id int PRIMARY KEY);';
my $use = "CREATE EXTENSION pg_gpu; SELECT gpu.cache('t');" . register(proto_file('a', 'a', 'n'));
sql($node, 'CREATE DATABASE published');
sql($node, "$table CREATE PUBLICATION everything FOR ALL TABLES", 'published');
for my $database (qw(bare equipped))
{
	sql($subscriber, "CREATE DATABASE $database");
	sql($subscriber, $table, $database);
	sql($subscriber, $use, $database) if $database eq 'equipped';
	sql($node, 'CREATE EXTENSION pg_gpu', 'published') if $database eq 'equipped';
	sql($subscriber, "CREATE SUBSCRIPTION $database CONNECTION '$source' PUBLICATION everything", $database);
	$subscriber->wait_for_subscription_sync($node, $database, $database);
}
sql($node, ($use =~ s/CREATE EXTENSION pg_gpu;//r) . 'INSERT INTO t VALUES (1)', 'published');
for my $database (qw(bare equipped))
{
	eventually($subscriber, "apply_error_count > 0 FROM pg_stat_subscription_stats WHERE subname = '$database'",
		"it stalls the $database subscriber");
}

$_->stop for $node, $moved, $subscriber;
install_files('new');
my $refresh = "pg_gpu.refresh_interval = '100ms'\n";
$_->append_conf('postgresql.conf', "pg_gpu.device = '$ENV{PG_GPU_DEVICE}'\n$refresh") for $node, $moved, $subscriber;
$_->start for $node, $moved;

check_shop($node, 'postgres', $inventory, 'before the update');
sql($node, <<~SQL);
	CREATE TABLE brief (n int);
	SELECT gpu.cache('brief');
	DROP TABLE brief;
	@{[ register(proto_file('brief', 'brief', 'n')) ]}
	SELECT gpu.pb_unregister('brief.proto');
	SQL

# This session has read the old stores, and then waits for the update that drops them.
my $path = q{SELECT gpu.pb_to_jsonb('\x0801', 'till.M');};
my ($reader, $updater) = map { session($node) } 1, 2;
my $meaning = $reader->query_safe($path);
$updater->query_safe('BEGIN; ALTER EXTENSION pg_gpu UPDATE');
$reader->query_until(qr/sent/, "\\echo sent\n$path\n");
eventually($node, 'count(*) > 0 FROM pg_locks WHERE NOT granted', 'a query waits for the update');
$updater->query_safe('COMMIT');
is($reader->query_safe('SELECT 1'), "$meaning\n1", 'and is then answered');
$_->quit for $reader, $updater;

my $current = sql($node, "SELECT default_version FROM pg_available_extensions WHERE name = 'pg_gpu'");
is(sql($node, $version), $current, 'the update reaches this version');
check_shop($node, 'postgres', $inventory, 'after the update');
$node->restart;
check_shop($node, 'postgres', $inventory, 'after a restart');

sql($node, 'ALTER EXTENSION pg_gpu UPDATE', 'stranded');
check_shop($node, 'stranded', $inventory, 'stranded rows');

my @psql = qw(psql -X --set=ON_ERROR_STOP=1);
for my $case (
	[ 'plain', [ @psql, "--file=$dumps/plain" ] ],
	[ 'inserts', [ @psql, "--file=$dumps/inserts" ] ],
	[ 'plain_no_triggers', [ @psql, "--file=$dumps/schema", "--file=$dumps/data" ] ],
	[ 'custom', [ 'pg_restore', '-1', "$dumps/custom" ] ],
	[ 'custom_no_triggers', map { [ 'pg_restore', @$_, "$dumps/custom" ] } ['-s'], [ '-a', '--disable-triggers' ] ])
{
	my ($database, @commands) = @$case;

	sql($node, "CREATE DATABASE $database");
	$node->command_ok([ @$_, '--dbname', $database ], "$database: the release's dump restores") for @commands;
	check_shop($node, $database, $inventory, $database);
	sql($node, "DROP DATABASE $database");
}
sql($node, 'CREATE EXTENSION pg_gpu', 'owned_copy');
$node->command_ok([ qw(pg_restore -1 -U alice -d owned_copy), "$dumps/owned" ], "the owner's dump restores");
is(sql($node, 'TABLE mine', 'owned_copy'), 7, 'with its table');

# The steps of docs/install.md for a stalled subscriber.
sql($node, 'ALTER EXTENSION pg_gpu UPDATE', 'published');
is(sql($node, 'SELECT tablename FROM pg_publication_tables', 'published'), 't', 'the update ends the publishing');
$subscriber->start;
sql($subscriber, <<~SQL, 'bare');
	CREATE SCHEMA gpu;
	CREATE TABLE gpu.registration_store (relation text, columns text, excluded text);
	CREATE TABLE gpu.pb_files (owner text, file text, created text, changed text, messages text,
							   messages_created text, descriptor text);
	SQL
for my $database (qw(bare equipped))
{
	sql($subscriber, "ALTER SUBSCRIPTION $database REFRESH PUBLICATION", $database);
	eventually($subscriber, 'count(*) = 1 FROM t', "the $database subscriber catches up", $database);
}
sql($subscriber, 'DROP SCHEMA gpu CASCADE', 'bare');
sql($subscriber, 'ALTER EXTENSION pg_gpu UPDATE', 'equipped');
sql($node, "SELECT gpu.cache('t', '{id}');" . register(proto_file('a', 'a', 'm')) . 'INSERT INTO t VALUES (2)',
	'published');
eventually($subscriber, 'count(*) = 2 FROM t', "and the $_ one keeps up", $_) for qw(bare equipped);
$_->stop for $subscriber, $node;

# pg_upgrade recreates the release's SQL objects over this version's library.
my $target = new_server('target', $refresh);
pg_upgrade($moved, $target);
is(sql($target, $version), '0.1.0', "pg_upgrade keeps the release's SQL");
sql($target, 'ALTER EXTENSION pg_gpu UPDATE');
check_shop($target, 'postgres', $inventory, 'pg_upgrade');

done_testing();
