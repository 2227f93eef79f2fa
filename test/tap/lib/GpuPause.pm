# Holds loads and queries at the places of src/cache/pages/test_pauses.h.
package GpuPause;

use strict;
use warnings;

use Exporter 'import';
use GpuTest;

our @EXPORT = qw(pausing_server hold await_pause hold_refresh resume);

my %places = (stamped => 1, checked => 2, copied => 3, read => 4, validated => 5, followed => 6);

# A loader gives up a wait for a lock soon after deadlock_timeout.
sub pausing_server
{
	my ($name, $settings, %options) = @_;
	return new_server($name,
		"pg_gpu.debug_pauses = on\ndeadlock_timeout = '10min'\n" . ($settings // ''), %options);
}

sub hold
{
	my ($node, $table, $place, $database) = @_;
	my $session = $node->background_psql($database // 'postgres');

	$session->query_safe("SELECT pg_advisory_lock('$table'::regclass::oid::int, $places{$place})");
	return $session;
}

sub await_pause
{
	my ($node, $count) = @_;
	$count //= 1;
	$node->poll_query_until('postgres',
		"SELECT count(*) = $count FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
	  or die 'nothing paused';
}

sub hold_refresh
{
	my ($node, $table, $place, $database) = @_;
	my $session = hold(@_);

	sql($node, "SELECT gpu.refresh('$table', wait => false)", $database);
	await_pause($node);
	return $session;
}

# Lets a held load run to its end, and starts no other.
sub resume
{
	my ($node, $session) = @_;

	$session->quit;
	$node->poll_query_until('postgres',
		"SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'pg_gpu loader'")
	  or die 'the load did not end';
}

1;
