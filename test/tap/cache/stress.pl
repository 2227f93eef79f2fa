# Readers compare offloaded and plain answers in one snapshot, beside every kind of writer.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "pg_gpu.refresh_interval = 300\njit = off\n");
install($node);
fill($node, 't', 200);
sql($node, <<'SQL');
CREATE INDEX ON t (id);
CREATE UNLOGGED TABLE outcomes (answer text, cached int, heap int);
SELECT gpu.cache('t');
SQL

my $begin = 'BEGIN ISOLATION LEVEL REPEATABLE READ;';
my $compare = "INSERT INTO outcomes SELECT * FROM compare('t'); END;";
my $update = 'UPDATE t SET v = v + 1 WHERE id = :id;';
my $pause = "\n\\sleep 20 ms\n";

# The outcomes are unlogged, so that a comparison does not flush the WAL for the next.
my %scripts = (
	'compare@40' => "$begin $compare",
	'old_snapshot@4' => "$begin SELECT 1; $pause $compare",
	'own_write@4' => "$begin $update $compare",
	'update@10' => $update,
	'asynchronous@10' => "BEGIN; SET LOCAL synchronous_commit = off; $update END;",
	'slow@4' => "BEGIN; $update $pause END;",
	'undone@4' => 'BEGIN; UPDATE t SET v = -v WHERE id = :id; ROLLBACK;',
	'delete@4' => 'DELETE FROM t WHERE id = :id;',
	'insert@4' => "INSERT INTO t VALUES (:id + 2000, :id, 'new ' || :id);",
	'vacuum@2' => 'VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF, SKIP_LOCKED) t;',
	'refresh@5' => "SET client_min_messages = warning; SELECT gpu.refresh('t');");
my @files;
for my $name (sort keys %scripts)
{
	my $file = $node->basedir . "/$name";
	append_to_file($file =~ s/@\d+$//r, "\\set id random(0, 1999)\n$scripts{$name}\n");
	push @files, '-f', $file;
}

my $transactions = $ENV{PG_GPU_STRESS_TRANSACTIONS} // 300;
$node->command_ok([ 'pgbench', '-n', '-c4', '-t', $transactions, '--random-seed=1', @files, 'postgres' ],
	'the load runs');

my ($total, $wrong, $offloaded, $mixed, $share) = split /\|/, sql($node, <<'SQL');
SELECT count(*), count(*) FILTER (WHERE answer <> 'same'), count(cached),
	   count(*) FILTER (WHERE cached > 0 AND heap > 0), avg(cached::float8 / (cached + heap))
  FROM outcomes
SQL
note "$total comparisons, $share of the pages from the cache";
cmp_ok($total, '>', $transactions, 'there were comparisons');
is($wrong, 0, 'none was wrong');
is($offloaded, $total, 'all were offloaded');
cmp_ok($mixed, '>', $total / 2, 'most mixed cached and changed pages');
cmp_ok($share, '>', 0.9, 'nearly all pages came from the cache');

done_testing();
