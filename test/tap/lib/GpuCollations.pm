# What the tests of collations share: a database for each kind, and a comparison with the heap.
package GpuCollations;

use strict;
use warnings;

use Exporter 'import';
use GpuTest;
use Test::More;

our @EXPORT = qw(create_database run_steps);

my %options = (
	c => "LOCALE 'C'",
	libc => "LOCALE 'en_US.UTF-8'",
	icu => "LOCALE_PROVIDER icu ICU_LOCALE 'en' LOCALE 'en_US.UTF-8'",
	icu_over_c => "LOCALE_PROVIDER icu ICU_LOCALE 'en-US' LOCALE 'C'",
	latin => "LOCALE_PROVIDER icu ICU_LOCALE 'en' LOCALE 'C'",
	swedish => "LOCALE_PROVIDER icu ICU_LOCALE 'sv' LOCALE 'C'");

# judge(query) gives "same", the node, how it collated, and any fallback.
sub create_database
{
	my ($node, $name) = @_;
	my $encoding = $name eq 'latin' ? 'LATIN1' : 'UTF8';

	sql($node, "CREATE DATABASE $name TEMPLATE template0 ENCODING '$encoding' $options{$name}");
	sql($node, <<~'SQL', $name);
		CREATE EXTENSION pg_gpu;
		CREATE FUNCTION judge(query text) RETURNS text
		LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
		DECLARE
			all_rows text := format('SELECT ARRAY(SELECT q::text FROM (%s) q)', query);
			plain text[];
			answer text[];
			plan jsonb;
		BEGIN
			EXECUTE all_rows INTO plain;
			SET LOCAL pg_gpu.offload = force;
			EXECUTE all_rows INTO answer;
			EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
			RETURN concat_ws(' ', CASE WHEN answer = plain THEN 'same' ELSE 'WRONG' END,
				jsonb_path_query_first(plan, '$.**."Custom Plan Provider"') #>> '{}',
				jsonb_path_query_first(plan, '$.**."Collated By"') #>> '{}',
				jsonb_path_query_first(plan, '$.**.Fallback') #>> '{}');
		END $$;
		SQL
}

# Each step is a command that prints nothing, or a query and its verdict. One backend runs them all.
sub run_steps
{
	my ($node, $database, @steps) = @_;
	my $script = join '', map { ref $_ ? "SELECT judge(\$q\$$_->[0]\$q\$);\n" : "$_;\n" } @steps;
	my @verdicts = split /\n/, sql($node, "SET client_encoding = 'UTF8';\n$script", $database);

	is(shift @verdicts, $_->[1], "$database: $_->[0]") for grep { ref } @steps;
}

1;
