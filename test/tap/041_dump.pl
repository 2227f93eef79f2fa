# A dump carries cached tables, protobuf schemas, views and expression indexes to another server.
use strict;
use warnings;

use GpuShop;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $source = new_server('source');
my $target = new_server('target', "pg_gpu.refresh_interval = '100ms'\n");
my $dumps = PostgreSQL::Test::Utils::tempdir;

open_shop($source, 'postgres');

my $city = "gpu.pb_text(msg, 'shop.Order:customer.city')";
my %same = (
	'registrations' => 'SELECT relation::text, columns FROM gpu.registrations ORDER BY 1',
	'cached columns' => 'SELECT relation::text, column_name FROM gpu.cached_columns ORDER BY 1, 2',
	'schemas' => 'SELECT f::text FROM gpu.pb_fields f ORDER BY 1',
	'indexes' => "SELECT indexdef FROM pg_indexes WHERE tablename = 'orders' ORDER BY 1",
	'view rows' => 'SELECT * FROM decoded ORDER BY id',
	'generated values' => 'SELECT sum(total) FROM "Shop Floor".orders');

sub check
{
	my ($database) = @_;

	eventually($target, "count(*) = 3 FROM gpu.cached_tables WHERE state = 'ready' AND stale_pages = 0",
		"$database: the tables load by themselves", $database);
	for my $what (sort keys %same)
	{
		my $expected = sql($source, $same{$what}) or die "the source has no $what";
		is(sql($target, $same{$what}, $database), $expected, "$database: the same $what");
	}
	served($target, 't', 5, 0, "$database: a query is served from the cache", $database);
	is( sql($target, <<~SQL, $database), "45150\nLima|15150\nOslo|14950\nPune|15050",
		SET pg_gpu.offload = require;
		SELECT sum(total) FROM decoded;
		SELECT $city, sum(id) FROM "Shop Floor".orders GROUP BY 1 ORDER BY 1;
		SQL
		"$database: the view and a new named path are offloaded");
	like(sql($target, <<~SQL, $database), qr/Index Scan (using|on) by_city.*^100$/ms,
		SET pg_gpu.offload = off;
		SET enable_seqscan = off;
		EXPLAIN SELECT id FROM "Shop Floor".orders WHERE $city = 'Oslo';
		SELECT count(id) FROM "Shop Floor".orders WHERE $city = 'Oslo';
		SQL
		"$database: a named path finds its index");
}

sub restore
{
	my ($database, @command) = @_;
	sql($target, "CREATE DATABASE $database");
	$target->command_checks_all([ @command, '--dbname', $target->connstr($database) ],
		0, [], [qr/^$/], "$database: restores without a message");
	check($database);
}

$source->command_ok([ 'pg_dump', '--file', "$dumps/plain" ], 'a plain dump');
$source->command_ok([ 'pg_dump', '--format=custom', '--file', "$dumps/custom" ], 'a custom dump');

restore('plain', 'psql', '-X', '--set=ON_ERROR_STOP=1', '--file', "$dumps/plain");
restore('parallel', 'pg_restore', '--jobs=3', "$dumps/custom");
restore('at_once', 'pg_restore', '--single-transaction', "$dumps/custom");

$target->command_ok(
	[ 'pg_restore', '--clean', '--exit-on-error', '--dbname', 'plain', "$dumps/custom" ],
	'restores over itself');
check('plain');

done_testing();
