# Commands that meet a loader at work neither wait for it nor leave its memory behind.
use strict;
use warnings;

use GpuPause;
use GpuTest;
use Test::More;

my $node = pausing_server('main');
install($node);
fill($node, 'source', 20);
sql($node, "CREATE INDEX ON source (id); SELECT gpu.cache('source'); SELECT * FROM compare('source')");
my $used = sql($node, 'SELECT memory_used FROM gpu.devices');

sub promptly
{
	is(messages_of($node, "SET statement_timeout = '60s'; SET vacuum_cost_delay = 0; $_[0]"),
		'', "$_[0] goes ahead");
}
sub freed { eventually($node, "memory_used = $used FROM gpu.devices", "$_[0] leaves no memory"); }

my $table = 'CREATE TABLE t AS TABLE source';
my $view = 'CREATE MATERIALIZED VIEW t AS TABLE source';

for (
	[ $table, 'DROP TABLE t' ],
	[ $table, 'TRUNCATE t; INSERT INTO t SELECT * FROM source LIMIT 150' ],
	[ $table, 'ALTER TABLE t ALTER v TYPE bigint' ],
	[ $table, 'ALTER TABLE t DROP v, ADD v int DEFAULT 4' ],
	[ $table, 'VACUUM FULL t' ],
	[ $table, 'CLUSTER t USING by_id' ],
	[ $view, 'REFRESH MATERIALIZED VIEW t' ],
	[ $view, 'REFRESH MATERIALIZED VIEW CONCURRENTLY t' ],
	[ $view, 'DROP MATERIALIZED VIEW t' ])
{
	my ($create, $command) = @$_;

	sql($node, "$create; CREATE UNIQUE INDEX by_id ON t (id); UPDATE source SET v = v + 1 WHERE id = 1");
	my $held = hold($node, 't', 'read');
	sql($node, "SELECT gpu.cache('t', wait => false)");
	await_pause($node);
	promptly($command);
	$held->quit;
	if ($command !~ /^DROP/)
	{
		eventually($node, "state = 'ready' FROM gpu.cached_tables WHERE relation = 't'::regclass",
			'the load follows');
		like(sql($node, "SELECT * FROM compare('t')"), qr/^same\|\d/, 'and is right');
		like(sql($node, "SELECT FROM gpu.refresh('t'); SELECT * FROM compare('t')"),
			qr/^same\|[1-9]\d*\|0$/m, 'and every page can be cached');
		sql($node, $create eq $table ? 'DROP TABLE t' : 'DROP MATERIALIZED VIEW t');
	}
	freed($command);
}

# Unlike a load, the loader's VACUUM is in the way of these.
fill($node, 'long', 1000);
sql($node, <<'SQL');
ALTER DATABASE postgres SET vacuum_cost_delay = 100;
ALTER DATABASE postgres SET vacuum_cost_limit = 1;
CREATE MATERIALIZED VIEW t WITH (fillfactor = 10) AS TABLE long;
CREATE UNIQUE INDEX ON t (id);
SELECT gpu.cache('t', wait => false);
SQL
for my $command ('REFRESH MATERIALIZED VIEW CONCURRENTLY t', 'CREATE INDEX CONCURRENTLY ON t (v)')
{
	sql($node, "SELECT gpu.refresh('t', wait => false)");
	eventually($node, 'count(*) = 1 FROM pg_stat_progress_vacuum', 'the loader vacuums');
	promptly($command);
}
sql($node, 'DROP MATERIALIZED VIEW t; ALTER DATABASE postgres RESET ALL');
freed('an interrupted VACUUM');

# The old storage's rows go before the new are read.
sql($node, "$table; SELECT gpu.cache('t'); VACUUM FULL t");
my $held = hold_refresh($node, 't', 'stamped');
freed('a rewrite');
resume($node, $held);
sql($node, 'DROP TABLE t');

SKIP:
{
	skip 'a table can become a view only before PostgreSQL 16', 2
	  if sql($node, 'SHOW server_version_num') >= 160000;
	sql($node, <<~"SQL");
		$table; SELECT gpu.cache('t'); TRUNCATE t;
		CREATE RULE "_RETURN" AS ON SELECT TO t DO INSTEAD TABLE source;
		SQL
	is(sql($node, 'SELECT relation FROM gpu.registration_store'), 'source', 'a view is not registered');
	freed('becoming a view');
}

# These want a database to themselves. The session that holds the loader cannot stay, so it is slow.
sql($node, 'CREATE DATABASE busy');
install($node, 'busy');
fill($node, 't', 2000, 'busy');
sql($node, <<'SQL', 'busy');
ALTER DATABASE busy SET vacuum_cost_delay = 100;
ALTER DATABASE busy SET vacuum_cost_limit = 1;
SELECT gpu.cache('t', wait => false);
SQL
for my $command (
	'CREATE DATABASE copy TEMPLATE busy',
	'ALTER DATABASE busy RENAME TO renamed',
	'DROP DATABASE renamed')
{
	eventually($node, "count(*) = 1 FROM pg_stat_progress_vacuum WHERE datname <> 'copy'",
		'a loader is at work');
	promptly($command);
}
sql($node, "SELECT gpu.refresh('t')", 'copy');
served($node, 't', 2000, 0, 'the copy is cached too', 'copy');
promptly('DROP DATABASE copy');
freed('DROP DATABASE');

done_testing();
