# A cached schema holds up no DDL, and survives restarts, dumps and pg_upgrade.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('schemas', "pg_gpu.max_tables = 3\n");
my $states = 'SELECT relation::text, state FROM gpu.cached_tables ORDER BY 1';
my $impatient = "SET lock_timeout = '10s';";

sub ready
{
	my ($server, $count, $name, $database) = @_;
	eventually($server, "count(*) = $count FROM gpu.cached_tables WHERE state = 'ready'", $name, $database);
}

install($node);
sql($node, 'CREATE SCHEMA "My Marts"');
fill($node, "\"My Marts\".$_", 5) for qw(a gone);

my $other = session($node);
$other->query_safe(q{BEGIN; SELECT gpu.cache_schema('"My Marts"')});
is(messages_of($node, qq{$impatient CREATE TABLE "My Marts".b (n int); DROP TABLE "My Marts".gone}),
	'', 'DDL does not wait for an open gpu.cache_schema');
$other->query_safe('COMMIT');
ready($node, 2, 'which takes in the table that was made meanwhile');

$other->query_safe('BEGIN; ALTER MATERIALIZED VIEW gpu.schema_store OWNER TO pg_monitor');
is(messages_of($node, qq{$impatient CREATE TABLE "My Marts".c (n int)}), '', 'nor for a lock on the store');
$other->query_safe('ROLLBACK');
$other->quit;
set_interval($node, "'100ms'");
ready($node, 3, 'that table is loaded too');

is(messages_of($node, 'CREATE TABLE "My Marts".d (n int)'), '', 'a table is created past pg_gpu.max_tables');
like(sql($node, 'SELECT last_error FROM gpu.cached_tables WHERE relation = \'"My Marts".d\'::regclass'),
	qr/raise pg_gpu.max_tables/, 'and the view says why it is not cached');

sub left_out { return join ' ', slurp_file($node->logfile) =~ /no room for (\d+) of the registered/g; }
$node->wait_for_log(qr/no room for 1 of/);
sql($node, 'SELECT pg_sleep(1); CREATE TABLE "My Marts".another (n int)');
$node->wait_for_log(qr/no room for 2 of/);
sql($node, 'SELECT pg_sleep(1)');
is(left_out(), '1 2', 'the log says so once for each count');
sql($node, 'DROP TABLE "My Marts".another, "My Marts".b');
ready($node, 3, 'it is loaded once there is room');

restart_with($node, "max_worker_processes = 0\n");
is(messages_of($node, 'DROP TABLE "My Marts".c; CREATE TABLE "My Marts".e (n int)'), '', 'DDL needs no engine');
restart_with($node, "max_worker_processes = 8\nshared_preload_libraries = ''\n");
sql($node, 'DROP TABLE "My Marts".d; CREATE TABLE "My Marts".f (n int)');
restart_with($node, "shared_preload_libraries = 'pg_gpu'\n");
ready($node, 3, 'tables that were made with no engine, or with no preload, load by themselves');

sql($node, q{SELECT gpu.uncache('"My Marts".f'); ALTER SCHEMA "My Marts" RENAME TO "New Marts"});

sub check_copy
{
	my ($server, $database, $name) = @_;

	fill($server, '"New Marts".later', 5, $database);
	ready($server, 3, "$name: the tables load", $database);
	is( sql($server, "TABLE gpu.cached_schemas; $states", $database),
		join("\n", '"New Marts"', map { "\"New Marts\".$_|ready" } qw(a e later)),
		"$name: the schema is cached, less the table that was kept out");

	# It may have been loaded while it was still empty.
	set_interval($server, "'100ms'");
	eventually($server, q{q::text = '(same,5,0)' FROM compare('"New Marts".later') q},
		"$name: a later table is served", $database);
}

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
my $target = new_server('target', "pg_gpu.refresh_interval = '100ms'\n");
$node->command_ok([ 'pg_dump', '--format=custom', '--file', $dump ], 'a dump');
$target->command_ok([ 'pg_restore', '--single-transaction', '--dbname=postgres', $dump ], 'is restored');
check_copy($target, 'postgres', 'restored');
$target->stop;

my $upgraded = new_server('upgraded');
pg_upgrade($node, $upgraded);
check_copy($upgraded, 'postgres', 'pg_upgrade');

done_testing();
