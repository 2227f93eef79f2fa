# Each way in which a transaction can write, against each kind of snapshot.
use strict;
use warnings;

use GpuTest;
use Test::More;

my $node = new_server('main', "max_prepared_transactions = 1\nbgwriter_lru_maxpages = 0\n");
install($node);
fill($node, $_, 100) for qw(t other);
sql($node, "CREATE UNIQUE INDEX ON t (id); SELECT gpu.cache('t')");
my ($writer, $second, $reader) = map { session($node) } 1 .. 3;
my $compare = "SELECT * FROM compare('t')";

sub refresh { return messages_of($node, "SELECT gpu.refresh('t')"); }

# A commit writes nothing about its pages, so a load must leave them out until then.
sub open_writer
{
	my ($name, $writes, $end, $pages) = @_;

	$writer->query_safe("BEGIN; $writes");
	like(refresh(), qr/$pages of 100 pages .* cannot be cached yet/, "$name is noticed");
	served($node, 't', 100 - $pages, $pages, "$name is open");
	$writer->query_safe($end);
	served($node, 't', 100 - $pages, $pages, "$name has ended");
	is(refresh(), '', "$name is taken in");
	served($node, 't', 100, 0, "$name is served");
}

open_writer('an update', 'UPDATE t SET v = -1 WHERE id = 3', 'COMMIT', 1);
open_writer('a deletion', 'DELETE FROM t WHERE id IN (4, 14)', 'COMMIT', 2);
open_writer('a rollback', 'UPDATE t SET v = -2 WHERE id = 25', 'ROLLBACK', 1);
open_writer('a prepared transaction', "UPDATE t SET v = -3 WHERE id = 35; PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'", 1);
open_writer('an overflow of subtransactions',
	join('', map { "SAVEPOINT s; UPDATE t SET v = -4 WHERE id = $_ * 10 + 6;" } 10 .. 79), 'COMMIT', 70);

# Locks change no row, but an update can hide among them in a multixact.
$second->query_safe('BEGIN; SELECT FROM t WHERE id % 100 = 57 FOR KEY SHARE');
sql($node, 'SELECT FROM t WHERE id % 100 = 57 FOR SHARE');
served($node, 't', 100, 0, 'locked rows stay cached');
open_writer('an update in a multixact', 'UPDATE t SET v = -5 WHERE id = 57', 'COMMIT', 1);
$second->query_safe('COMMIT');

# The first index holds the insertion until another has taken its key, so it is taken back.
sql($node, <<~'SQL');
	CREATE TABLE upserted (id int, v int, s text);
	CREATE FUNCTION held(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(1) WHERE $1 = 1;
		RETURN $1;
	END $$;
	CREATE INDEX ON upserted (held(v));
	CREATE UNIQUE INDEX ON upserted (id);
	SELECT gpu.cache('upserted');
	SQL
$second->query_safe('SELECT pg_advisory_lock(1)');
$writer->query_until(qr/sent/, "\\echo sent\nBEGIN; INSERT INTO upserted VALUES (1, 1) ON CONFLICT DO NOTHING;\n");
eventually($node, 'count(*) = 1 FROM pg_locks WHERE NOT granted', 'a speculative insertion is held');
sql($node, "INSERT INTO upserted VALUES (1, 2); SELECT gpu.refresh('upserted')");
served($node, 'upserted', 0, 1, 'its page is left out');
$second->query_safe('SELECT pg_advisory_unlock(1)');
$writer->query_safe('SELECT');
sql($node, "SELECT gpu.refresh('upserted')");
served($node, 'upserted', 1, 0, 'until it has been taken back');
$writer->query_safe('COMMIT');

# The writer elsewhere keeps every snapshot's xmin below all that follows.
$writer->query_safe('BEGIN; UPDATE other SET v = 0 WHERE id = 0');
sql($node, "UPDATE t SET v = v + 1 WHERE id % 20 = 1");
refresh();
served($node, 't', 100, 0, 'a long writer elsewhere costs a query nothing');
my $snapshot = $reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()');
sql($node, "UPDATE t SET v = v + 1 WHERE id IN (2, 12)");
refresh();
served($node, 't', 100, 0, 'nor does an old snapshot');
is($reader->query_safe($compare), 'same|98|2', 'which itself reads just the later pages');
is(sql($node, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$snapshot'; $compare"),
	'same|98|2', 'as does a transaction that imports it');
sql($node, "SELECT gpu.refresh('t');" x 100);
like($reader->query_safe($compare), qr/^same\|(?:[4-9]\d)\|/, 'and many loads later it still has half');
$reader->query_safe('COMMIT');

# Here the snapshots' xmax is the same.
$writer->query_safe('UPDATE t SET v = v + 1 WHERE id = 2');
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
$writer->query_safe('COMMIT');
refresh();
is($reader->query_safe($compare), 'same|99|1', 'a commit between a snapshot and a load');
$reader->query_safe('COMMIT');

# From here on nothing flushes the WAL unasked.
my $wal_writer = sql($node, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'");
eventually($node, "wait_event = 'WalWriterMain' FROM pg_stat_activity WHERE pid = $wal_writer", 'the WAL writer is idle');
kill 'STOP', $wal_writer;
sql($node, 'SET synchronous_commit = off; UPDATE t SET v = v + 1 WHERE id = 2');
served($node, 't', 99, 1, 'an asynchronous commit');
is($writer->query_safe("BEGIN; UPDATE t SET v = v + 1 WHERE id = 12; $compare"), 'same|98|2', "a transaction's own write");

my $parallel = sql($node, 'SHOW server_version_num') >= 160000 ? 'debug_parallel_query' : 'force_parallel_mode';
my ($plain, $in_worker) = split /\n/, $writer->query_safe(<<~SQL);
	CREATE FUNCTION total() RETURNS text STABLE PARALLEL SAFE LANGUAGE plpgsql
		AS 'BEGIN RETURN (SELECT sum(v) FROM t) || '' '' || pg_backend_pid(); END';
	UPDATE t SET v = v + 1 WHERE id = 22;
	SET LOCAL pg_gpu.offload = off;
	SELECT total();
	SET LOCAL pg_gpu.offload = require;
	SET LOCAL $parallel = on;
	SELECT total();
	COMMIT;
	SQL
ok($in_worker ne $plain && $in_worker =~ s/ .*//r eq $plain =~ s/ .*//r, "a parallel worker sees its leader's write");
kill 'CONT', $wal_writer;

# The place for the next record then lies past a header that has not been written.
is(messages_of($node, "SELECT pg_switch_wal(); SELECT gpu.refresh('t')"), '', 'a load at the start of a segment');
is(messages_of($node, <<~'SQL'), '', 'and of a page');
	DO $$ BEGIN
		WHILE (pg_current_wal_insert_lsn() - '0/0') % 8192 <> 24 LOOP
			PERFORM pg_logical_emit_message(false, '', repeat('x', (random() * 40)::int));
		END LOOP;
		PERFORM gpu.refresh('t');
	END $$
	SQL
served($node, 't', 100, 0, 'leaves every page cached');

$_->quit for $writer, $second, $reader;
done_testing();
