# A table is refreshed at once while queries read it, and left to its writers while none do.
use strict;
use warnings;

use GpuTest;
use Test::More;
use Time::HiRes 'sleep';

# No survey comes during the test.
my $node = new_server('main', "pg_gpu.refresh_interval = '1h'\nlog_min_messages = debug1\n");
my $no_loader = "count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'pg_gpu loader'";
install($node);
fill($node, 't', 2000);
sql($node, "CREATE INDEX ON t (id); SELECT gpu.cache('t')");
is(sql($node, 'SELECT behind FROM gpu.cached_tables'), '00:00:00', 'a loaded table is not behind');

sql($node, 'UPDATE t SET v = v + 1 WHERE id % 20 = 0');
sql($node, 'SELECT FROM t WHERE id = 7; TABLE gpu.cached_tables');
sleep 1;
is(sql($node, "SELECT stale_pages, behind >= '1s' FROM gpu.cached_tables"),
	'1000|t', 'a write, a search of an index and a look at the view bring no refresh');

sql($node, 'SELECT sum(v) FROM t');
eventually($node, "stale_pages = 0 AND behind = '0' FROM gpu.cached_tables",
	'a query does, though so much has changed that it runs the ordinary plan');

# After a query the loader stays, and takes in further writes by itself.
for my $round (1 .. 3)
{
	sql($node, 'UPDATE t SET v = v + 1 WHERE id = ANY (ARRAY(SELECT generate_series(0, 990, 10)))');
	eventually($node, "stale_pages = 0 FROM gpu.cached_tables" . ($round == 1 ? ', (SELECT sum(v) FROM t) q WHERE sum > 0' : ''),
		"round $round is taken in");
}
served($node, 't', 2000, 0, 'and served');
eventually($node, $no_loader, 'the loader goes when the writes end');

# Many small refreshes leave many small chunks and dead rows, which later ones tidy.
my $bytes = sql($node, 'SELECT bytes FROM gpu.cached_tables');
sql($node, join '', map { "UPDATE t SET v = $_ WHERE id % 100 = $_ % 10 * 10; SELECT gpu.refresh('t');" } 1 .. 100);
cmp_ok(sql($node, 'SELECT bytes FROM gpu.cached_tables'), '<', 4 * $bytes, 'memory stays bounded');
served($node, 't', 2000, 0, 'and every page is served');

# Beside a writer for each core, a query pays for reloading a tenth of the table.
my @writers = map { $node->background_psql('postgres') } 0 .. `nproc`;
$_->query_safe('BEGIN; SELECT pg_current_xact_id()') for @writers;
my $churn = 'UPDATE t SET v = v + 1 WHERE id % 20 = 0; SELECT sum(v) FROM t';
sql($node, $churn);
eventually($node, 'stale_pages = 0 FROM gpu.cached_tables', 'a busy server refreshes once');
sql($node, $churn);
sleep 1;
cmp_ok(sql($node, 'SELECT stale_pages FROM gpu.cached_tables'), '>=', 1000, 'but not at each query');
$_->quit for @writers;
eventually($node, 'stale_pages = 0 FROM gpu.cached_tables, (SELECT sum(v) FROM t) q WHERE sum > 0', 'until the writers have gone');

# These rows fill over 32 batches, but a dictionary leaves next to nothing of each.
sql($node, <<~'SQL');
	CREATE TABLE wordy AS SELECT generate_series(1, 420000) AS id;
	ALTER TABLE wordy ADD v int, ADD s text DEFAULT repeat('x', 4000);
	SELECT gpu.cache('wordy');
	UPDATE wordy SET v = 1 WHERE id = 420000;
	SQL
my $offset = -s $node->logfile;
sql($node, "SELECT gpu.refresh('wordy')");
is(pages_read($node, 'wordy', $offset), 1, 'full chunks are not read again for being small');
$node->stop;

# Beside the supervisor there is room for one loader, which a busy table keeps.
$node = new_server('cramped', <<~'CONF');
	max_worker_processes = 2
	max_logical_replication_workers = 0
	pg_gpu.refresh_interval = '1s'
	CONF
install($node);
fill($node, $_, 20) for qw(busy quiet);
sql($node, <<~'SQL');
	SELECT gpu.cache('busy'), gpu.cache('quiet');
	CREATE FUNCTION keep_busy() RETURNS bool LANGUAGE sql SET pg_gpu.offload = force AS
		'UPDATE busy SET v = v + 1 WHERE id = 0; SELECT sum(v) > 0 FROM busy';
	SQL
eventually($node, "keep_busy() AND EXISTS (SELECT FROM pg_stat_activity
	WHERE backend_type = 'pg_gpu loader' AND backend_start < now() - interval '300ms')", 'a loader lingers');
sql($node, 'UPDATE quiet SET v = 0');
eventually($node, "keep_busy() AND (SELECT stale_pages = 0 FROM gpu.cached_tables WHERE relation::text = 'quiet')",
	'but makes way for the check of tables that no query reads');

done_testing();
