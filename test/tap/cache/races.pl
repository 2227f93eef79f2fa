# Changes that fall into the gaps of a load or of a query.
use strict;
use warnings;

use GpuEngine;
use GpuPause;
use GpuTest;
use Test::More;

my $node = pausing_server('main');
install($node);
fill($node, 't', 20);
sql($node, "SELECT gpu.cache('t')");

# Page 1 is one that the load must read again, if it changed beforehand. Page 5 is one to keep.
for my $place (qw(stamped checked copied read))
{
	for my $vacuum ('', 'VACUUM t')
	{
		sql($node, "SELECT gpu.refresh('t'); UPDATE t SET v = v + 1 WHERE id = 10");
		my $held = hold_refresh($node, 't', $place);
		sql($node, "UPDATE t SET v = v + 1 WHERE id IN (10, 50); $vacuum");
		resume($node, $held);
		served($node, 't', 18, 2, "changes once a load has $place, then '$vacuum'");
	}
}

# Runs the commands while the reader's query waits at a place. One of its pages must be stale.
sub meanwhile
{
	my ($reader, $place, $commands, $name) = @_;
	my $expected = sql($node, 'SET pg_gpu.offload = off; SELECT sum(v) FROM t');
	my $held = hold($node, 't', $place);
	$reader->query_until(qr/sent/, <<~'SQL');
		SET pg_gpu.offload = require;
		\echo sent
		EXPLAIN ANALYZE CREATE TEMP TABLE answer AS SELECT sum(v) FROM t;
		SQL
	await_pause($node);
	sql($node, $commands);
	$held->quit;
	like($reader->query('TABLE answer'), qr/Cached Pages: 19\s+Heap Pages: 1\n.*\n$expected$/s, $name);
	$reader->quit;
}

# A query keeps the version and the pages that it has chosen.
for my $action ("gpu.refresh('t')", "gpu.uncache('t')")
{
	sql($node, "SELECT gpu.cache('t'); UPDATE t SET v = v + 1 WHERE id = 10; VACUUM t");
	meanwhile(session($node), 'validated', "UPDATE t SET v = v + 1 WHERE id = 100; VACUUM t; SELECT $action",
		"$action between validation and launch");
}

# A query whose pooled connection is to a dead engine pins its version long after it has read the WAL.
# Page 1 changes after its snapshot, and page 5 before. The version has both.
{
	sql($node, "SELECT gpu.cache('t')");
	my $reader = session($node);
	my $pid = engine_pid($node) or die 'no engine';

	$reader->query('SET pg_gpu.offload = require; SELECT sum(v) FROM t');
	kill 'KILL', $pid;
	wait_until(sub { my $now = engine_pid($node); $now && $now != $pid }) or die 'no new engine';
	sql($node, "SELECT gpu.refresh('t')");
	sql($node, 'UPDATE t SET v = v + 1 WHERE id = 50; VACUUM t');
	meanwhile($reader, 'followed', "UPDATE t SET v = v + 1 WHERE id = 10; VACUUM t; SELECT gpu.refresh('t')",
		'a change and a load between reading the WAL and pinning the version');
}

# The first page's value goes, with its TOAST, before or after the loader has copied the page.
for my $place (qw(checked copied))
{
	sql($node, 'DROP TABLE t');
	fill($node, 't', 10);
	sql($node, <<~'SQL');
		ALTER TABLE t ALTER s SET STORAGE EXTERNAL;
		UPDATE t SET s = repeat('a', 10000) WHERE id = 5;
		SQL
	my $held = hold($node, 't', $place);
	sql($node, "SELECT gpu.cache('t', wait => false)");
	await_pause($node);
	sql($node, 'DELETE FROM t WHERE id = 5; VACUUM (INDEX_CLEANUP ON) t');
	resume($node, $held);
	sql($node, 'VACUUM (INDEX_CLEANUP ON) t');
	served($node, 't', 9, 1, "a TOASTed value deleted once the load has $place");
}

done_testing();
