# Dumps and pg_upgrade carry cached tables, protobuf schemas, views and expression indexes to another
# server.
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
my $inventory = inventory($source, 'postgres');

sub restore
{
	my ($database, @command) = @_;
	$target->command_checks_all([ @command, '--dbname', $target->connstr($database) ],
		0, [], [qr/^$/], "$database: $command[0] $command[1] gives no message");
}

sub restore_whole
{
	my ($database, @commands) = @_;
	sql($target, "CREATE DATABASE $database");
	restore($database, @$_) for @commands;
	check_shop($target, $database, $inventory, $database);
}

$source->command_ok([ 'pg_dump', '--file', "$dumps/plain" ], 'a plain dump');
$source->command_ok([ 'pg_dump', '--format=custom', '--file', "$dumps/custom" ], 'a custom dump');
$source->command_ok([ 'pg_dump', '--inserts', '--on-conflict-do-nothing', '--file', "$dumps/inserts" ],
	'a dump of INSERTs');

restore_whole('plain', [ 'psql', '-X', '--set=ON_ERROR_STOP=1', '--file', "$dumps/plain" ]);
restore_whole('parallel', [ 'pg_restore', '--jobs=3', "$dumps/custom" ]);
restore_whole('at_once', [ 'pg_restore', '--single-transaction', "$dumps/custom" ]);
restore_whole('no_triggers', map { [ 'pg_restore', @$_, "$dumps/custom" ] } ['-s'], [ '--disable-triggers', '-a' ]);
is(sql($target, 'TABLE gpu.registration_dump; TABLE gpu.pb_files', 'no_triggers'),
	'', 'no row is left for anyone to read');

sql($target, 'CREATE DATABASE inserts');
sql($target, "\\i $dumps/inserts", 'inserts');
check_shop($target, 'inserts', $inventory, 'inserts');

restore('plain', 'pg_restore', '--clean', '--exit-on-error', "$dumps/custom");
check_shop($target, 'plain', $inventory, 'over itself');

# One file is as it was, one has changed, and one is gone.
sql($target, <<~SQL, 'at_once');
	TRUNCATE t, messages, paths, parts, "Shop Floor".orders;
	SELECT gpu.cache('t', '{id}'), gpu.pb_unregister('drawer.proto');
	@{[ register(proto_file('till', 'till', 'other')) ]}
	SQL
restore('at_once', 'pg_restore', '--data-only', '--single-transaction', "$dumps/custom");
check_shop($target, 'at_once', $inventory, 'data over registered schemas');

# A database's owner, for whom an administrator has created the extension.
sql($target, 'CREATE ROLE alice LOGIN');
for my $case ([ 'unused', '' ], [ 'used', "mine\nmine.proto" ])
{
	my ($name, $expected) = @$case;
	my $grant = 'GRANT EXECUTE ON FUNCTION gpu.cache TO alice';

	for my $database ($name, "${name}_copy")
	{
		sql($target, "CREATE DATABASE $database OWNER alice");
		sql($target, 'CREATE EXTENSION pg_gpu;' . ($expected && $grant), $database);
	}
	sql($target, 'SET ROLE alice; CREATE TABLE mine AS SELECT 7 AS n', $name);
	sql($target, <<~SQL, $name) if $expected;
		@{[ register(proto_file('admin', 'admin', 'n')) ]}
		SET ROLE alice;
		SELECT gpu.cache('mine');
		@{[ register(proto_file('mine', 'mine', 'n')) ]}
		SQL
	$target->command_ok([ 'pg_dump', '-Fc', '-U', 'alice', '-f', "$dumps/$name", $name ], "an owner dumps: $name");
	$target->command_ok([ 'pg_restore', '-1', '-U', 'alice', '-d', "${name}_copy", "$dumps/$name" ],
		'and restores in one transaction');
	is( sql($target, 'SELECT relation FROM gpu.registrations; SELECT file FROM gpu.pb_fields; TABLE mine',
			"${name}_copy"),
		join("\n", $expected || (), 7), 'with what is their own');
}
eventually($target, "state = 'ready' FROM gpu.cached_tables", "the owner's table loads", 'used_copy');

# Without the preload, nothing spares the stores a REFRESH, or helps a restore.
restart_with($target, "shared_preload_libraries = ''\n");
sql($target, 'CREATE DATABASE unloaded');
restore('unloaded', 'pg_restore', '--single-transaction', "$dumps/custom");
sql($target, <<~'SQL', 'unloaded');
	SELECT format('REFRESH MATERIALIZED VIEW %s gpu.%s', how, matviewname)
	  FROM pg_matviews, unnest('{"",CONCURRENTLY}'::text[]) how \gexec
	SQL
restart_with($target, "shared_preload_libraries = 'pg_gpu'\n");
check_shop($target, 'unloaded', $inventory, 'restored and refreshed without the preload');
$target->stop;

restart_with($source, "log_min_messages = debug1\n");
sql($source, 'CREATE PUBLICATION everything FOR ALL TABLES');
my $upgraded = new_server('upgraded', "pg_gpu.refresh_interval = '100ms'\nlog_min_messages = debug1\n");
my $worker = qr/starting background worker process "pg_gpu/;
like(slurp_file($upgraded->logfile), $worker, "a server logs the start of pg_gpu's workers");
my $log = pg_upgrade($source, $upgraded);
like($log, qr/ready to accept connections/, "so would pg_upgrade's");
unlike($log, $worker, 'but they start none');
check_shop($upgraded, 'postgres', $inventory, 'pg_upgrade');
is(sql($upgraded, "SELECT count(*) FROM pg_publication_tables WHERE schemaname = 'gpu'"),
	0, 'and nothing of the extension is published');

done_testing();
