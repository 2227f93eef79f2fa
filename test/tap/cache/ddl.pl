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
	is(messages_of($node, "SET statement_timeout = '60s'; $_[0]"),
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

# A load has no snapshot between its runs of pages, for these to wait for.
sql($node, "$table; SELECT gpu.cache('t')");
my $held = hold_refresh($node, 't', 'read');
promptly($_) for 'CREATE INDEX CONCURRENTLY ON t (v)', 'VACUUM t';
resume($node, $held);
sql($node, 'DROP TABLE t');

# The old storage's rows go before the new are read.
sql($node, "$table; SELECT gpu.cache('t'); VACUUM FULL t");
$held = hold_refresh($node, 't', 'stamped');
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

# These want a database to themselves. The session that held the loader could not stay, so the engine
# is stopped instead.
sql($node, 'CREATE DATABASE busy');
install($node, 'busy');
fill($node, 't', 2000, 'busy');
my $engine = sql($node, 'SELECT engine_pid FROM gpu.devices');
kill 'STOP', $engine;
sql($node, "SELECT gpu.cache('t', wait => false)", 'busy');
for my $command (
	'CREATE DATABASE copy TEMPLATE busy',
	'ALTER DATABASE busy RENAME TO renamed',
	'ALTER DATABASE renamed RENAME TO busy')
{
	eventually($node, "count(*) = 1 FROM pg_stat_activity WHERE query ~ '^load relation' AND datname <> 'copy'",
		'a loader is at work');
	promptly($command);
}
kill 'CONT', $engine;
promptly('DROP DATABASE busy');
sql($node, "SELECT gpu.refresh('t')", 'copy');
served($node, 't', 2000, 0, 'the copy is cached too', 'copy');
promptly('DROP DATABASE copy');
freed('DROP DATABASE');

done_testing();
