# Joins whose rows are far more than the planner or the memory limit allows for.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use Test::More;
use Time::HiRes qw(time);

my $LIMIT = 64 << 20;
my $node = new_server('main', "pg_gpu.memory_limit = '64MB'\n");
install($node);

# One key holds nine rows in ten.
sql($node, <<'SQL');
CREATE TABLE t AS SELECT n AS id, CASE WHEN n % 10 > 0 THEN 0 ELSE n END AS k FROM generate_series(1, 300000) n;
CREATE TABLE few AS SELECT n AS id, n / 40 AS k FROM generate_series(0, 99) n;
SELECT gpu.cache('t'), gpu.cache('few');
SQL
my $idle = memory_used($node);
my $require = 'SET pg_gpu.offload = require';

is(sql($node, "$require; SELECT count(*) FROM t a JOIN t b ON a.k = b.id"), 30000, 'a skewed key on either side');
is(sql($node, "$require; SELECT count(*) FROM t a WHERE EXISTS (SELECT FROM t WHERE k = a.k AND id <> a.id)"),
	270000, 'a semijoin stops at the first of many partners');
is(sql($node, "$require; SELECT count(*) FROM t a JOIN t b USING (k) JOIN few ON few.id = a.id WHERE few.k = 2 AND a.id % 10 = 0"),
	2, 'a join that multiplies its rows waits for one that removes them');
is(sql($node, "$require; SELECT count(*) FROM t JOIN few ON t.k = few.k AND t.id < few.id"),
	sql($node, 'SET pg_gpu.offload = off; SELECT count(*) FROM t JOIN few ON t.k = few.k AND t.id < few.id'),
	'many pairs of which few pass take little memory');

my $wide = 'SELECT sum(t.id + few.id + t.k) FROM t JOIN few ON t.k % 2 = few.k';
my $force = 'SET pg_gpu.offload = force';
my $fallbacks = 'SELECT sum(fallbacks) FROM gpu.cached_tables';
is(sql($node, $fallbacks), 0, 'none of those fell back');
is(sql($node, "$force; $wide"),
	sql($node, 'SET pg_gpu.offload = off; SELECT 40 * sum(id + k) + 780 * count(*) FROM t'),
	'a result that cannot fit is right');
isnt(sql($node, $fallbacks), 0, 'as it comes from the ordinary plan');

# This would test 73 billion pairs.
my $endless = 'SELECT count(*) FROM t a JOIN t b ON a.k = b.k AND a.id + b.id < 0';
my $running = "SELECT pid FROM pg_stat_activity WHERE application_name = 'endless' AND state = 'active'";
my $query = start_psql($node, $require, 'SET application_name = endless', $endless);
ok(wait_until(sub { memory_used($node) > $idle + (1 << 20) }), 'an explosion is running');
cmp_ok(memory_used($node), '<=', $LIMIT, 'within the limit');
my $start = time;
sql($node, "SELECT pg_cancel_backend(pid) FROM ($running) backend");
like($query->(), qr/canceling statement/, 'it is cancelled');
ok(wait_until(sub { memory_used($node) <= $idle }), 'and the engine lets go of its memory');
cmp_ok(time - $start, '<', 2, 'at once');

done_testing();
