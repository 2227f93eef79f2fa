# An engine that cannot make its directory, as on a full disk, says why.
use strict;
use warnings;

use File::Path 'remove_tree';
use GpuTest;
use Test::More;

my $node = new_server('main');
install($node);
fill($node, 't', 20);

my $directory = $node->data_dir . '/pg_stat_tmp/pg_gpu';
$node->stop;
remove_tree($directory);
symlink 'missing', $directory or die $!;
$node->start;
like(messages_of($node, "SELECT gpu.cache('t')"), qr/could not start: could not create directory/, 'no directory for the socket');
unlink $directory or die $!;
eventually($node, 'count(*) = 1 FROM gpu.devices', 'the engine starts once there can be one');

done_testing();
