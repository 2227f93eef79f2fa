-- gpu.pb_create_view.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset null NULL

CREATE FUNCTION pb.shop(VARIADIC customer text[]) RETURNS bytea
	RETURN pb.file('shop.proto', 'shop', 'proto3', pb.enum('State', 'NEW = 0', 'PAID = 1'),
		pb.message('Customer', pb.fields(VARIADIC customer)),
		pb.message('Item', pb.fields('string sku = 1', 'uint32 qty = 2', 'repeated string notes = 3')),
		pb.message('Tree', pb.fields('repeated .shop.Tree children = 1')),
		pb.message('Order',
			pb.fields('uint64 id = 1', '.shop.Customer customer = 2', 'repeated .shop.Item items = 3',
					  'enum .shop.State state = 4', '.google.protobuf.Timestamp at = 5',
					  '.google.protobuf.DoubleValue tip = 6', 'repeated string tags = 7', 'bool customer_name = 8',
					  '.shop.Tree tree = 9', 'bytes select = 10'),
			pb.map('.shop.Order', 'string', 'string', 'labels', 11), pb.oneof('payment'),
			pb.field('string card = 12', oneof => 0), pb.field('.google.protobuf.Empty cash = 13', oneof => 0)));
CREATE FUNCTION pb.columns(view regclass) RETURNS text
	RETURN (SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), E'\n' ORDER BY attnum)
			  FROM pg_attribute WHERE attrelid = view AND attnum > 0);

SELECT gpu.pb_register(pb.shop('string name = 1', 'string city = 2'));
CREATE TABLE pb.events (id int, gone int, "Pay load" bytea);
ALTER TABLE pb.events DROP gone;
INSERT INTO pb.events VALUES (1,
	pb.int(1, -1) || pb.bytes(2, pb.string(1, 'Ann')) || pb.bytes(3, pb.string(1, 'a') || pb.string(3, 'n'))
	|| pb.bytes(3, pb.int(2, 5)) || pb.int(4, 1) || pb.bytes(5, pb.int(1, 86400)) || pb.bytes(6, '')
	|| pb.string(7, 'x') || pb.bytes(9, pb.bytes(1, '')) || pb.bytes(11, pb.string(1, 'env') || pb.string(2, 'prod'))
	|| pb.bytes(13, '')), (2, ''), (3, NULL);

SELECT gpu.pb_create_view('pb."Orders; --"', 'pb.events', 'Pay load', 'Order');
ALTER VIEW pb."Orders; --" RENAME TO orders;
SELECT pb.columns('pb.orders'), reloptions FROM pg_class WHERE oid = 'pb.orders'::regclass;
SET timezone = UTC;
SELECT key, jsonb_agg(value ORDER BY id) FROM pb.orders o, jsonb_each(to_jsonb(o) - 'Pay load') GROUP BY 1 ORDER BY key COLLATE "C";

-- The caller's own privileges apply.
CREATE ROLE regress_pb_viewer;
GRANT USAGE ON SCHEMA pb TO regress_pb_viewer;
GRANT SELECT ON pb.orders TO regress_pb_viewer;
SET ROLE regress_pb_viewer;
SELECT count(*) FROM pb.orders;
SELECT gpu.pb_create_view('pb.orders', 'pb.events', 'Pay load', 'Order', replace => true);
RESET ROLE;

-- Replacing adds new columns at the end, which keeps grants and dependent views.
CREATE VIEW pb.cities AS SELECT customer_city FROM pb.orders;
SELECT gpu.pb_register(pb.shop('string name = 1', 'int32 age = 3', 'string city = 2'));
SELECT gpu.pb_create_view('pb.orders', 'pb.events', 'Pay load', 'Order');
SELECT gpu.pb_create_view('pb.orders', 'pb.events', 'Pay load', 'Order', replace => true);
SELECT split_part(pb.columns('pb.orders'), E'\n', -1), has_table_privilege('regress_pb_viewer', 'pb.orders', 'SELECT');
SELECT gpu.pb_register(pb.shop('string city = 2'));
\set VERBOSITY terse
SELECT gpu.pb_create_view('pb.orders', 'pb.events', 'Pay load', 'Order', replace => true);
\set VERBOSITY default
DROP VIEW pb.cities;
SELECT gpu.pb_create_view('pb.orders', 'pb.events', 'Pay load', 'Order', replace => true);
SELECT pb.columns('pb.orders') ~ 'customer_age';

-- A column never turns to other data under a dependent view, when a newcomer takes its name.
CREATE FUNCTION pb.trip(VARIADIC declared text[]) RETURNS bytea
	RETURN pb.file('trip.proto', 'trip', 'proto3', pb.message('Place', pb.fields('string city = 1')),
		pb.message('Trip', pb.fields(VARIADIC declared)));
SELECT gpu.pb_register(pb.trip('.trip.Place goal = 1'));
CREATE TABLE pb.log AS SELECT pb.bytes(1, pb.string(1, 'Oslo')) || pb.string(2, 'Lima') AS msg;
SELECT gpu.pb_create_view('pb.trips', 'pb.log', 'msg', 'Trip');
CREATE VIEW pb.goals AS SELECT goal_city FROM pb.trips;
SELECT gpu.pb_register(pb.trip('.trip.Place goal = 1', 'string goal_city = 2'));
\set VERBOSITY terse
SELECT gpu.pb_create_view('pb.trips', 'pb.log', 'msg', 'Trip', replace => true);
SELECT gpu.pb_register(pb.trip('.trip.Place goal = 1'));
ALTER TABLE pb.log ADD goal_city text DEFAULT 'Rome';
SELECT gpu.pb_create_view('pb.trips', 'pb.log', 'msg', 'Trip', replace => true);
\set VERBOSITY default
SELECT * FROM pb.goals;
DROP VIEW pb.goals;
SELECT gpu.pb_create_view('pb.trips', 'pb.log', 'msg', 'Trip', replace => true);
SELECT goal_city, msg_goal_city FROM pb.trips;
SELECT gpu.pb_unregister('trip.proto');

-- A recursive message is jsonb, and has columns down to the next recursive one. A Struct has none.
SELECT gpu.pb_register(pb.file('net.proto', 'net', 'proto3',
	pb.message('Size', pb.fields('int32 rows = 1')),
	pb.message('Node', pb.fields('string op = 1', '.net.Graph body = 2')),
	pb.message('Graph', pb.fields('string name = 1', 'repeated .net.Node nodes = 2', '.net.Size size = 3', '.net.Graph base = 4')),
	pb.message('Model', pb.fields('.net.Graph graph = 1', 'repeated .net.Node spare = 2', '.google.protobuf.Struct extra = 3'))));
CREATE TABLE pb.files AS
SELECT pb.bytes(1, pb.string(1, 'main') || pb.bytes(2, pb.string(1, 'add')) || pb.bytes(3, pb.int(1, 4)))
	   || pb.bytes(2, pb.string(1, 'mul')) AS msg;
SELECT gpu.pb_create_view('pb.models', 'pb.files', 'msg', 'Model'), gpu.pb_unregister('net.proto');
SELECT key, value FROM pb.models m, json_each(to_json(m)) WHERE key <> 'msg';

-- Framing, and damaged rows.
CREATE TABLE pb.kafka AS SELECT * FROM (VALUES (1, '\x00000000070202' || pb.string(1, 'a')), (2, '\x01'), (3, '\x000000000702020a')) v(n, value);
SELECT gpu.pb_create_view('pb.items', 'pb.kafka', 'value', 'shop.Item', framing => 'Confluent', on_error => 'null');
SELECT n, sku, qty, notes FROM pb.items;

SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'values', 'Item');
SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'n', 'Item');
SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'value', 'Iten');
SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'value', 'Order:customer');
SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'value', 'Item', framing => 'avro');
SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'value', 'Item', on_error => 'skip');
SELECT gpu.pb_create_view('pb.v', 'pb.kafka', 'value', NULL);
\set VERBOSITY terse
SELECT gpu.pb_create_view('pb.kafka', 'pb.kafka', 'value', 'Item', replace => true);
\set VERBOSITY default

-- Long names keep their ends. Messages become jsonb where spreading them would need too many columns.
SELECT gpu.pb_register(pb.file('large.proto', 'large', 'proto3', VARIADIC ARRAY[
	pb.message('Leaf', pb.fields('int32 the_first_of_two_rather_long_names = 1', 'int32 ' || repeat('x', 70) || ' = 2')),
	pb.message('Long', pb.fields('.large.Leaf an_outer_field_with_a_name_that_is_long = 1', '.large.Leaf other = 2')),
	pb.message('Wide', (SELECT pb.fields(VARIADIC array_agg(format('bool f%s = %s', i, i))) FROM generate_series(1, 1600) i)),
	pb.message('L0', pb.fields('int32 n = 1'))] || ARRAY(
	SELECT pb.message('L' || i, (SELECT pb.fields(VARIADIC array_agg(format('.large.L%s f%s = %s', i - 1, f, f)))
								   FROM generate_series(1, 12) f))
	  FROM generate_series(1, 30) i)));
SELECT gpu.pb_create_view('pb.long', 'pb.kafka', 'value', 'Long'), pb.columns('pb.long'::text);
SELECT gpu.pb_create_view('pb.lattice', 'pb.kafka', 'value', 'L30');
SELECT atttypid::regtype, count(*), min(attname) FROM pg_attribute WHERE attrelid = 'pb.lattice'::regclass GROUP BY 1 ORDER BY 1;
SELECT gpu.pb_create_view('pb.wide', 'pb.kafka', 'value', 'Wide');

-- A view needs no registered schema.
SELECT gpu.pb_unregister('shop.proto'), gpu.pb_unregister('large.proto');
SELECT id, state, items FROM pb.orders ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
DROP ROLE regress_pb_viewer;
