# Random queries on random strings, in databases with each kind of default collation.
use strict;
use warnings;

use GpuCollations;
use GpuTest;
use Test::More;

srand(4);

# Cases, accents in both forms, ignorables, expansions, contractions, other scripts and planes.
my @pieces = (
	qw(a A b B z Z e E 1 2 10 - _ . ss ch l),
	' ', map { "\\+$_" } qw(0000e9 0000c9 0000e8 000301 000323 0000e5 0000e4 0000df 0000e6 000153
	  0000b7 0000ad 00200b 000001 000009 00fb01 000438 000306 000439 0003b1 000e40 000e01 004e2d
	  00ac00 0020ac 01f600 00fffd 00ffff));

sub pick { return $_[ rand @_ ]; }

sub string
{
	return "U&'" . join('', map { pick(@pieces) } 1 .. pick(@_)) . "'";
}

# few and few_c come from a small vocabulary, so they get dictionaries.
sub insert
{
	my ($first, $count, $n_words) = @_;
	my @words = ('NULL', map { string(0 .. 3) } 1 .. $n_words);
	my $many = sub { rand() < 0.02 ? pick(@words) : string(3 .. 6) };

	return 'INSERT INTO t VALUES '
	  . join ',', map { '(' . join(',', $_, pick(@words), pick(@words), $many->(), $many->()) . ')' }
	  $first .. $first + $count - 1;
}

# A query, its node if it is offloaded, and the columns that it orders.
sub query
{
	my @keys = map { pick('few', 'few_c', 'lower(few)', 'many', 'many_c') } 1 .. pick(1, 1, 2);
	my $order = join ', ',
	  map { $_ . pick('', ' DESC') . pick('', ' NULLS FIRST', ' NULLS LAST') } @keys;
	my $limit = pick('', ' LIMIT 20', ' LIMIT 500 OFFSET 100');
	my $list = join ', ', @keys;
	my $extremes = join ', ', map { "min($_), max($_)" } @keys;
	my $range = join ' OR ', map { "$_ " . pick('<', '<=', '>', '>=') . ' ' . string(0 .. 3) } @keys;

	return @{ pick(
			[ "SELECT id FROM t ORDER BY $order, id$limit", 'GpuSort', @keys ],
			[ "SELECT $list, count(*) FROM t GROUP BY $list ORDER BY $order$limit", 'groups', @keys ],
			[ "SELECT id % 40, $extremes FROM t GROUP BY 1 ORDER BY 2, 1", 'GpuAgg', @keys ],
			[ "SELECT count(*), sum(id) FROM t WHERE $range", 'range', @keys ]) };
}

sub check
{
	my ($database) = @_;
	my ($query, $node, @keys) = query();
	my $has_keys = $database =~ /icu/;
	my $ranks = $database ne 'c' && $node ne 'range' && grep { /few/ || !$has_keys } @keys;
	my $keys = $has_keys && grep { /many/ } @keys;
	my $way = join ' and ', ($ranks ? 'ranks' : ()), ($keys ? 'sort keys' : ());
	return [ $query, join ' ', 'same', $node eq 'GpuSort' ? $node : 'GpuAgg', $way || () ];
}

my $node = new_server('main');

for my $database (qw(c libc icu icu_over_c swedish))
{
	my $checks = sub { map { check($database) } 1 .. 12 };

	create_database($node, $database);
	run_steps(
		$node, $database,
		'CREATE TABLE t (id int, few text, few_c char(8), many varchar, many_c char(16))',
		insert(0, 5000, 100),
		"SELECT gpu.cache('t') \\gset\n",
		"SELECT judge('SELECT max(many) FROM t') a, judge('SELECT max(many_c) FROM t') b \\gset\n",
		"SELECT gpu.refresh('t') \\gset\n",
		$checks->(),
		insert(5000, 200, 50),
		'DELETE FROM t WHERE id % 500 = 0',
		$checks->(),
		"SELECT gpu.refresh('t') \\gset\n",
		insert(5200, 50, 20),
		$checks->());
}

# What a query asks for arrives by itself, and is asked for again after a restart.
my $keyed = q{judge('SELECT id FROM t ORDER BY many COLLATE "en-x-icu", id')};
my $ranked = q{judge('SELECT id FROM t ORDER BY many_c COLLATE "sv-x-icu", id')};
is(sql($node, "SELECT $keyed", 'c') =~ s/ Gpu.*//r, 'same', 'before the keys are loaded');
for my $when ('', ' again after a restart')
{
	$node->restart if $when;
	eventually($node, "$keyed = 'same GpuSort sort keys'", "the keys are loaded$when", 'c');
	eventually($node, "$ranked = 'same GpuSort ranks'", "the strings are ranked$when", 'c');
}

# Outside UTF-8 there are ranks, but no keys.
create_database($node, 'latin');
run_steps(
	$node, 'latin',
	'CREATE TABLE t AS SELECT chr(190 + n % 60) few, chr(190 + n % 60) || n many FROM generate_series(1, 6000) n',
	"SELECT gpu.cache('t') \\gset\n",
	[ 'SELECT few FROM t ORDER BY few', 'same GpuSort ranks' ],
	"SELECT judge('SELECT max(many) FROM t') \\gset\n",
	"SELECT gpu.refresh('t') \\gset\n",
	[ 'SELECT many FROM t ORDER BY many', 'same GpuSort ranks' ]);

# Placing short strings among long ones fetches most of those, but only a few at a time.
sql($node, <<~'SQL', 'libc');
	CREATE TABLE long AS SELECT n id, lpad(n::text, 4, '0') || repeat('x', 50000) s FROM generate_series(1, 2000) n;
	ANALYZE long;
	SELECT gpu.cache('long');
	SQL
my $placed = q{judge('SELECT id FROM long ORDER BY s')};
eventually($node, "$placed = 'same GpuSort ranks'", 'long strings are ranked', 'libc');
sql($node, "ALTER DATABASE libc SET pg_gpu.debug_manual_refresh = on");
sql($node, "INSERT INTO long SELECT -n, lpad(n::text, 4, '0') FROM generate_series(1, 2000) n", 'libc');
my $session = $node->background_psql('libc');
my $pid = $session->query_safe('SELECT pg_backend_pid()');
my $peak = peak_memory($pid);
is($session->query_safe("SELECT $placed"), 'same GpuSort ranks', 'and new ones are placed among them');
cmp_ok(peak_memory($pid) - $peak, '<', 40, 'in little memory');
$session->quit;

done_testing();
