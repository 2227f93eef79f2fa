# Protobuf views that 0.1.0 made go on working, and making one again brings it up to date.
use strict;
use warnings;

use GpuTest;
use Test::More;

my $node = new_server('protobuf_upgrade');

# topic.proto has the messages Sale { int64 amount = 1; } and Visit {}.
my $set =
  '0a2e0a0b746f7069632e70726f746f22160a0453616c65120e0a06616d6f756e7418012001280322070a055669736974';
sql($node, <<~"SQL");
	CREATE EXTENSION pg_gpu VERSION '0.1.0';
	SELECT gpu.pb_register(decode('$set', 'hex'));
	CREATE TABLE topic (value bytea);
	INSERT INTO topic VALUES ('\\x0000000001000805'), ('\\x0000000001020208e807');
	CREATE VIEW sales WITH (security_invoker = true) AS
	SELECT value, gpu.pb_bigint(gpu.pb_confluent_payload(value), 'Sale:amount') AS amount FROM topic;
	CREATE VIEW total AS SELECT sum(amount) FROM sales;
	SQL

my $remake = "SELECT gpu.pb_create_view('sales', 'topic', 'value', 'Sale', '%s', replace => true)";
is(sql($node, 'TABLE total'), 1005, 'an old view works before the upgrade');
like(
	messages_of($node, sprintf($remake, 'confluent')),
	qr/HINT:  Run ALTER EXTENSION pg_gpu UPDATE/,
	'a new one asks for the upgrade');
like(
	messages_of($node, 'ALTER EXTENSION pg_gpu UPDATE'),
	qr/WARNING:  some views read Confluent messages.*\nDETAIL:  They are public\.sales\./,
	'the upgrade names the old view');
is(sql($node, 'TABLE total'), 1005, 'which works as it did');

sql($node, sprintf($remake, 'confluent'));
like(messages_of($node, 'TABLE total'), qr/has index 1, not 0/, 'made again, it checks the type');
sql($node, sprintf($remake, 'confluent_mixed'));
is(sql($node, 'TABLE total'), 5, 'or skips other types, and a view on it stays');

done_testing();
