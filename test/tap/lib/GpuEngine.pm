# What the tests of the engine share: its process, its memory, and faults provoked over its socket.
package GpuEngine;

use strict;
use warnings;

use Cwd;
use Exporter 'import';
use GpuTest;
use IO::Socket::UNIX;
use Time::HiRes qw(sleep time);

our @EXPORT = qw(engine_pid memory_used host_memory engine_socket provoke fault_is_pending
  wait_until start_psql is_running);

my $REQUEST_PROVOKE = 32;
my %KINDS = (
	as_before => 0, no_memory => 1, kill => 2, device_error => 3, stall => 4, stick => 5,
	fragmentation => 6);

sub engine_pid { return sql($_[0], 'SELECT engine_pid FROM gpu.devices') || 0; }
sub memory_used { return sql($_[0], 'SELECT memory_used FROM gpu.devices'); }

# A process that nobody has reaped yet has ended all the same.
sub is_running
{
	open my $stat, '<', "/proc/$_[0]/stat" or return 0;
	return (<$stat> // '') =~ /\) [^ZX] /;
}

# The engine's resident memory, in MB.
sub host_memory
{
	open my $status, '<', "/proc/$_[0]/status" or die "no engine: $!";
	return (map { /^VmRSS:\s*(\d+)/ } <$status>)[0] / 1024;
}

# A connection that has been greeted. The socket's full path may be too long for an address.
sub engine_socket
{
	my ($node) = @_;
	my $directory = getcwd;

	chdir $node->data_dir or die $!;
	my $socket = IO::Socket::UNIX->new(Peer => 'pg_stat_tmp/pg_gpu/engine');
	chdir $directory or die $!;
	$socket && $socket->sysread(my $greeting, 16) or die "could not reach the engine: $!";
	return $socket;
}

# Asks for a fault at the nth allocation from now, or with 0 for none. Returns whether the one asked
# for before was still to come. With fragmentation, the number is the largest gap's bytes instead.
sub provoke
{
	my ($node, $kind, $allocation) = @_;
	my $socket = engine_socket($node);

	$socket->syswrite(pack('LLQLL', $REQUEST_PROVOKE, 0, 8, $KINDS{$kind}, $allocation));
	$socket->sysread(my $reply, 16) or die "no reply: $!";
	return unpack('L', $reply) != 0;
}

sub fault_is_pending { return provoke($_[0], 'as_before', 0); }

sub wait_until
{
	my ($condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($condition->())
	{
		return 0 if time > $deadline;
		sleep 0.05;
	}
	return 1;
}

# Runs statements in the background. Returns a function that waits for all that they print.
sub start_psql
{
	my ($node, @statements) = @_;
	my @commands = map { "-c$_" } @statements;

	## no critic (RequireBriefOpen)
	open my $output, '-|', 'sh', '-c', 'exec psql -XAtq "$@" 2>&1', 'psql', '-d',
	  $node->connstr('postgres'), @commands
	  or die $!;
	return sub { my $text = join '', <$output>; close $output; chomp $text; return $text; };
}

1;
