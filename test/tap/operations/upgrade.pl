# An upgrade from each released version gives what a fresh installation does, and until the upgrade
# the library works with the older SQL.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('upgrade');

# Every object with its comment and privileges, and the tables that dumps include.
sub definition
{
	my ($database) = @_;
	my ($dump, $errors) =
	  run_command([ 'pg_dump', '--binary-upgrade', '--schema-only', $node->connstr($database) ]);

	die $errors if $errors;
	return join "\n",
	  (grep { !/binary_upgrade_(set|create)|^SET relfrozenxid|^WHERE oid =|^\\|^--|^$/ }
		  split /\n/, $dump),
	  sql($node, <<~SQL, $database);
		SELECT obj_description(oid, 'pg_extension') FROM pg_extension WHERE extname = 'pg_gpu';
		SELECT config::regclass::text, condition
		  FROM pg_extension, unnest(extconfig, extcondition) u(config, condition) ORDER BY 1
		SQL
}

sub new_database
{
	my ($name, $version) = @_;
	sql($node, "CREATE DATABASE $name");
	sql($node, "CREATE EXTENSION pg_gpu" . ($version ? " VERSION '$version'" : ''), $name);
	return $name;
}

my $fresh = definition(new_database('fresh'));
is(definition(new_database('again')), $fresh, 'two installations are alike');
for my $change (
	'ALTER FUNCTION gpu.reverse(text) COST 7',
	'GRANT EXECUTE ON FUNCTION gpu.uncache TO PUBLIC',
	"COMMENT ON VIEW gpu.devices IS 'other'")
{
	sql($node, "DROP EXTENSION pg_gpu; CREATE EXTENSION pg_gpu; $change", 'again');
	ok(definition('again') ne $fresh, "the comparison notices $change");
}

# A release may only add columns to the end of a function's result. So the library must fill in any
# first part of them.
install($node);
fill($node, 't', 5);
sql($node, "SELECT gpu.cache('t')");
for my $call (
	[ 'list_tables', '', '', 'relation regclass, parent regclass, state text', 't||ready' ],
	[ 'list_columns', '', '', 'relation regclass, column_name name', "t|id\nt|v\nt|s" ],
	[ 'why', 'text', "'TABLE t'", 'relation regclass, operation text', 't|scan' ])
{
	my ($name, $types, $arguments, $columns, $expected) = @$call;
	is(sql($node, <<~SQL), $expected, "gpu.$name works with fewer columns");
		CREATE FUNCTION older_$name($types) RETURNS TABLE ($columns)
			AS 'pg_gpu', 'gpu_$name' LANGUAGE c;
		SELECT * FROM older_$name($arguments);
		SQL
}

# Nor may it count on a function that a later script adds.
sql($node, <<~'SQL');
	DO $$
	DECLARE
		routine regprocedure;
	BEGIN
		FOR routine IN SELECT oid FROM pg_proc WHERE pronamespace = 'gpu'::regnamespace
						  AND proname ~ '^(pb_|reverse|group_agg$|sort_key)' LOOP
			EXECUTE format('ALTER ROUTINE %s SET SCHEMA public', routine);
		END LOOP;
	END $$
	SQL
served($node, 't', 5, 0, 'queries are offloaded while functions are missing from schema gpu');

my @released = split /\n/, sql($node, <<~SQL);
	SELECT version FROM pg_available_extension_versions JOIN pg_available_extensions USING (name)
	 WHERE name = 'pg_gpu' AND version <> default_version
	SQL
while (my ($n, $version) = each @released)
{
	my $empty = new_database("empty_$n", $version);
	sql($node, 'ALTER EXTENSION pg_gpu UPDATE', $empty);
	is(definition($empty), $fresh, "an upgrade from $version equals a fresh installation");

	my $used = "used_$n";
	sql($node, "CREATE DATABASE $used");
	install($node, $used, $version);
	fill($node, 't', 5, $used);
	sql($node, "SELECT gpu.cache('t')", $used);
	served($node, 't', 5, 0, "the library works with the SQL of $version", $used);
	sql($node, 'ALTER EXTENSION pg_gpu UPDATE', $used);
	served($node, 't', 5, 0, "a table stays cached through an upgrade from $version", $used);
}

done_testing();
