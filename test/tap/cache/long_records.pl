# Records in the WAL that are too long to be read whole.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "wal_keep_size = 1GB\n", allows_streaming => 'logical');
install($node);
fill($node, 't', 20);

# The record of an update or a delete then holds the old row's long value.
sql($node, <<~'SQL');
	ALTER TABLE t REPLICA IDENTITY FULL, ADD long text, ALTER long SET STORAGE EXTERNAL;
	UPDATE t SET long = repeat('x', 5000000) WHERE id IN (0, 10, 20);
	SELECT gpu.cache('t', '{id, v, s}');
	SQL

# With the supervisor stopped, the session must follow the WAL itself.
my $supervisor = sql($node, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_gpu supervisor'");
my $session = session($node);
my $pid = $session->query_safe("SELECT pg_backend_pid() FROM compare('t')");
my $peak = peak_memory($pid);
kill 'STOP', $supervisor;
sql($node, "SELECT pg_logical_emit_message(true, 'test', repeat('x', 60000000))");
is($session->query_safe("SELECT * FROM compare('t')"), 'same|20|0', 'a query reads past a long record');
cmp_ok(peak_memory($pid) - $peak, '<', 30, 'and takes no memory for it');
kill 'CONT', $supervisor;
$session->quit;

sql($node, 'CHECKPOINT; DELETE FROM t WHERE id = 0');
served($node, 't', 19, 1, 'a long record changes its page');
sql($node, "SET wal_compression = on; CHECKPOINT; UPDATE t SET v = -1 WHERE id = 10");
served($node, 't', 18, 2, 'also with a compressed image of it');
sql($node, "UPDATE t SET s = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 55) n) WHERE id BETWEEN 21 AND 24");
sql($node, "SELECT gpu.refresh('t')");
my $pages = sql($node, 'SELECT cached_pages FROM gpu.cached_tables');
my $moved = sql($node, <<~'SQL');
	UPDATE t SET s = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 55) n) WHERE id = 20
	RETURNING (ctid::text::point)[0] <> 2
	SQL
is($moved, 't', 'a row moves to another page');
served($node, 't', $pages - 1, 2, 'and its record changes the old page too');

# These records begin within a few bytes of a page's end, and end so too.
sql($node, "SELECT gpu.refresh('t')");
sql($node, <<~'SQL');
	DO $$
	BEGIN
		FOR spare IN 0 .. 32 BY 8 LOOP
			WHILE (pg_logical_emit_message(false, '', repeat('x', (random() * 40)::int)) - '0/0' + spare) % 8192 <> 0 LOOP
			END LOOP;
			PERFORM pg_logical_emit_message(false, '', repeat('x', 520 * 8168 - 38));
		END LOOP;
	END $$;
	DELETE FROM t WHERE id = 10;
	SQL
served($node, 't', $pages, 1, 'records may begin and end anywhere in a page');
unlike(slurp_file($node->logfile), qr/could not read the WAL/, 'and none was lost');

done_testing();
