# A cache that is short of memory: what is evicted, what comes back, and tables that fit in part.
use strict;
use warnings;

use GpuEngine;
use GpuEviction;
use GpuTest;
use Test::More;

# The cache's share is 12 MB, and each string column takes 2.8 MB. So four fit, and five
# do not even seem to when PostgreSQL's estimate of the rows is low.
my $node = small_server('16MB');
sql($node, <<'SQL');
CREATE FUNCTION make(name text, n_rows int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format($f$CREATE TABLE %I AS SELECT (n %% 200)::int2 AS k, lpad(n::text, 500, 'x') AS x,
		lpad(n::text, 500, 'y') AS y FROM generate_series(1, %s) n$f$, name, n_rows);
END $$;

CREATE FUNCTION read(rel regclass, col name) RETURNS text
RETURN where_ran(format('SELECT (count(*), max(reverse(%I) COLLATE "C"))::text FROM
	(SELECT %1$I FROM %s WHERE %1$I LIKE ''%%7%%'' OFFSET 0) t', col, rel));

CREATE VIEW evicted AS
SELECT coalesce(string_agg(relation || '.' || column_name, ' ' ORDER BY relation::text, column_name), '') AS columns
  FROM gpu.cached_columns WHERE encoding = 'evicted' AND bytes = 0;
SELECT make('a', 5500), make('b', 5500), make('c', 5500);
SQL

sub evicted { return sql($node, 'TABLE evicted'); }
sub reads { return sql($node, join '', map { sprintf "SELECT read('%s', '%s');", split /\./ } @_); }

sql($node, "SELECT gpu.cache('$_')") for qw(a b);
is(evicted(), '', 'two tables fit');
sql($node, "SET pg_gpu.offload = require; SELECT max(k) FROM $_") for qw(a b);
is(reads(qw(a.y b.x)), "cache\ncache", 'and are read from the cache');

# A cursor holds the version that it began with.
my $cursor = session($node);
$cursor->query_safe(<<'SQL');
BEGIN;
SET LOCAL pg_gpu.offload = require;
DECLARE c CURSOR FOR SELECT k, k + 1 FROM a WHERE k >= 0;
MOVE 1 IN c;
SQL
my $caching = start_psql($node, "SELECT gpu.cache('c')");
eventually($node, "columns <> '' FROM evicted", 'a third table needs room');
is($cursor->query_safe("MOVE ALL IN c;\n\\echo :ROW_COUNT\nCOMMIT;"), 5499, 'an open cursor goes on');
$cursor->quit;
$caching->();
sql($node, "SELECT gpu.refresh('c')");
is(evicted(), 'a.x b.y', 'the columns used least recently go, whichever table they are in');
is(state_of($node, 'a') . ' ' . state_of($node, 'c'), 'partial ready', 'gpu.cached_tables says so');
is( sql($node, <<'SQL'), 't', 'and counts only the bytes that are left');
SELECT bool_and(bytes = (SELECT sum(bytes) FROM gpu.cached_columns c WHERE c.relation = t.relation))
   AND sum(bytes) < 12 * 1024 * 1024 FROM gpu.cached_tables t
SQL
is(sql($node, "SET pg_gpu.offload = force; SELECT reason FROM gpu.why('SELECT x, y FROM a')"),
	'column "x" is evicted from the cache', 'as does gpu.why');
like(reads('a.x'), qr/^a column has been evicted/, 'a query of an evicted column is right');
is(reads(qw(a.y b.x c.x c.y)), join("\n", ('cache') x 4), 'the others are still cached');

# Every column is in use, so none of the loads that these queries ask for may evict another.
set_interval($node, "'1s'");
sql($node, "UPDATE a SET y = 'y7' WHERE k = 1");
my $loads = 0;
my $last = '';
ok( wait_until(
		sub {
			die 'wrong' if reads(qw(a.x a.y b.x c.x c.y)) =~ /WRONG/;
			my $time = sql($node, "SELECT last_refresh FROM gpu.cached_tables WHERE relation = 'a'::regclass");
			$loads++ if $time ne $last;
			$last = $time;
			return $loads > 3;
		}),
	'loads go on while all columns are read');
is(evicted(), 'a.x b.y', 'and do not take turns at evicting');
ok(wait_until(sub { reads('a.y') eq 'cache' }), 'a table with an evicted column stays fresh');

set_interval($node, 200);
ok(wait_until(sub { reads(qw(a.x a.y b.x c.y)) eq join("\n", ('cache') x 4) }), 'a wanted column comes back');
is(evicted(), 'b.y c.x', 'in the place of one that has gone cold');

sql($node, "SELECT gpu.uncache('c')");
ok(wait_until(sub { reads('b.y') eq 'cache' }), 'or into memory that has been freed');
is(state_of($node, 'a') . ' ' . state_of($node, 'b'), 'ready ready', 'and the tables are whole again');
sql($node, "SELECT gpu.uncache('$_')") for qw(a b);
eventually($node, 'memory_used = 0 FROM gpu.devices', 'nothing is left behind');

# Its one batch is larger than the whole budget, but one of its columns fits.
set_interval($node, 0);
sql($node, "SELECT make('big', 18000)");
like(messages_of($node, "SELECT gpu.cache('big')"), qr/do not fit/, 'a table too large');
is(sql($node, 'SELECT state, cached_pages > total_pages / 2 FROM gpu.cached_tables'),
	'partial|t', 'is cached as far as it fits');
cmp_ok(memory_used($node), '<=', 12 << 20, 'leaving room for queries');
is(sql($node, 'SET pg_gpu.offload = require; SELECT count(*), sum(k) FROM big'),
	'18000|1791000', 'and is answered rightly');

set_interval($node, 200);
ok(wait_until(sub { reads('big.x') eq 'cache' }), 'all pages of the column in use are then cached');
like(evicted(), qr/big\.y/, 'at the cost of a column that is not');

# The new version of a table takes the room of the old.
set_interval($node, 0);
sql($node, "SELECT gpu.cache('big', '{y}')");
is(state_of($node, 'big') . ' ' . reads('big.y'), 'ready cache', 'a table is reloaded in its own room');

# Columns that queries can only return make way for the others.
sql($node, "SELECT gpu.uncache('big'); CREATE TABLE wide AS SELECT k, x, to_json(y) AS \"Y\" FROM big");
like(messages_of($node, "SELECT gpu.cache('wide')"), qr/^[^\n]*columns are left out: "Y"\n(?!.*do not fit)/s,
	'a column of a type that the engine does not know is left out');
is(sql($node, 'SELECT count(*) FROM gpu.cached_columns') . ' ' . state_of($node, 'wide'),
	'2 ready', 'so that the others fit');
like(messages_of($node, "SELECT gpu.cache('wide', '{k,x,Y}')"), qr/do not fit/, 'unless it is asked for');

done_testing();
