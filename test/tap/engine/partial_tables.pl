# Under auto, a partly cached table is offloaded only if its other rows fit in working memory.
use strict;
use warnings;

use GpuEviction;
use GpuTest;
use Test::More;

# The cache's share is 12 MB, which leaves 4 MB for queries. Each table's strings take 20 MB.
# The cost of an operator makes an offload look worth the sending of rows.
my $node = small_server('16MB', "cpu_operator_cost = 1\n");
sql($node, <<'SQL');
CREATE TABLE plain AS SELECT n % 2 AS k, lpad(n::text, 500, 'x') AS s FROM generate_series(1, 40000) n;
CREATE TABLE parted (k int, s text) PARTITION BY LIST (k);
CREATE TABLE part_0 (s text, k int);
CREATE TABLE part_1 (s text, k int);
ALTER TABLE parted ATTACH PARTITION part_0 FOR VALUES IN (0);
ALTER TABLE parted ATTACH PARTITION part_1 FOR VALUES IN (1);
INSERT INTO parted TABLE plain;
CREATE TABLE half AS SELECT * FROM plain WHERE k = 0;
ANALYZE;
SQL

sub wide { return "SELECT count(*) FROM $_[0] WHERE s LIKE '%7%'"; }
sub ran { return sql($node, "SELECT where_ran(\$q\$$_[0]\$q\$, '$_[1]')"); }

sub why
{
	my ($query, $setting) = @_;
	return sql($node, "SET $setting;
		SELECT offloaded, reason, hint FROM gpu.why(\$q\$$query\$q\$) WHERE operation = 'scan'");
}

for my $table (qw(plain parted))
{
	my $cause = qq{f|the rows of "$table" that are outside the cache would not fit in working memory}
	  . '|Raise pg_gpu.memory_limit, or cache fewer tables or columns.';

	like(messages_of($node, "SELECT gpu.cache('$table')"), qr/do not fit/, "$table: it is cached in part");
	like(ran(wide($table), 'force'), qr/out of memory/, "$table: a forced query of the strings falls back");
	is(ran(wide($table), 'auto'), '', "$table: auto plans no node for it");
	is(why(wide($table), "pg_gpu.offload = $_"), $cause, "$table: gpu.why gives the cause under $_") for qw(auto force);
	is(ran("SELECT sum(k) FROM $table", 'auto'), 'cache and heap', "$table: a narrow column is offloaded");
	sql($node, "SELECT gpu.uncache('$table')");
}

sql($node, "SELECT gpu.cache('part_0')");
is(ran(wide('parted'), 'auto'), '', 'a partition that is not cached must fit too');
like(why(wide('parted'), 'pg_gpu.offload = auto'), qr/would not fit.*Cache or refresh the whole table/, 'with another remedy');
sql($node, "SELECT gpu.uncache('part_0')");

# Of this table, under half is cached.
sql($node, 'CREATE TABLE large AS SELECT random() a, random() b, random() c, random() d FROM generate_series(1, 1e6)');
sql($node, "ANALYZE large; SELECT gpu.cache('large')");
like(
	why('SELECT max(a), max(b), max(c), max(d) FROM large', 'cpu_operator_cost = 0.0025'),
	qr/cost less, because pages do not fit in the cache.*Raise pg_gpu.memory_limit/,
	'if sending the rows costs too much, the remedy is not a refresh');
sql($node, 'DROP TABLE large');

# A prepared plan follows its table out of the cache's room, and back into it.
sql($node, "SELECT gpu.cache('half')");
my $session = session($node);
$session->query_safe('PREPARE q AS ' . wide('half'));
like($session->query_safe('EXPLAIN EXECUTE q'), qr/GpuAgg/, 'a table that fits is offloaded');
sql($node, "INSERT INTO half SELECT * FROM plain WHERE k = 1; SELECT gpu.refresh('half')");
unlike($session->query_safe('EXPLAIN EXECUTE q'), qr/Gpu/, 'but not once it has outgrown the memory');
sql($node, "DELETE FROM half WHERE k = 1; VACUUM half; SELECT gpu.refresh('half')");
like($session->query_safe('EXPLAIN EXECUTE q'), qr/GpuAgg/, 'and again once it has shrunk');
$session->quit;

done_testing();
