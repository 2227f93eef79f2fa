# gpu.why takes the texts of pg_stat_statements, and says of each what it says of the query itself.
use strict;
use warnings;

use GpuTest;
use Test::More;

my $node = new_server('statements');
plan skip_all => 'it needs pg_stat_statements'
  unless sql($node, "SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_stat_statements'");

restart_with($node, "shared_preload_libraries = 'pg_stat_statements, pg_gpu'\npg_gpu.offload = force\n");
install($node);
sql($node, <<~SQL);
	CREATE EXTENSION pg_stat_statements;
	CREATE TABLE t AS
	SELECT n AS id, n % 10 AS k, 'v' || n % 4 AS v, timestamptz '2024-01-01' + n * interval '1 hour' AS at,
		   date '2024-01-01' + n AS day
	  FROM generate_series(1, 1000) n;
	SELECT gpu.cache('t');
	SQL

my $verdicts = "SELECT string_agg(operation || ' ' || offloaded, ', ') FROM";
for my $query (split /\n/, <<~'SQL')
	SELECT count(*) FROM t WHERE at > now() - interval '1 day' AND day >= date '2024-02-01'
	SELECT count(*) FROM t WHERE at BETWEEN timestamp with time zone '2024-01-02' AND timestamptz '2024-01-05' + interval '2' day
	/* é, $9 */ SELECT count(*) AS "é" FROM t WHERE v <> 'é' AND day < date '2024-02-01'
	SELECT extract(year FROM at), count(1) FROM t GROUP BY 1
	SELECT extract(year FROM at), count(*) FROM t GROUP BY extract(year FROM at) ORDER BY extract(year FROM at)
	SELECT v IN ('v1', 'v2'), count(*) FROM t GROUP BY v IN ('v1', 'v2')
	SELECT date_trunc('day', at), count(*) FROM t GROUP BY date_trunc('day', at) ORDER BY date_trunc('day', at)
	SELECT id / 100, count(*) FROM t GROUP BY 1 HAVING id / 100 > 2
	SELECT k + 1, v, count(*) FROM t GROUP BY ROLLUP (k + 1, v)
	SELECT DISTINCT ON (id % 7) id FROM t ORDER BY id % 7, id
	SELECT sum(CASE WHEN v = 'v1' THEN 1 ELSE 0 END), avg(CASE WHEN v = 'v2' THEN 1.5 END) FROM t
	SELECT bool_or(CASE WHEN k > 3 THEN true ELSE false END) FROM t
	SELECT max(day + 7), sum(k * (2 + 3)) FROM t WHERE k = ANY (ARRAY[1, 2]) AND k IN (1, 2, -3)
	SELECT substring(v FROM 1 FOR 1), count(*) FROM t WHERE 1 = 1 AND 'a' IS NOT NULL GROUP BY 1 LIMIT 5
	SELECT sum(one) FROM (SELECT 1 AS one FROM t) q
	SELECT bit_xor(k + 1) FROM t WHERE day > date '2024-01-01'
	PREPARE p(int) AS SELECT count(*) FROM t WHERE k > $1 AND day > date '2024-01-01'; EXECUTE p(1)
	SQL
{
	sql($node, "SELECT pg_stat_statements_reset(); $query");

	my $text = sql($node, "SELECT query FROM pg_stat_statements WHERE query ~ ' FROM t\\M'");
	my $original = $query =~ s/; EXECUTE.*//r;

	$text =~ /\$\d/ or die "no parameter in $text";
	is(sql($node, "$verdicts gpu.why(\$q\$$text; -- the end\$q\$)"),
		sql($node, "$verdicts gpu.why(\$q\$$original\$q\$)"), $text);
}

# These are offloaded only with constants.
for my $query (split /\n/, <<~'SQL')
	SELECT lag(k, 2) OVER w, lead(k, 3, 0) OVER w, lag(v, 1 + 1, 'none') OVER w FROM t WINDOW w AS (ORDER BY id)
	SELECT sum(k) OVER (ORDER BY id ROWS BETWEEN 6 PRECEDING AND 2 FOLLOWING) FROM t
	SELECT ntile(4) OVER (ORDER BY id) FROM t
	SELECT k, percentile_cont(0.5) WITHIN GROUP (ORDER BY id), percentile_disc(0.9) WITHIN GROUP (ORDER BY v COLLATE "C") FROM t GROUP BY k
	SELECT percentile_cont(ARRAY[0.25, 0.75]) WITHIN GROUP (ORDER BY id) FROM t
	SELECT percentile_disc('{0.25, 0.75}'::float8[]) WITHIN GROUP (ORDER BY id) FROM t
	WITH q AS (SELECT k - lag(k, 2) OVER (ORDER BY id) AS step FROM t) SELECT max(step) FROM q
	SELECT k, count(*) FROM (SELECT k FROM t ORDER BY id LIMIT 100 OFFSET 10) q GROUP BY k
	SELECT k, count(*) FROM (SELECT k FROM t ORDER BY id LIMIT 100 OFFSET 100 / 4) q GROUP BY k
	SELECT percentile_cont(0.5 / (3 - 1.0)) WITHIN GROUP (ORDER BY id), percentile_disc(0.5 + 0.25) WITHIN GROUP (ORDER BY id) FROM t
	SELECT ntile(5 - 1) OVER (ORDER BY id) FROM t
	SQL
{
	sql($node, "SELECT pg_stat_statements_reset(); $query");

	my $text = sql($node, "SELECT query FROM pg_stat_statements WHERE query ~ ' FROM t\\M'");

	$text =~ /\$\d/ or die "no parameter in $text";
	is(sql($node, join '', map { "SELECT bool_and(offloaded) FROM gpu.why(\$q\$$_\$q\$);" } $query, $text), "t\nt", $text);
}
like(
	sql($node, q{SELECT reason FROM gpu.why('PREPARE p(int) AS SELECT lag(k, $1) OVER (ORDER BY id) FROM t')}),
	qr/offset is not a constant/, 'a parameter that is declared stays one');

sql($node, 'SELECT pg_stat_statements_reset(); BEGIN; SET work_mem = 1024; SELECT sum(k + 1) FROM t; COMMIT');
is(sql($node, 'SELECT query FROM pg_stat_statements, gpu.why(query) GROUP BY 1 HAVING bool_and(offloaded)'),
	'SELECT sum(k + $1) FROM t', 'all the texts can be given at once, utility commands among them');

for my $case (
	[ 'SELECT 1 $1 FROM t', qr/syntax error at or near "\$1"/ ],
	[ 'SELECT date $1 FORM t', qr/syntax error at or near "t"/ ],
	[ 'SELECT missing(k, $1) FROM t', qr/function missing\(integer, unknown\) does not exist/ ],
	[ 'SELECT k + $1 FROM t GROUP BY v', qr/"t.k" must appear in the GROUP BY/ ],
	[ 'SELECT extract(year FROM at) FROM t GROUP BY extract(day FROM at)', qr/"t.at" must appear/ ],
	[ 'SELECT date $99999999999', qr/ERROR/ ],
	[ 'SELECT $0', qr/there is no parameter \$0/ ])
{
	like(messages_of($node, "SELECT gpu.why('$case->[0]')"), $case->[1], "a mistake is an error: $case->[0]");
}

done_testing();
