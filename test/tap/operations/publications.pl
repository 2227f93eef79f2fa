# No publication includes anything of the extension's, so subscribers need not have it.
use strict;
use warnings;

use GpuShop;
use GpuTest;
use PostgreSQL::Test::Cluster;
use Test::More;

my $publisher = new_server('publisher', '', allows_streaming => 'logical');
my $subscriber = new_server('subscriber', "max_worker_processes = 16\n");
my $source = $publisher->connstr('postgres') =~ s/'/''/gr;
my $published = "SELECT count(*) FROM pg_publication_tables WHERE schemaname = 'gpu';";
my $logged = "SELECT string_agg(relpersistence::text, '') FROM pg_class
	WHERE relnamespace = 'gpu'::regnamespace AND relkind = 'r';";
my $use = "SELECT gpu.cache('t');" . register(proto_file('a', 'a', 'n'));

sql($publisher, 'CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION everything FOR ALL TABLES');
install($publisher);
is(sql($publisher, $published), 0, 'a publication that is older than the extension leaves it out');

for my $database (qw(bare equipped))
{
	sql($subscriber, "CREATE DATABASE $database");
	sql($subscriber, 'CREATE TABLE t (id int PRIMARY KEY)', $database);
	sql($subscriber, "CREATE EXTENSION pg_gpu; $use", $database) if $database eq 'equipped';
	sql($subscriber, "CREATE SUBSCRIPTION $database CONNECTION '$source' PUBLICATION everything", $database);
	$subscriber->wait_for_subscription_sync($publisher, $database, $database);
}
sql($publisher, <<~SQL);
	$use
	SELECT gpu.cache('t', '{id}');
	@{[ register(proto_file('a', 'a', 'changed'), proto_file('b', 'b', 'n')) ]}
	SELECT gpu.pb_unregister('a.proto');
	INSERT INTO gpu.registration_dump VALUES ('public.t');
	CREATE SCHEMA marts;
	SELECT gpu.cache_schema('marts');
	ALTER SCHEMA marts RENAME TO reports;
	INSERT INTO t VALUES (1);
	SQL
for my $database (qw(bare equipped))
{
	eventually($subscriber, 'count(*) = 1 FROM t', "the $database subscriber keeps up", $database);
	sql($subscriber, "DROP SUBSCRIPTION $database", $database);
}
is(sql($subscriber, 'SELECT file, field FROM gpu.pb_fields', 'equipped'), 'a.proto|n', 'and keeps its own schemas');

sub dumps_both
{
	my ($node, $name) = @_;
	$node->command_like([ 'pg_dump', '--data-only', '--schema=gpu', '--extension=pg_gpu', 'postgres' ],
		qr/^(?=.*^public\.t\t)(?=.*^reports$)(?=.*\tb\.proto\t)/ms, $name);
}
dumps_both($publisher, "a publisher's dump has its registrations and schemas");

sql($publisher, 'CREATE ROLE leaver SUPERUSER');
for my $case (
	[ 'DROP PUBLICATION everything', 'ppp' ],
	[ 'CREATE PUBLICATION p FOR TABLE t', 'ppp' ],
	[ 'ALTER PUBLICATION p ADD TABLE gpu.pb_files, gpu.registration_dump, gpu.schema_dump', 'ppp' ],
	[ 'ALTER PUBLICATION p ADD TABLES IN SCHEMA gpu', 'uuu' ],
	[ 'ALTER PUBLICATION p SET TABLES IN SCHEMA public', 'ppp' ],
	[ 'BEGIN; CREATE PUBLICATION q FOR ALL TABLES; ROLLBACK', 'ppp' ],
	[ 'SET session_replication_role = replica; CREATE PUBLICATION q FOR ALL TABLES', 'uuu' ],
	[ 'SET ROLE leaver; CREATE PUBLICATION r FOR TABLES IN SCHEMA gpu; DROP PUBLICATION q', 'uuu' ],
	[ 'DROP OWNED BY leaver', 'ppp' ])
{
	my ($command, $persistence) = @$case;
	is(sql($publisher, "$command; $published $logged"), "0\n$persistence", $command);
}

# The last publication of all tables is dropped while another is being created.
sql($publisher, 'CREATE PUBLICATION q FOR ALL TABLES');
my ($creator, $dropper) = map { session($publisher) } 1, 2;
$creator->query_safe('BEGIN; CREATE PUBLICATION r FOR ALL TABLES');
$dropper->query_until(qr/sent/, "\\echo sent\nDROP PUBLICATION q;\n");
eventually($publisher, 'count(*) = 1 FROM pg_locks WHERE NOT granted', 'a drop waits for a creation');
$creator->query_safe('COMMIT');
is($dropper->query_safe($published), 0, 'and then sees it');
$_->quit for $creator, $dropper;

# The stores are logged even while their carriers are not.
$publisher->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($publisher, 'base', has_streaming => 1);
$standby->start;
is(sql($standby, 'SELECT relation, file FROM gpu.registrations, gpu.pb_fields'), 't|b.proto',
	"a publisher's standby has its registrations and schemas");
sql($publisher, 'DROP PUBLICATION r');
$publisher->wait_for_catchup($standby);
dumps_both($standby, 'and dumps them, unless all tables are published');

done_testing();
