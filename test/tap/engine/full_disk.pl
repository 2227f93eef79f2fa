# A load that cannot write, or cannot vacuum, says why.
use strict;
use warnings;

use File::Path 'remove_tree';
use GpuTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', "deadlock_timeout = 10ms\n");
install($node);
fill($node, 't', 20);

# VACUUM must extend the visibility map, and every write to this device finds no space.
my $map = $node->data_dir . '/' . sql($node, "SELECT pg_relation_filepath('t')") . '_vm';
symlink '/dev/full', $map or die $!;
like(
	messages_of($node, "SELECT gpu.cache('t')"),
	qr/20 of 20 pages of "t" cannot be cached yet\s+DETAIL: .*vacuum.*No space left on device/,
	'the notice names the cause');
like(sql($node, 'SELECT last_error FROM gpu.cached_tables'), qr/No space left on device/, 'and so does the view');

unlink $map or die $!;
is(messages_of($node, "SELECT gpu.refresh('t')"), '', 'with space, the next load has nothing to say');
is(sql($node, 'SELECT state, last_error IS NULL FROM gpu.cached_tables'), 'ready|t', 'and clears the error');
served($node, 't', 20, 0, 'every page is cached');

sql($node, 'UPDATE t SET v = v + 1 WHERE id = 0');
my $locker = session($node);
$locker->query_safe('BEGIN; LOCK t IN SHARE MODE');
like(messages_of($node, "SELECT gpu.refresh('t')"), qr/1 of 20 pages.*DETAIL: .*a lock on it/s, 'a lock that keeps VACUUM out');
$locker->quit;

# The directory of the engine's socket cannot be made either.
my $directory = $node->data_dir . '/pg_stat_tmp/pg_gpu';
$node->stop;
remove_tree($directory);
symlink 'missing', $directory or die $!;
$node->start;
like(messages_of($node, "SELECT gpu.cache('t')"), qr/could not start: could not create directory/, 'no directory for the socket');
unlink $directory or die $!;
eventually($node, "state = 'ready' FROM gpu.cached_tables", 'the engine starts once there can be one');

done_testing();
