# Protobuf schemas in other sessions, and through dump and restore.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my %types = (int32 => 5, sint32 => 17);

# Fields of a message, each shorter than 128 bytes.
sub number { return pack 'CC', $_[0] << 3, $_[1]; }
sub bytes { return pack 'C C/a*', $_[0] << 3 | 2, $_[1]; }

# Registers "package PACKAGE; message M { optional TYPE n = 1; }".
sub register
{
	my ($package, $type) = @_;
	my $field = bytes(1, 'n') . number(3, 1) . number(5, $types{$type});
	my $file = bytes(1, "$package.proto") . bytes(2, $package) . bytes(4, bytes(1, 'M') . bytes(2, $field));
	return sprintf "SELECT gpu.pb_register('\\x%s');", unpack 'H*', bytes(1, $file);
}

my $three = sprintf "'\\x%s'::bytea", unpack 'H*', number(1, 3);
my $node = new_server('main');
sql($node, <<~SQL);
	CREATE EXTENSION pg_gpu;
	CREATE ROLE author;
	CREATE ROLE leaver;
	SET ROLE author;
	@{[ register('kept', 'int32') ]}
	SET ROLE leaver;
	@{[ register('left', 'sint32') ]}
	RESET ROLE;
	CREATE TABLE events AS SELECT $three AS msg;
	CREATE INDEX ON events (gpu.pb_bigint(msg, 'kept.M:n'));
	CREATE VIEW whole AS SELECT gpu.pb_to_jsonb(msg, 'kept.M') FROM events;
	SELECT gpu.pb_create_view('decoded', 'events', 'msg', 'kept.M');
	SQL

my $other = session($node);
is($other->query_safe("SELECT gpu.pb_bigint($three, 'left.M:n')"), -2, 'another session reads a schema');
for my $case ([ 'int32', 3 ], [ 'sint32', -2 ])
{
	my ($type, $value) = @$case;
	sql($node, register('late', $type));
	is($other->query_safe("SELECT gpu.pb_bigint($three, 'late.M:n')"), $value, "and a later one, with $type");
}

# Some tools restore with ordinary triggers off.
my $late = "SELECT count(*) FROM gpu.pb_fields WHERE file = 'late.proto'";
sql($node, <<~'SQL');
	CREATE TABLE saved AS SELECT * FROM gpu.pb_list_files() WHERE file = 'late.proto';
	SELECT gpu.pb_unregister('late.proto');
	SQL
is($other->query_safe($late), 0, 'and sees it go');
sql($node, 'SET session_replication_role = replica; INSERT INTO gpu.pb_files TABLE saved; DROP TABLE saved');
is($other->query_safe($late), 1, 'and come back in the role of a replica');
$other->quit;

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $fields = 'SELECT message, field, type, file FROM gpu.pb_fields ORDER BY 1, 2';
sql($node, 'ALTER ROLE author RENAME TO writer');
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'the database dumps');
sql($node, 'DROP ROLE leaver; CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ],
	'and restores, though an owner is gone');

is(sql($node, $fields, 'restored'), sql($node, $fields), 'the schemas are the same');
is(sql($node, 'SELECT n, whole.* FROM decoded, whole', 'restored'), '3|{"n": 3}', 'the views read');
like(
	sql($node, "SET enable_seqscan = off; EXPLAIN SELECT * FROM decoded WHERE n = 3", 'restored'),
	qr/Index/, 'and use the index');
is(sql($node, "SELECT gpu.pb_bigint($three, 'left.M:n')", 'restored'), -2, 'a file with no owner serves');
is( sql($node, <<~'SQL', 'restored'), "\n0", 'a renamed role still owns its file');
	SET ROLE writer;
	SELECT gpu.pb_unregister('kept.proto');
	SELECT count(*) FROM gpu.pb_fields WHERE file = 'kept.proto';
	SQL

done_testing();
