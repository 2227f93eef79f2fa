# Registrations through renames, a crash, and dumps of all kinds.
use strict;
use warnings;

use GpuTest;
use Test::More;

my $node = new_server('main', "restart_after_crash = on\n");
sql($node, 'CREATE DATABASE other; CREATE ROLE alice LOGIN');
for my $database (qw(postgres other))
{
	install($node, $database);
	fill($node, $_, $database eq 'other' ? 5 : 20, $database) for qw(old secret);
	sql($node, <<~'SQL', $database);
		ALTER TABLE old RENAME v TO was;
		ALTER TABLE old ADD unwanted int;
		SELECT gpu.cache('old', '{id,was,s}'), gpu.cache('secret');
		CREATE SCHEMA "My Schema";
		ALTER TABLE old RENAME was TO v;
		ALTER TABLE old RENAME TO "It's; new";
		ALTER TABLE "It's; new" SET SCHEMA "My Schema";
		CREATE VIEW t AS TABLE "My Schema"."It's; new";
		SQL
}
my $list = 'SELECT relation, columns FROM gpu.registrations ORDER BY relation::text';
my $renamed = q{"My Schema"."It's; new"|{id,v,s}};
my $ready = "bool_and(state = 'ready' AND stale_pages = 0) FROM gpu.cached_tables";
is(sql($node, $list), "$renamed\nsecret|", 'renames');
served($node, 't', 20, 0, 'need no load');

my $victim = session($node);
my $pid = $victim->query_safe("UPDATE t SET v = -1 WHERE id = 0; SELECT pg_backend_pid()");
$victim->query_safe("BEGIN; SELECT gpu.uncache('secret')");
my $offset = -s $node->logfile;
kill 'KILL', $pid;
$node->wait_for_log(qr/ready to accept connections/, $offset);
$victim->{run}->kill_kill;
for ([ 'postgres', 20 ], [ 'other', 5 ])
{
	my ($database, $pages) = @$_;
	eventually($node, $ready, "after a crash, $database loads by itself", $database);
	is(sql($node, $list, $database), "$renamed\nsecret|", 'what had been committed');
	served($node, 't', $pages, 0, 'and serves', $database);
}

sql($node, q{GRANT USAGE ON SCHEMA "My Schema" TO alice; GRANT SELECT ON t, "My Schema"."It's; new" TO alice});
my $dump = $node->basedir . '/dump';
for (
	[ 'a whole dump', "$renamed\nsecret|" ],
	[ 'a dump of INSERTs', "$renamed\nsecret|", '--column-inserts' ],
	[ 'a dump that leaves out a cached table', $renamed, '-T', 'secret' ],
	[ "a user's dump", $renamed, '-T', 'secret', '-U', 'alice' ])
{
	my ($name, $expected, @options) = @$_;

	$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, @options, 'postgres' ], $name);
	sql($node, 'CREATE DATABASE restored');
	$node->command_ok([ 'pg_restore', '--exit-on-error', '-1', '-d', 'restored', $dump ], 'restores');
	is(sql($node, $list, 'restored'), $expected, 'with its registrations');
	eventually($node, $ready, 'which load by themselves', 'restored');
	served($node, 't', 20, 0, 'and serve', 'restored');
	sql($node, 'DROP DATABASE restored');
}
$node->command_like([ 'pg_restore', '-a', '-t', 'registration_dump', '-f', '-', $dump ],
	qr/\A(?!.*secret).*It's/s, "a user's dump does not name a table that they cannot read");

# Dumps hold these rows, so every later release must take them.
sql($node, <<'SQL');
SELECT gpu.uncache('secret');
COPY gpu.registration_dump (relation, columns) FROM stdin;
public.secret	{id,s,v}
public.missing	\N
missing.missing	\N
\.
SQL
is(sql($node, $list), "$renamed\nsecret|{id,s,v}", 'the form that dumps have');

done_testing();
