# What the TAP tests share: a server with pg_gpu, a table, and a comparison with the heap.
package GpuTest;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(new_server restart_with set_interval install sql messages_of fill served
  eventually session pg_upgrade pages_read peak_memory);

my @servers;

# An engine looks for leaks only when it is asked to stop, and servers are otherwise stopped at once.
END
{
	local $?;
	$_->stop('fast', fail_ok => 1) for $ENV{PG_GPU_SANITIZER} ? @servers : ();
}

sub sql
{
	my ($node, $query, $database) = @_;
	return $node->safe_psql($database // 'postgres', $query);
}

# The errors and notices.
sub messages_of
{
	my ($node, $query) = @_;
	return ($node->psql('postgres', $query))[2];
}

sub session
{
	my ($node) = @_;
	return $node->background_psql('postgres', on_error_stop => 0);
}

# Nothing vacuums or refreshes unless the settings given say so.
sub new_server
{
	my ($name, $settings, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	my $device = $ENV{PG_GPU_DEVICE} // 'auto';

	$node->init(%options);
	$node->append_conf('postgresql.conf', <<~CONF . ($settings // ''));
		shared_preload_libraries = 'pg_gpu'
		pg_gpu.device = '$device'
		pg_gpu.memory_limit = '1GB'
		pg_gpu.refresh_interval = 0
		autovacuum = off
		log_statement = none
		CONF
	$node->start;
	push @servers, $node;
	return $node;
}

sub restart_with
{
	my ($node, $settings) = @_;
	$node->stop;
	$node->append_conf('postgresql.conf', $settings);
	$node->start;
}

# Leaves the new server running. Returns what the servers logged during the upgrade.
sub pg_upgrade
{
	my ($old, $new) = @_;
	my $programs = $new->config_data('--bindir');

	$_->stop for $old, $new;
	system_or_bail(
		'pg_upgrade', '--link', '--no-sync', '--retain', '--socketdir', $new->host,
		-b => $programs, -d => $old->data_dir, -p => $old->port,
		-B => $programs, -D => $new->data_dir, -P => $new->port);
	$new->start;
	return slurp_file(glob $new->data_dir . '/pg_upgrade_output.d/*/log/pg_upgrade_server.log');
}

sub set_interval
{
	my ($node, $interval) = @_;
	sql($node, "ALTER SYSTEM SET pg_gpu.refresh_interval = $interval; SELECT pg_reload_conf()");
}

# compare(table) gives "same|cached pages|heap pages", or no page counts if nothing was offloaded.
sub install
{
	my ($node, $database, $version) = @_;
	sql($node, 'CREATE EXTENSION pg_gpu' . ($version ? " VERSION '$version'" : ''), $database);
	sql($node, <<~'SQL', $database);
		CREATE FUNCTION compare(rel regclass, OUT answer text, OUT cached int, OUT heap int)
		LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
		DECLARE
			query text := format('SELECT string_agg(q::text, '''' ORDER BY q::text) FROM
				(SELECT id %% 7, count(*), sum(v), min(s) FROM %s GROUP BY 1) q', rel);
			plain text;
			plan jsonb;
		BEGIN
			EXECUTE query INTO plain;
			SET LOCAL pg_gpu.offload = force;
			EXECUTE query INTO answer;
			answer := CASE WHEN answer IS NOT DISTINCT FROM plain THEN 'same' ELSE 'WRONG' END;
			EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
			IF NOT plan @? '$.**.Fallback' THEN
				cached := jsonb_path_query_first(plan, '$.**."Cached Pages"');
				heap := jsonb_path_query_first(plan, '$.**."Heap Pages"');
			END IF;
		END $$;
		SQL
}

# Makes a table with ten rows to a page, each page with room for updates.
sub fill
{
	my ($node, $table, $pages, $database) = @_;
	sql($node, <<~SQL, $database);
		CREATE TABLE $table (id int, v int, s text) WITH (fillfactor = 10);
		INSERT INTO $table
		SELECT n, n % 100, lpad((n % 50)::text, 39, 's') FROM generate_series(0, $pages * 10 - 1) n;
		SQL
}

sub served
{
	my ($node, $table, $cached, $heap, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(sql($node, "SELECT * FROM compare('$table')", $database), "same|$cached|$heap", $name);
}

# How many pages loads have added to the table's cache since a place in the log, which is at debug1.
sub pages_read
{
	my ($node, $table, $offset) = @_;
	my $oid = sql($node, "SELECT '$table'::regclass::oid");
	my ($log, $count) = (slurp_file($node->logfile, $offset), 0);

	$count += $2 - $1 while $log =~ /kept (\d+) pages of relation $oid and now holds (\d+)/g;
	return $count;
}

# The most megabytes that a process has held.
sub peak_memory
{
	my ($pid) = @_;
	return (slurp_file("/proc/$pid/status") =~ /^VmHWM:\s*(\d+)/m)[0] / 1024;
}

sub eventually
{
	my ($node, $condition, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($node->poll_query_until($database // 'postgres', "SELECT $condition"), $name);
}

1;
