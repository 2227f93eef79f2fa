# Partitions in a cache that is short of memory, and partitions that lack a query's column.
use strict;
use warnings;

use GpuEngine;
use GpuEviction;
use GpuTest;
use Test::More;

# The cache's share is 12 MB. Each of the four partitions has two columns of 1 MB.
my $node = small_server('16MB');
sql($node, <<'SQL');
CREATE TABLE p (k int, s text, x text, y text) PARTITION BY LIST (k);
CREATE TABLE p0 PARTITION OF p FOR VALUES IN (0);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 (y text, x text, s text, k int);
ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2);
CREATE TABLE p3 PARTITION OF p DEFAULT;
INSERT INTO p SELECT n % 4, 's' || n % 9, lpad(n::text, 500, 'x'), lpad(n::text, 500, 'y')
  FROM generate_series(1, 8000) n;
CREATE TABLE other AS SELECT lpad(n::text, 500, 'z') AS z FROM generate_series(1, 12000) n;
ANALYZE;

CREATE FUNCTION read(col name, condition text, offload text) RETURNS text SET cpu_operator_cost = 1
RETURN where_ran(format('SELECT string_agg(q::text, '''' ORDER BY q::text) FROM (SELECT upper(s),
	count(*), max(right(%I, 5) COLLATE "C") FROM p WHERE %s GROUP BY 1) q', col, condition), offload);
SELECT gpu.cache('p');

-- A growing dictionary has two copies for a moment, so a load beside it may have run out of room.
SELECT gpu.refresh('p');
SQL

sub reads
{
	my ($column, $condition, $offload) = @_;
	return sql($node, sprintf "SELECT read('%s', '%s', '%s')", $column, $condition // 'true', $offload // 'force');
}

sub evicted
{
	return sql($node, <<~'SQL');
		SELECT string_agg(relation || '.' || column_name, ' ' ORDER BY relation::text, column_name)
		  FROM gpu.cached_columns WHERE encoding = 'evicted' AND column_name IN ('x', 'y')
		SQL
}

is(reads('y') . ', ' . reads('x'), 'cache, cache', 'the partitions fit');
sql($node, "SELECT gpu.cache('other')");
is(evicted(), 'p0.y p1.y p2.y p3.y', 'the colder column goes, with the dictionary that they share');
is(state_of($node, 'other'), 'ready', 'which makes room');
is(reads('x'), 'cache', 'the other columns are still served');
is(reads('y'), 'heap', 'and that one is read from the heap');

sql($node, "SELECT gpu.uncache('other'); SELECT gpu.refresh('p2')");
is(reads('y'), 'cache and heap', 'one partition has it back');
like(reads('y', 'true', 'auto'), qr/^a column is evicted/, 'the ordinary plan runs while most lack it');
is(reads('y', 'k = 2', 'auto'), 'cache', 'unless they are pruned');

sql($node, "UPDATE p SET s = 'new', y = 'changed' WHERE right(x, 3) IN ('100', '101', '102')");
set_interval($node, 200);
ok(wait_until(sub { reads('x') eq 'cache' }), 'the partitions stay fresh');
ok(wait_until(sub { my $how = reads('y', 'true', 'auto'); die $how if $how eq 'WRONG'; $how eq 'cache' }),
	'and queries that fall back bring the column back');

# A query asks for no load that could not help it. Loads are served in the order of their requests.
sql($node, "SELECT gpu.cache('p1', '{k, s, x}')");
my $refreshed = "SELECT last_refresh FROM gpu.cached_tables WHERE relation = 'p1'::regclass";
my $before = sql($node, $refreshed);
for my $round (1 .. 3)
{
	is(reads('y'), 'cache and heap', 'a partition that is cached without the column is read from the heap');
	sql($node, "INSERT INTO p VALUES (0, 's', 'x', 'y')");
	eventually($node, 'sum(stale_pages) = 0 FROM gpu.cached_tables', 'another is refreshed');
}
is(sql($node, $refreshed), $before, 'but it is not');

# The partitions do not fit together, and do not take turns at evicting each other.
set_interval($node, 0);
sql($node, 'INSERT INTO p SELECT k, s, reverse(x), reverse(y) FROM p');
like(messages_of($node, "SELECT gpu.cache('p')"), qr/do not fit/, 'a tree too large');
is(evicted(), '', 'keeps its columns');
is(reads('s'), 'cache and heap', 'and is cached in part');
unlike(reads('y'), qr/WRONG/, 'with right answers');
cmp_ok(memory_used($node), '<=', 12 << 20, 'within the limit');
sql($node, 'DROP TABLE p');
eventually($node, 'memory_used = 0 FROM gpu.devices', 'nothing is left behind');

done_testing();
