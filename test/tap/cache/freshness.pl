# The loader keeps tables fresh by itself, does no more than it must, and is in nobody's way.
use strict;
use warnings;

use GpuPause;
use GpuTest;
use Test::More;

my $node = pausing_server('main', "pg_gpu.refresh_interval = 200\nlog_min_messages = debug1\n");
install($node);

sub status { return sql($node, "SELECT $_[1] FROM gpu.cached_tables WHERE relation::text = '$_[0]'"); }

sub reaches
{
	my ($table, $condition, $name) = @_;
	eventually($node, "$condition FROM gpu.cached_tables WHERE relation::text = '$table'", $name);
}

fill($node, 't', 4000);
sql($node, "CREATE INDEX ON t (v); SELECT gpu.cache('t')");
for (
	[ "INSERT INTO t SELECT n, 1, lpad('', 39, 'n') FROM generate_series(40000, 40019) n", 40020 ],
	[ 'UPDATE t SET v = -1 WHERE id IN (100, 20000)', 40020 ],
	[ 'DELETE FROM t WHERE id IN (200, 30000)', 40018 ])
{
	my ($change, $rows) = @$_;
	my $offset = -s $node->logfile;

	sql($node, $change);
	reaches('t', "rows = $rows AND stale_pages = 0", "$change is taken in unasked");
	served($node, 't', 4002, 0, 'and served');
	is(pages_read($node, 't', $offset), 2, 'by reading two pages');
}

# A held load stands for a long one.
fill($node, 'long', 20);
my $held = hold($node, 'long', 'read');
sql($node, "SELECT gpu.cache('long', wait => false)");
await_pause($node);
sql($node, 'UPDATE t SET v = -2 WHERE id % 1000 = 1');
reaches('t', 'stale_pages = 0', "a long load does not hold up another table's refresh");
fill($node, 'short', 5);
sql($node, "SET statement_timeout = '60s'; SELECT gpu.cache('short')");
served($node, 'short', 5, 0, 'nor its first load');
is(status('long', 'state'), 'loading', 'all the while');

# Neither a held loader nor a stopped engine is felt by a writer.
my $engine = sql($node, 'SELECT engine_pid FROM gpu.devices');
kill 'STOP', $engine;
my $error = messages_of($node, <<'SQL');
SET statement_timeout = '60s';
UPDATE long SET v = v + 1;
UPDATE t SET v = -3 WHERE id = 7;
DELETE FROM short WHERE id = 1;
INSERT INTO short VALUES (1, 1, 'x');
SELECT FROM t WHERE id = 8 FOR UPDATE;
BEGIN; UPDATE t SET v = -4 WHERE id = 9; ROLLBACK;
VACUUM long;
SQL
kill 'CONT', $engine;
is($error, '', 'writers do not wait');
$held->quit;
reaches('long', "state = 'ready' AND stale_pages = 0", 'and their changes are taken in');

# An automatic refresh that adds pages earns no rest, however long it takes.
reaches('short', 'stale_pages = 0', 'all is quiet');
$held = hold($node, 'short', 'copied');
sql($node, "INSERT INTO short SELECT n, 1, 's' FROM generate_series(1, 20000) n");
await_pause($node);
sleep 6;
$held->quit;
reaches('short', 'rows = 20050', 'a slow refresh');
my $first = status('short', 'last_refresh');
sql($node, "INSERT INTO short VALUES (0, 0, 's')");
reaches('short', 'rows = 20051', 'is followed by the next');
is(status('short', "last_refresh < timestamptz '$first' + '25s'"), 't', 'without a rest');

# A caller that is waiting outlasts the engine.
$held = hold($node, 'long', 'read');
my $caller = session($node);
$caller->query_until(qr/sent/, "\\echo sent\nSELECT gpu.cache('long');\n");
await_pause($node);
kill 'KILL', $engine;
$held->quit;
is($caller->query("SELECT * FROM compare('long')") =~ s/^\s+|\|\d+\|0$//gr, 'same', 'gpu.cache ends');
is($caller->{stderr}, '', 'with no error, though the engine died');
$caller->quit;

# Whole pages go, so the rest of their chunk stays until it is reclaimed.
sql($node, "DROP TABLE long, short; SELECT gpu.refresh('t')");
my $bytes = status('t', 'bytes');
sql($node, 'DELETE FROM t WHERE id >= 4000');
reaches('t', "stale_pages = 0 AND rows < 4000 AND bytes < $bytes / 4", 'dead rows are reclaimed');
like(sql($node, "SELECT * FROM compare('t')"), qr/^same\|\d+\|0$/, 'and the rest is served');

# Each round replaces all 2,000 strings.
sql($node, <<'SQL');
CREATE TABLE words AS SELECT n AS id, 0 AS v, md5((n % 2000)::text) AS s FROM generate_series(1, 16000) n;
SELECT gpu.cache('words');
SQL
my $dictionary = "SELECT bytes FROM gpu.cached_columns WHERE relation::text = 'words' AND encoding = 'dictionary'";
$bytes = sql($node, $dictionary);
sql($node, "UPDATE words SET s = md5(s); SELECT gpu.refresh('words')") for 1 .. 8;
cmp_ok(sql($node, $dictionary), '<', 4 * $bytes, 'dead dictionary entries are reclaimed');
like(sql($node, "SELECT * FROM compare('words')"), qr/^same\|\d+\|0$/, 'and the live ones served');

done_testing();
