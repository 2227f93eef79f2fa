# A table that nearly fills the cache is cached whole again, however its dead rows have taken the room.
use strict;
use warnings;

use GpuEngine;
use GpuTest;
use Test::More;

my $node = new_server('main', "pg_gpu.memory_limit = '64MB'\n");
my $is_whole = "state = 'ready' AND stale_pages = 0 FROM gpu.cached_tables";
install($node);
sql($node, <<~'SQL');
	CREATE TABLE t (id int, v int, s text) WITH (fillfactor = 90);
	INSERT INTO t SELECT n, 0, repeat(md5(n::text), 6) FROM generate_series(1, 210000) n;
	SELECT gpu.cache('t');
	SQL
is(sql($node, "SELECT $is_whole"), 't', 'the table fits');

my $third_of_pages = 'UPDATE t SET v = v + 1 WHERE id % 100 = 0';
sql($node, "$third_of_pages; SELECT gpu.refresh('t')");
is(sql($node, "SELECT $is_whole"), 't', 'a refresh reclaims chunks that are less than half dead');

my $all_pages = 'UPDATE t SET v = v + 1 WHERE id % 10 = 0';
sql($node, "$all_pages; SELECT gpu.refresh('t')");
is(sql($node, "SELECT $is_whole"), 't', 'and uses the room of the chunks that it replaces');

# On a GPU, the chunks that stay may leave that room in gaps that are each smaller than a batch.
provoke($node, 'fragmentation', 20 << 20);
sql($node, "$all_pages; SELECT gpu.refresh('t')");
is(sql($node, "SELECT $is_whole"), 't', 'even if that room is not in one piece');
provoke($node, 'fragmentation', 0);

set_interval($node, 100);
sql($node, $third_of_pages);
eventually($node, $is_whole, 'automatic refreshes catch up too');
like(sql($node, "SELECT * FROM compare('t')"), qr/^same\|\d+\|0$/, 'and every page is served');

done_testing();
