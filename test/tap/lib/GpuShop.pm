# A database that uses everything that pg_gpu stores: cached tables and partitions, sort keys, the
# protobuf schemas of two roles, views, and paths in a column, an index, a constraint and a
# generated column.
package GpuShop;

use strict;
use warnings;

use Exporter 'import';
use GpuTest;
use Test::More;

our @EXPORT = qw(open_shop inventory check_shop proto_file register);

use constant { INT64 => 3, STRING => 9, MESSAGE => 11, OPTIONAL => 1, REPEATED => 3 };

# Perl's "w" is a varint with its groups of seven bits in the other order.
sub varint
{
	my @groups = map { $_ & 127 } reverse unpack 'C*', pack 'w', $_[0];
	return pack 'C*', (map { $_ | 128 } @groups[ 0 .. $#groups - 1 ]), $groups[-1];
}
sub number { return varint($_[0] * 8) . varint($_[1]); }
sub bytes { return varint($_[0] * 8 + 2) . varint(length $_[1]) . $_[1]; }
sub literal { return "'\\x" . unpack('H*', $_[0]) . "'::bytea"; }

sub field
{
	my ($name, $number, $label, $type, $type_name) = @_;
	return bytes(2,
			bytes(1, $name) . number(3, $number) . number(4, $label) . number(5, $type)
		  . ($type_name ? bytes(6, $type_name) : ''));
}

# A descriptor set of one file, with one message M. Its field is an int64, or the M of an import.
sub proto_file
{
	my ($file, $package, $field, $import) = @_;
	return bytes(1,
			bytes(1, "$file.proto") . bytes(2, $package) . ($import ? bytes(3, "$import.proto") : '')
		  . bytes(4, bytes(1, 'M') . field($field, 1, OPTIONAL, $import ? (MESSAGE, ".$import.M") : INT64)));
}

sub register { return 'SELECT gpu.pb_register(' . literal(join '', @_) . ');'; }

my $descriptors = bytes(1,
		bytes(1, 'shop.proto') . bytes(2, 'shop') . bytes(12, 'proto3')
	  . bytes(4, bytes(1, 'Customer') . field('city', 1, OPTIONAL, STRING))
	  . bytes(4,
			bytes(1, 'Order') . field('total', 1, OPTIONAL, INT64)
		  . field('customer', 2, OPTIONAL, MESSAGE, '.shop.Customer')
		  . field('tags', 3, REPEATED, STRING)));

sub order
{
	my ($n) = @_;
	return number(1, $n) . bytes(2, bytes(1, qw(Lima Oslo Pune)[ $n % 3 ])) . bytes(3, "tag$n");
}

# Orders have the totals 1 to 300. A dropped column makes a dump renumber the others.
sub open_shop
{
	my ($node, $database) = @_;
	my $orders = join ', ', map { "($_, " . literal(order($_)) . ')' } 1 .. 300;

	install($node, $database);
	sql($node, register($descriptors), $database);

	# A dump lists the rival's claim to till.M first, and an importer before its import.
	sql($node, <<~SQL, $database);
		SET ROLE pg_monitor;
		@{[ register(proto_file('till', 'till', 'first')) ]}
		SET ROLE pg_checkpoint;
		@{[ register(proto_file('rival', 'till', 'second')) ]}
		SET ROLE pg_monitor;
		@{[ register(proto_file('drawer', 'drawer', 'till', 'till'), proto_file('till', 'till', 'cash')) ]}
		SQL
	sql($node, <<~SQL, $database);
		CREATE SCHEMA "Shop Floor";
		CREATE TABLE "Shop Floor".orders (
			gone int,
			id int,
			msg bytea CHECK (gpu.pb_is_valid(msg, 'shop.Order')),
			total bigint GENERATED ALWAYS AS (gpu.pb_bigint(msg, 'shop.Order:total')) STORED);
		ALTER TABLE "Shop Floor".orders DROP gone;
		INSERT INTO "Shop Floor".orders VALUES $orders;
		CREATE INDEX by_city ON "Shop Floor".orders (gpu.pb_text(msg, 'shop.Order:customer.city'));
		CREATE INDEX by_number ON "Shop Floor".orders (gpu.pb_bigint(msg, '1:int64'));
		CREATE TABLE messages AS SELECT id, msg FROM "Shop Floor".orders;
		SELECT gpu.pb_create_view('decoded', 'messages', 'msg', 'shop.Order');
		SELECT gpu.cache('"Shop Floor".orders', '{id,msg}');
		SELECT gpu.cache('messages');
		CREATE TABLE paths AS SELECT 'shop.Order:customer.city'::gpu.pbpath AS path;
		CREATE TABLE parts (n int, s text, key bigint[] GENERATED ALWAYS AS (gpu.sort_key(s)) STORED)
			PARTITION BY LIST (n);
		CREATE TABLE part_in PARTITION OF parts FOR VALUES IN (1);
		CREATE TABLE part_out PARTITION OF parts FOR VALUES IN (2);
		INSERT INTO parts VALUES (1, 'in'), (2, 'out');
		SELECT gpu.cache('parts');
		SELECT gpu.uncache('part_out');
		CREATE VIEW cached AS TABLE gpu.registrations;
		SQL
	fill($node, 't', 5, $database);
	sql($node, "SELECT gpu.cache('t')", $database);
}

my $city = "gpu.pb_text(msg, 'shop.Order:customer.city')";
my %questions = (
	'registrations' => 'SELECT relation::text, columns, excluded FROM cached ORDER BY 1',
	'cached columns' => 'SELECT relation::text, column_name FROM gpu.cached_columns ORDER BY 1, 2',
	'schemas' => 'SELECT f::text FROM gpu.pb_fields f ORDER BY 1',
	'meaning of a disputed name' => q{SELECT gpu.pb_to_jsonb('\x0801', 'till.M')},
	'stored paths' => 'SELECT path, min(gpu.pb_text(msg, path)) FROM paths, messages GROUP BY 1',
	'sort keys' => 'SELECT key, key = gpu.sort_key(s) FROM parts ORDER BY key',
	'indexes' => "SELECT indexdef FROM pg_indexes WHERE tablename = 'orders' ORDER BY 1",
	'view rows' => 'SELECT * FROM decoded ORDER BY id',
	'generated values' => 'SELECT sum(total) FROM "Shop Floor".orders');

# What check_shop is to find.
sub inventory
{
	my ($node, $database) = @_;
	my $script = join '', map { "\\echo == $_\n$questions{$_};\n" } keys %questions;
	my %answers = sql($node, $script, $database) =~ /^== ([^\n]*)(.*?)(?=^== |\z)/gms;

	$answers{$_} =~ /\S/ or die "no $_" for keys %questions;
	return \%answers;
}

sub check_shop
{
	my ($node, $database, $inventory, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	eventually($node, "count(*) = 4 FROM gpu.cached_tables WHERE state = 'ready' AND stale_pages = 0",
		"$name: the tables load by themselves", $database);
	is_deeply(inventory($node, $database), $inventory, "$name: all that was stored is there");
	served($node, 't', 5, 0, "$name: a query is served from the cache", $database);
	is( sql($node, <<~SQL, $database), "45150\nLima|15150\nOslo|14950\nPune|15050",
		SET pg_gpu.offload = require;
		SELECT sum(total) FROM decoded;
		SELECT $city, sum(id) FROM "Shop Floor".orders GROUP BY 1 ORDER BY 1;
		SQL
		"$name: the view and a new named path are offloaded");
	like(sql($node, <<~SQL, $database), qr/Index Scan (using|on) by_city.*^100$/ms,
		SET pg_gpu.offload = off;
		SET enable_seqscan = off;
		EXPLAIN SELECT id FROM "Shop Floor".orders WHERE $city = 'Oslo';
		SELECT count(id) FROM "Shop Floor".orders WHERE $city = 'Oslo';
		SQL
		"$name: a named path finds its index");
}

1;
