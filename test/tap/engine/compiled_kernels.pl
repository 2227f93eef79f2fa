# Kernels that are compiled while the engine runs. The CPU back end compiles the same texts with cc.
use strict;
use warnings;

use File::Basename;
use GpuEngine;
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

# This cc keeps each source. It waits while the file "hold" exists, and fails while "fail" does.
my $home = PostgreSQL::Test::Utils::tempdir;
append_to_file("$home/cc", <<"SH");
#!/bin/sh
for source; do :; done
cp "\$source" $home/
while [ -e $home/hold ]; do sleep 0.05; done
[ ! -e $home/fail ] && PATH='$ENV{PATH}' exec cc "\$@"
SH
chmod 0755, "$home/cc";
$ENV{PATH} = "$home:$ENV{PATH}";
$ENV{PG_GPU_COMPILE} = 'eagerly';

my $node = new_server('main', "pg_gpu.offload = require\n");
install($node);
my $on_cpu = sql($node, 'SELECT kind FROM gpu.devices') eq 'cpu';
plan skip_all => 'NVRTC is not installed' if slurp_file($node->logfile) =~ /are not compiled/;

# The rows that are added last make a chunk of other widths, and the update hides some cached rows.
sql($node, <<'SQL');
CREATE TABLE t AS
  SELECT n AS id, nullif(n % 7, 3) AS k, n % 5000 AS many, (n % 9) * 1e15::int8 AS sparse,
         nullif(n % 11, 0) * 1500000 - 1000 AS up, -16000000 + n % 3 AS down,
         nullif(n % 13, 1) * 7e17::int8 - 4e18::int8 AS huge, nullif(n % 17, 2) / 2.0::float8 - 3 AS f,
         (n % 1000 / 100.0)::numeric(8, 2) AS price, (ARRAY['a', 'bb', NULL])[1 + n % 3] AS s
    FROM generate_series(1, 90000) n;
SELECT gpu.cache('t');
INSERT INTO t SELECT n, n % 300, 1, 0, 1, 1, 1, n / 1024.0 + 1e9, 1234.5, 'c' FROM generate_series(90001, 93000) n;
SELECT gpu.refresh('t');
UPDATE t SET up = NULL, f = 'NaN' WHERE id = 77;
SQL

# How many of its loops were compiled, and how many are still to be.
sub loops
{
	my $plan = sql($node, "EXPLAIN ANALYZE $_[0]");
	return join '|', $plan =~ /Compiled Loops: (\d+)\s+Loops To Compile: (\d+)/;
}

sub check
{
	my ($name, $query, $loops) = @_;
	is(sql($node, $query), sql($node, "SET pg_gpu.offload = off; $query"), $name);
	is(loops($query), $loops, "$name: its loops");
}

check('small sums that wrap both ways',
	'SELECT k, count(*), count(up), sum(up), sum(down) FROM t GROUP BY 1 ORDER BY 1', '1|0');
check('no key', 'SELECT count(*), sum(up), sum(down), sum(huge) FROM t', '1|0');
check('one replica', 'SELECT many, sum(up), sum(id * 1000::int8) FROM t GROUP BY 1 ORDER BY 1', '1|0');
check('hashed keys', 'SELECT sparse, sum(huge), count(s) FROM t GROUP BY 1 ORDER BY 1', '1|0');
check('whole words',
	'SELECT s, sum(f), min(f), max(f), min(huge), max(up), bit_or(id), bit_and(k) FROM t GROUP BY 1 ORDER BY 1',
	'1|0');
check('computed keys and terms', <<'SQL', '3|0');
SELECT id / 10000, k IS NULL, sum(price * (1 - price) * (1 + price)), sum(coalesce(k, -1) - many),
       sum(CASE WHEN s = 'a' OR f > 1 THEN price ELSE 0.00 END)
  FROM t WHERE id BETWEEN 100 AND 92000 AND k < 200 AND (up > many OR s <> 'bb') GROUP BY 1, 2 ORDER BY 1, 2
SQL
check('a filter that no row of a chunk can pass', 'SELECT count(*) FROM t WHERE many > 300 AND k >= 0', '1|0');
check('a filter in the same kernel',
	'SELECT k, sum(up), max(many) FROM t WHERE many > 9 AND (up > many OR k IS NULL) GROUP BY 1 ORDER BY 1', '1|0');
check('a filter with no grouping', 'SELECT id FROM t WHERE many < 3 AND up > id ORDER BY 1', '1|0');
check('sums that fit a block only in two passes',
	'SELECT k, ' . join(', ', map { "avg((many + k) % $_)" } 1 .. 40) . ' FROM t GROUP BY 1 ORDER BY 1', '2|0');
check('groups that do not fit a block', 'SELECT count(*) FROM (SELECT id, sum(up) FROM t GROUP BY 1) q', '1|0');

sql($node, "CREATE TABLE large AS SELECT 1e308::float8 AS f FROM generate_series(1, 9); SELECT gpu.cache('large')");
like(messages_of($node, 'SET pg_gpu.offload = force; SELECT sum(f) FROM large'),
	qr/overflow/, 'a sum of floats overflows as in PostgreSQL');

SKIP:
{
	skip 'NVRTC has compiled them', 1 unless $on_cpu;
	my ($errors) = run_command([ 'python3', dirname($INC{'GpuTest.pm'}) . '/nvrtc.py', glob "$home/pg_gpu_kernel*" ]);
	skip 'NVRTC is not installed', 1 if $errors eq 'missing';
	is($errors, '', 'NVRTC accepts the same texts');
}

$ENV{PG_GPU_COMPILE} = 'as usual';
$node->restart;
sql($node, <<'SQL');
CREATE TABLE big AS SELECT n % 100 AS k, n % 1000 AS v FROM generate_series(1, 2200000) n;
SELECT gpu.cache('big'), gpu.refresh('t');
SQL
is(loops('SELECT sum(up) FROM t'), '', 'a small table has no compiled loops');

my $sum = 'SELECT sum(v) FROM big WHERE k <';
append_to_file("$home/hold", '');
is(loops("$sum 2"), '0|2', 'a first run uses the precompiled kernels');
is(sql($node, "$sum 2"), 19822000, "and no run waits for the compiler: $_") for 1 .. 2;
unlink "$home/hold";
ok(wait_until(sub { loops("$sum 2") eq '1|0' }), 'a repeated query gets compiled kernels');
check('they serve other values', "$sum 50", '1|0');

SKIP:
{
	skip 'only cc can be made to fail', 2 unless $on_cpu;
	my $greatest = 'SELECT max(v) FROM big';
	append_to_file("$home/fail", '');
	ok(wait_until(sub { loops($greatest) eq '' }), 'a text that fails is not tried again');
	is(sql($node, $greatest), 999, 'and its query runs as before');
}

done_testing();
