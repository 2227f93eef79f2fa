# What the tests of a cache that is short of memory share.
package GpuEviction;

use strict;
use warnings;

use Exporter 'import';
use GpuTest;

our @EXPORT = qw(small_server state_of);

# where_ran(query, offload) takes a query of one value. It gives "WRONG", the reason for a fallback,
# "cache", "cache and heap" or "heap"; or NULL if nothing was offloaded.
sub small_server
{
	my ($memory_limit, $settings) = @_;
	my $node = new_server('main', "pg_gpu.memory_limit = '$memory_limit'\n" . ($settings // ''));
	sql($node, <<~'SQL');
		CREATE EXTENSION pg_gpu;
		CREATE FUNCTION where_ran(query text, offload text DEFAULT 'force') RETURNS text
		LANGUAGE plpgsql SET pg_gpu.offload = off AS $$
		DECLARE
			plain text;
			answer text;
			plan jsonb;
		BEGIN
			EXECUTE query INTO plain;
			PERFORM set_config('pg_gpu.offload', offload, true);
			EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
			EXECUTE query INTO answer;
			RETURN CASE WHEN answer IS DISTINCT FROM plain THEN 'WRONG'
				WHEN plan @? '$.**.Fallback' THEN jsonb_path_query_first(plan, '$.**.Fallback') #>> '{}'
				WHEN plan @? '$.**."Heap Pages" ? (@ == 0)' THEN 'cache'
				WHEN plan @? '$.**."Cached Pages" ? (@ > 0)' THEN 'cache and heap'
				WHEN plan @? '$.**."Cached Pages"' THEN 'heap' END;
		END $$;
		SQL
	return $node;
}

sub state_of
{
	my ($node, $table) = @_;
	return sql($node, "SELECT state FROM gpu.cached_tables WHERE relation::text = '$table'");
}

1;
