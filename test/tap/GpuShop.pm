# A database that uses everything that pg_gpu stores: cached tables, a protobuf schema, a protobuf
# view, and paths in an index, a constraint and a generated column.
package GpuShop;

use strict;
use warnings;

use Exporter 'import';
use GpuTest;

our @EXPORT = qw(open_shop);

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
	sql($node, 'SELECT gpu.pb_register(' . literal($descriptors) . ')', $database);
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
		SQL
	fill($node, 't', 5, $database);
	sql($node, "SELECT gpu.cache('t')", $database);
}

1;
