# DROP EXTENSION leaves nothing behind, in the catalog or the engine.
use strict;
use warnings;

use GpuShop;
use GpuTest;
use Test::More;

my $node = new_server('drop');

# The engine is watched from a database that keeps the extension, and a table of its own.
sql($node, 'CREATE DATABASE watcher');
install($node, 'watcher');
fill($node, 'kept', 5, 'watcher');
sql($node, "SELECT gpu.cache('kept')", 'watcher');

sub memory { return sql($node, 'SELECT memory_used FROM gpu.devices', 'watcher'); }

# The number of rows in each catalog. Statistics come and go with ANALYZE.
sub catalogs
{
	return sql($node, <<~'SQL');
		SELECT format('SELECT %L, count(*) FROM %1$s', relname) FROM pg_class
		 WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r'
		   AND relname <> 'pg_statistic' ORDER BY relname \gexec
		SQL
}

my $catalogs = catalogs();
my $memory = memory();

open_shop($node, 'postgres');
cmp_ok(memory(), '>', $memory, 'the tables take memory');
isnt(catalogs(), $catalogs, 'and rows of the catalogs');

sql($node, 'BEGIN; DROP EXTENSION pg_gpu CASCADE; ROLLBACK');
served($node, 't', 5, 0, 'a drop that is rolled back changes nothing');

my (undef, undef, $error) = $node->psql('postgres', 'DROP EXTENSION pg_gpu');
like($error, qr/index "Shop Floor".by_city depends on/, 'what uses the extension holds it');

sql($node, 'DROP EXTENSION pg_gpu CASCADE');
eventually($node, "memory_used = $memory FROM gpu.devices", 'the memory is freed', 'watcher');
served($node, 'kept', 5, 0, "another database's table stays cached", 'watcher');
is(sql($node, "SELECT * FROM compare('t')"), 'same||', 'the table is intact, and not offloaded');

sql($node, 'CREATE EXTENSION pg_gpu');
is( sql($node, <<~SQL), '0|0',
	SELECT (SELECT count(*) FROM gpu.cached_tables),
		   (SELECT count(*) FROM gpu.pb_fields f WHERE f::text ~ 'shop')
	SQL
	'a new installation remembers no table or schema');

sql($node, <<~SQL);
	DROP EXTENSION pg_gpu;
	DROP SCHEMA "Shop Floor" CASCADE;
	DROP TABLE t, messages, paths, parts;
	DROP FUNCTION compare;
	SQL
is(catalogs(), $catalogs, 'every catalog has as many rows as before');

done_testing();
