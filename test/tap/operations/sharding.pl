# The recipe of docs/sharding.md: a coordinator and two shards, which keep pg_gpu.offload = auto.
use strict;
use warnings;

use GpuTest;
use PostgreSQL::Test::Cluster;
use Test::More;

my $columns = 'store int, item int, amount bigint, payload bytea';
my @shards = map { new_server("shard$_") } 0, 1;
my $coordinator = PostgreSQL::Test::Cluster->new('coordinator');

$coordinator->init;
$coordinator->append_conf('postgresql.conf', 'enable_partitionwise_aggregate = on');
$coordinator->start;

# "whole" holds the same rows, for the right answers. A payload's field 1 is a letter, and 2 a number.
sql($coordinator, <<~SQL);
	CREATE EXTENSION postgres_fdw;
	CREATE EXTENSION pg_gpu;
	CREATE TABLE sales ($columns) PARTITION BY HASH (store);
	CREATE TABLE whole ($columns);
	INSERT INTO whole
	SELECT n % 20, n % 7, n, set_byte(set_byte('\\x0a01001000', 2, 97 + n % 3), 4, n % 100)
	  FROM generate_series(1, 100000) n;
	SQL
while (my ($n, $shard) = each @shards)
{
	my ($host, $port) = ($shard->host, $shard->port);

	like($host, qr{^/}, "shard $n listens on a Unix socket");
	sql($shard, "CREATE EXTENSION pg_gpu; CREATE TABLE sales ($columns); SELECT gpu.cache('sales')");
	sql($coordinator, <<~SQL);
		CREATE SERVER shard$n FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
			host '$host', port '$port', dbname 'postgres',
			extensions 'pg_gpu', async_capable 'true', fetch_size '10000', batch_size '1000');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard$n;
		CREATE FOREIGN TABLE sales$n PARTITION OF sales FOR VALUES WITH (MODULUS 2, REMAINDER $n)
			SERVER shard$n OPTIONS (table_name 'sales');
		SQL
}
sql($coordinator, 'INSERT INTO sales TABLE whole; ANALYZE sales');
sql($_, "ANALYZE sales; SELECT gpu.refresh('sales')") for @shards;

sub hits
{
	return map { sql($_, "SELECT hits FROM gpu.cached_tables WHERE relation = 'sales'::regclass") } @shards;
}

# Checks how many shards are sent a query that matches, their offloads, and the rows.
sub check
{
	my ($name, $query, $pattern, $sent, $offloads, $plain) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $plan = sql($coordinator, "EXPLAIN VERBOSE $query");
	my @before = hits();
	my $rows = sql($coordinator, $query) or die "no rows: $query";
	my @after = hits();

	is(scalar(() = $plan =~ /Remote SQL: .*$pattern/g), $sent, "$name: sent to $sent shards")
	  or diag $plan;
	is(join(' ', map { $after[$_] - $before[$_] } 0, 1), $offloads, "$name: offloads $offloads");
	is($rows, sql($coordinator, $plain // $query =~ s/\bsales\b/whole/r), "$name: the right rows");
}

my $by_store = 'SELECT store, count(*), sum(amount), avg(amount) FROM sales GROUP BY 1 ORDER BY 1';
my $total = 'SELECT sum(total) FROM (SELECT sum(amount) AS total FROM sales0
	UNION ALL SELECT sum(amount) FROM sales1) parts';

check('by the partition key', $by_store, 'GROUP BY', 2, '1 1');
check('the total', $total, 'sum\(', 2, '1 1', 'SELECT 100000::bigint * 100001 / 2');
check('in two steps', <<~SQL, 'GROUP BY', 2, '1 1');
	SELECT item, sum(n), sum(total)
	  FROM (SELECT store, item, count(*) AS n, sum(amount) AS total FROM sales GROUP BY 1, 2) parts
	 GROUP BY item ORDER BY item
	SQL
check('protobuf', <<~SQL, 'pb_text.*pb_bigint.*GROUP BY', 2, '1 1');
	SELECT store, gpu.pb_text(payload, '1:string'), sum(gpu.pb_bigint(payload, '2:int32'))
	  FROM sales GROUP BY 1, 2 ORDER BY 1, 2
	SQL

check('on_error', "SELECT store, sum(gpu.pb_bigint(payload, '2:int32', 'null')) FROM sales
	GROUP BY 1 ORDER BY 1", 'pb_bigint.*GROUP BY', 2, '1 1');

sql($coordinator, "UPDATE $_ SET amount = -amount WHERE amount % 5001 = 0") for qw(sales whole);
check('after a write', $by_store, 'GROUP BY', 2, '1 1');

# What is not pushed down, or not offloaded.
my $filter = 'SELECT sum(amount) FROM (SELECT amount FROM sales WHERE amount % 9999 = 0 OFFSET 0) s';
my $letter = "SELECT store, count(*) FROM sales WHERE gpu.pb_text(payload, '1:string') = 'a'
	GROUP BY 1 ORDER BY 1";

check('a grand total', 'SELECT sum(amount) FROM sales', 'sum\(', 0, '0 0');
check("a getter's text", $letter, 'pb_text', 0, '0 0');
sql($coordinator, 'ALTER ROLE ALL SET default_transaction_isolation = serializable');
check('serializable', $by_store, 'GROUP BY', 2, '0 0');
sql($coordinator, 'ALTER ROLE ALL RESET ALL');
check('a plain filter', $filter, 'WHERE', 2, '0 0');

# And the remedies.
sql($coordinator, "CREATE TABLE decoded (store int, letter text) PARTITION BY HASH (store)");
while (my ($n, $shard) = each @shards)
{
	sql($shard,
		"CREATE VIEW decoded AS SELECT store, gpu.pb_text(payload, '1:string') AS letter FROM sales");
	sql($coordinator, <<~SQL);
		CREATE FOREIGN TABLE decoded$n PARTITION OF decoded FOR VALUES WITH (MODULUS 2, REMAINDER $n)
			SERVER shard$n OPTIONS (table_name 'decoded');
		SQL
}
check('through a view', "SELECT store, count(*) FROM decoded WHERE letter = 'a' GROUP BY 1 ORDER BY 1",
	'WHERE.*GROUP BY', 2, '1 1', $letter =~ s/sales/whole/r);

sql($coordinator, "ALTER SERVER shard$_ OPTIONS (options '-c pg_gpu.offload=force')") for 0, 1;
check('a plain filter, forced', $filter, 'WHERE', 2, '1 1');

done_testing();
