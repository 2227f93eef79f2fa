# A sample of real French words, from Debian's wfrench or the copy that PG_GPU_WORDS names.
use strict;
use warnings;

use GpuCollations;
use GpuTest;
use Test::More;

my $path = $ENV{PG_GPU_WORDS} // '/usr/share/dict/french';
plan skip_all => "there is no $path" unless -e $path || defined $ENV{PG_GPU_WORDS};
open my $file, '<', $path or die "could not read $path: $!";
chomp(my @all = <$file>);

# Runs of neighbours, which differ only in an ending or an accent. One word in five gets a capital.
srand(4);
my @words = map { rand() < 0.2 ? ucfirst : $_ } map { @all[ $_ .. $_ + 9 ] }
  map { int rand(@all - 10) } 1 .. 800;
my $values = join ',', map { "(\$w\$$_\$w\$)" } @words;

# For each database, how it orders a dictionary and how it orders distinct words.
my %ways = (c => [ '', '' ], libc => [ ' ranks', ' ranks' ], icu => [ ' ranks', ' sort keys' ]);
my $node = new_server('main');

for my $database (sort keys %ways)
{
	my ($repeated, $distinct) = @{ $ways{$database} };

	create_database($node, $database);
	run_steps(
		$node, $database,
		"CREATE TABLE once (word) AS VALUES $values",
		'CREATE TABLE often AS SELECT word FROM once, generate_series(1, 6)',
		"SELECT gpu.cache('once') AS a, gpu.cache('often') AS b \\gset\n",
		[ 'SELECT word FROM often ORDER BY word', "same GpuSort$repeated" ],
		[ "SELECT min(word), max(word) FROM often WHERE word > 'côte'", "same GpuAgg$repeated" ],
		"SELECT judge('SELECT max(word) FROM once') \\gset\n",
		"SELECT gpu.refresh('once') \\gset\n",
		[ 'SELECT word FROM once ORDER BY word', "same GpuSort$distinct" ],
		[ "SELECT min(word), max(word) FROM once WHERE word > 'côte'", "same GpuAgg$distinct" ]);
}

done_testing();
