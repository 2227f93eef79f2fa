# Values that are far longer than their pages: in loads, and among a query's changed rows.
use strict;
use warnings;

use GpuEngine;
use GpuEviction;
use GpuTest;
use Test::More;

my $node = small_server('32MB', "min_parallel_table_scan_size = 0\nmax_parallel_workers_per_gather = 0\n");

sub where_ran { return sql($node, "SELECT where_ran(\$\$$_[0]\$\$, '$_[1]')"); }

# One page has 200 MB of values, and a later one has 4 MB. The others have only short rows.
sql($node, <<'SQL');
CREATE TABLE t (id int, s text);
INSERT INTO t SELECT 0, repeat('x', 4000000) FROM generate_series(1, 50);
INSERT INTO t SELECT n, n FROM generate_series(1, 10000) n;
INSERT INTO t VALUES (0, repeat('y', 4000000));
INSERT INTO t SELECT n, n FROM generate_series(1, 10000) n;
SQL
my $pages = 'SELECT state, total_pages - cached_pages FROM gpu.cached_tables';
my $peak = peak_memory(engine_pid($node));
for my $readers (0, 2)
{
	sql($node, "ALTER SYSTEM SET max_parallel_maintenance_workers = $readers; SELECT pg_reload_conf()");
	like(messages_of($node, "SELECT gpu.cache('t')"), qr/ 1 of \d+ pages of "t" do not fit/, "a load with $readers readers");
	is(sql($node, $pages), 'partial|1', 'leaves out only the page that does not fit');
	is(where_ran('SELECT sum(octet_length(s)) FROM t', 'force'), 'cache and heap', 'and has the others right');
	sql($node, "SELECT gpu.uncache('t')");
}
SKIP:
{
	skip 'a sanitizer keeps freed memory', 1 if $ENV{PG_GPU_SANITIZER};
	cmp_ok(peak_memory(engine_pid($node)) - $peak, '<', 100, 'the engine is never sent that page');
}

# Each of these pages would fit, but not all of them.
sql($node, <<'SQL');
DROP TABLE t;
CREATE TABLE t (id int, s text, filler text) WITH (fillfactor = 10);
INSERT INTO t SELECT n, CASE WHEN n <= 4 THEN n || repeat('x', 10000000) ELSE n::text END, repeat('f', 700)
  FROM generate_series(1, 300) n;
SELECT gpu.cache('t', '{id, s}');
SQL
is(sql($node, $pages), 'partial|2', 'pages are taken for as long as they fit, and smaller ones after them');

sql($node, "DELETE FROM t WHERE id <= 4; INSERT INTO t VALUES (0, repeat('z', 40000000))");
like(where_ran("SELECT count(*) FROM t WHERE s LIKE '%1'", 'force'), qr/too large for the engine's memory/,
	'a changed row that cannot fit is not sent');

sql($node, <<'SQL');
DROP TABLE t;
CREATE TABLE t AS SELECT n AS id, n % 10 AS k, n::text AS att FROM generate_series(1, 200000) n;
SELECT gpu.cache('t');
ANALYZE t;
SQL
my $counted = 'SELECT max(n) FROM (SELECT k, count(att) + sum(octet_length(att)) AS n FROM t GROUP BY 1) q';
my $selective = "SELECT count(*) FROM t WHERE k > 8 AND att LIKE '%7_'";

sql($node, "INSERT INTO t VALUES (-1, 1, repeat('x', 200000))");
is(where_ran($selective, 'auto'), 'cache and heap', 'a few long values are worth sending');
sql($node, "INSERT INTO t SELECT -n, 1, n || repeat('x', 1000000) FROM generate_series(2, 20) n");
like(where_ran($selective, 'auto'), qr/such long values/, 'with many, auto gives way');
is(where_ran($selective, 'force'), 'cache and heap', 'and force does not');
is(where_ran($counted, 'auto'), 'cache and heap', 'nor does a query that needs only their lengths');

# Here the offload saves detoasting the cached rows, unless a condition spares the ordinary plan that.
sql($node, <<'SQL');
DROP TABLE t;
CREATE TABLE t AS SELECT n % 10 AS k, CASE WHEN n % 100 = 0 THEN n || repeat('x', 15000) END AS att
  FROM generate_series(1, 100000) n;
SELECT gpu.cache('t');
ANALYZE t;
INSERT INTO t SELECT 1, n || repeat('x', 100000) FROM generate_series(1, 70) n;
SQL
is(where_ran("SELECT count(*) FROM t WHERE att LIKE '%7x%'", 'auto'), 'cache and heap',
	'values that the ordinary plan would read too are sent');
like(where_ran("SELECT count(*) FROM t WHERE k > 8 AND att LIKE '%7x%'", 'auto'), qr/such long values/,
	'but not behind another condition');

done_testing();
