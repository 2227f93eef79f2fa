# A batch that fits the memory limit, but no gap in the device's memory, is cached in pieces.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use Test::More;

my $node = new_server('main', "log_min_messages = debug1\n");
my $digest = 'SELECT sum(hashtext(t::text)) FROM (SELECT * FROM t ORDER BY id) t';
install($node);
sql($node, <<~'SQL');
	CREATE TABLE t AS
	SELECT n AS id, nullif(n % 7, 0) AS v, CASE WHEN n % 11 > 0 THEN repeat(md5(n::text), n % 5) END AS s,
	       nullif(n % 13, 0)::text AS code, nullif(n % 3, 0) / 7::float8 AS f,
	       CASE WHEN n % 17 > 0 THEN round(n / 7.0, CASE WHEN n < 70000 THEN 2 ELSE n % 4 END) END AS d
	  FROM generate_series(1, 100003) n;
	SELECT gpu.cache('t', '{id}');
	SQL
my $pages = sql($node, "SELECT pg_relation_size('t') / 8192");

provoke($node, 'fragmentation', 1 << 20);
is(messages_of($node, "SELECT gpu.uncache('t'); SELECT gpu.cache('t')"), '', 'no page is left out');
served($node, 't', $pages, 0, 'all are served');
is( sql($node, "SET pg_gpu.offload = require; $digest"),
	sql($node, "SET pg_gpu.offload = off; $digest"),
	'each piece has its own rows, of every kind of column');

sql($node, <<~'SQL');
	CREATE TABLE wide AS SELECT n AS id, repeat(md5(n::text), 3) AS s FROM generate_series(1, 600000) n;
	SELECT gpu.cache('wide');
	UPDATE wide SET id = 0 WHERE id = 1;
	SQL
my $offset = -s $node->logfile;
sql($node, "SELECT gpu.refresh('wide')");
is(pages_read($node, 'wide', $offset), 2, 'a refresh loads the changed pages, and no pieces again');

provoke($node, 'fragmentation', 1000);
like(
	messages_of($node, "SELECT gpu.uncache('t'); SELECT gpu.cache('t')"),
	qr/$pages of $pages pages of "t" do not fit/,
	'pieces are not made ever smaller');

done_testing();
