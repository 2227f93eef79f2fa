# Queries that want more working memory than is free.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use Test::More;

my $LIMIT = 64 << 20;
my $node = new_server('main', "pg_gpu.memory_limit = '64MB'\n");
install($node);
sql($node, <<'SQL');
CREATE TABLE t AS SELECT n AS id, (n * 7919::int8 % 1000003)::int AS v, (n % 50)::text AS s
  FROM generate_series(1, 500000) n;
SELECT gpu.cache('t');
SQL
my $idle = memory_used($node);
my $require = 'SET pg_gpu.offload = require';

# A sort of computed numerics takes more than half of the budget, and leaves room for the gaps in a device's pool.
my $sort = 'SELECT md5(string_agg(id::text, \'\')) FROM (SELECT id FROM t ORDER BY v::numeric OFFSET 0) q';
my $sorted = sql($node, "SET pg_gpu.offload = off; $sort");
is(sql($node, "$require; $sort"), $sorted, 'one sort fits');

# The planner expects a group for each row, and a table for that many would not fit.
my $digits = 'SELECT substr(id::text, 1, 1), substr(id::text, 2, 1), substr(id::text, 3, 1), '
  . 'substr(id::text, 4, 1), count(*) FROM t GROUP BY 1, 2, 3, 4';
is(sql($node, "ANALYZE t; $require; SELECT count(*), sum(count) FROM ($digits) q"),
	'9999|500000', 'few groups of computed keys take little memory');

# Takes a sort from one allocation to the next, until it has its memory in hand.
sub stalled_sort
{
	provoke($node, 'stall', 1);
	my $result = start_psql($node, $require, 'SET application_name = first', $sort);
	for (1 .. 100)
	{
		wait_until(sub { !fault_is_pending($node) }) or die 'the sort has ended';
		last if memory_used($node) > $LIMIT / 2;
		provoke($node, 'stall', 1);
	}
	return $result;
}

my $first = stalled_sort();
like(sql($node, "SET pg_gpu.offload = force; EXPLAIN ANALYZE $sort"),
	qr/Fallback: .*in use by other queries/, 'a second sort gives up on memory that is not freed');
is(sql($node, "$require; SELECT sum(id) FROM t WHERE id <= 3"), 6, 'a small query does not wait');

# The first is cancelled a moment after the second has begun. On a busy machine that may be too late.
my $waited = '';
for my $try (1 .. 10)
{
	$first = stalled_sort() if $try > 1;
	my $second = start_psql($node, $require, $sort);
	sql($node, "SELECT pg_sleep(0.7); SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'first'");
	$first->();
	last if ($waited = $second->()) eq $sorted;
}
is($waited, $sorted, 'one that waits is offloaded when its turn comes');

# Sorts may be too quick to meet by chance, so one is held up until the others have come.
my $fallbacks = 'SELECT fallbacks FROM gpu.cached_tables';
my @crowd = stalled_sort();
my ($alone, $crowded, $before) = (memory_used($node), 0, sql($node, $fallbacks));
push @crowd, map { start_psql($node, 'SET pg_gpu.offload = force', $sort) } 1 .. 3;
wait_until(sub { ($crowded = memory_used($node)) > $alone || sql($node, $fallbacks) > $before });
cmp_ok($crowded, '<=', $LIMIT, 'a crowd of sorts stays within the limit');
provoke($node, 'no_memory', 0);
is(join('', map { $_->() } @crowd), $sorted x 4, 'and all are right');
eventually($node, "memory_used = $idle FROM gpu.devices", 'their memory comes back');

# Open cursors take all the memory that they can get, and then each is read to its end.
my $session = session($node);
my $n_cursors = 0;
$session->query_safe('BEGIN; SET LOCAL pg_gpu.offload = force;');
$before = sql($node, $fallbacks);
while ($n_cursors < 30 && sql($node, $fallbacks) == $before)
{
	$n_cursors++;
	$session->query_safe("DECLARE c$n_cursors CURSOR FOR SELECT id, s FROM t WHERE id > 0; MOVE 1 IN c$n_cursors;");
}
cmp_ok(memory_used($node), '>', $LIMIT - (12 << 20), "$n_cursors cursors fill the budget");
is(join(' ', map { scalar $session->query("MOVE ALL IN c$_;\n\\echo :ROW_COUNT") } 1 .. $n_cursors),
	join(' ', (499999) x $n_cursors), 'none runs out of memory after its first rows');
$session->quit;
eventually($node, "memory_used = $idle FROM gpu.devices", 'their memory comes back');

# Ever smaller cursors leave less than a slab, so the first one's windows are small and many.
sql($node, "CREATE TABLE tiny AS SELECT generate_series(1, 100) AS id; SELECT gpu.cache('tiny')");
is( sql($node, <<~"SQL"), 't', 'a cursor takes no memory for its bookkeeping beyond what it has secured');
	$require;
	CREATE FUNCTION pg_temp.crowd_and_read() RETURNS boolean LANGUAGE plpgsql AS \$\$
	DECLARE
		long refcursor; other refcursor; query text; r record; n_moved bigint;
	BEGIN
		OPEN long NO SCROLL FOR SELECT id, s FROM t WHERE id > 0;
		FETCH long INTO r;
		FOREACH query IN ARRAY '{"SELECT id, s FROM t WHERE id > 0", "SELECT id FROM t WHERE id < 100000",
		                         "SELECT id FROM tiny WHERE id > 0"}'::text[] LOOP
			LOOP
				BEGIN
					other := NULL;
					OPEN other NO SCROLL FOR EXECUTE query;
					FETCH other INTO r;
				EXCEPTION WHEN others THEN EXIT;
				END;
			END LOOP;
		END LOOP;
		MOVE ALL IN long;
		GET DIAGNOSTICS n_moved = ROW_COUNT;
		RETURN n_moved = 499999;
	END \$\$;
	SELECT pg_temp.crowd_and_read();
	SQL

done_testing();
