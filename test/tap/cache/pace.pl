# A table that is being updated is left to its writers until a query scans it or the updates pause.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use Test::More;
use Time::HiRes 'time';

# With this many changed pages the loader may wait for twelve seconds.
my $pages = 12000;
my $node = new_server('main', "shared_buffers = '128MB'\n");
install($node);
fill($node, 't', $pages);
sql($node, "CREATE INDEX ON t (id); SELECT gpu.cache('t')");

my $writer = session($node);
$writer->query_safe('SET enable_seqscan = off');

sub update
{
	$writer->query_safe("UPDATE t SET v = v + 1 WHERE $_[0]; SELECT pg_stat_force_next_flush()");
}

# Changes every page, and then goes on writing while the loader is on, until it has begun to vacuum
# or six seconds have passed. Returns which it was, or '' if the writer was held up.
sub trial
{
	my ($read) = @_;
	my $vacuums = "SELECT pg_stat_get_vacuum_count('t'::regclass)
		+ (SELECT count(*) FROM pg_stat_progress_vacuum)";
	my $outcome = 'left';

	set_interval($node, 0);
	sql($node, "SELECT gpu.refresh('t')");
	update("id = ANY (ARRAY(SELECT generate_series(0, $pages * 10, 10)))");

	my $before = $writer->query_safe($vacuums);
	$writer->query_safe('ALTER SYSTEM SET pg_gpu.refresh_interval = 100; SELECT pg_reload_conf()');
	for (my $start = my $last = time; time < $start + 6 && $outcome eq 'left'; $last = time)
	{
		update('id = 1');
		$writer->query_safe($read) if $read;
		$outcome = 'refreshed' if $writer->query_safe($vacuums) > $before;
		return '' if time - $last > 0.9;
	}
	return $outcome;
}

my $outcome;
wait_until(sub { $outcome = trial() });
is($outcome, 'left', 'a table that nobody scans is not refreshed while it is updated');
eventually($node, 'stale_pages = 0 FROM gpu.cached_tables', 'but once the updates pause');

my $scan = 'SET pg_gpu.offload = require; SELECT count(*) FROM t; RESET pg_gpu.offload';
ok(wait_until(sub { trial($scan) eq 'refreshed' }), 'or once a query scans it');
$writer->quit;
eventually($node, 'stale_pages = 0 FROM gpu.cached_tables', 'it catches up');
served($node, 't', $pages, 0, 'and is served');

done_testing();
