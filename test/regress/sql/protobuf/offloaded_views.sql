-- Getters over a cached table: by name, through a generated view, and inside Confluent framing.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_orders.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset tuples_only on
\pset format unaligned

SELECT FROM gpu.pb_register(
	pb.file('google/protobuf/timestamp.proto', 'google.protobuf', 'proto3',
			pb.message('Timestamp', pb.fields('int64 seconds = 1', 'int32 nanos = 2'))) ||
	pb.file('orders.proto', 'orders', 'proto3', pb.import('google/protobuf/timestamp.proto'),
			pb.enum('Flag', 'OFF = 0', 'ON = 1'),
			pb.message('Customer', pb.fields('repeated string emails = 1')),
			pb.message('Item', pb.fields('string sku = 1', 'int32 qty = 2', 'repeated string labels = 3')),
			pb.message('Order', pb.fields('uint64 number = 1', 'string city = 2', 'repeated string tags = 3',
										  'repeated .orders.Item items = 4', '.google.protobuf.Timestamp placed = 6',
										  '.orders.Customer customer = 7', 'repeated enum .orders.Flag flags = 9',
										  'repeated uint64 serials = 10', 'repeated double weights = 8'))));

-- Each scalar getter as a filter, a key, an aggregate's argument, a sort key and an output.
SELECT getter, string_agg(DISTINCT split_part(pb.check(format(query, 'gpu.' || getter)), ' ', 1), ' '),
	   bool_and(pb.check(format(query, 'gpu.' || getter)) ~ '^Gpu\w+: same [1-9]\d* rows$')
  FROM unnest(ARRAY[
		$$pb_text(msg, 'orders.Order:flags[-1]') COLLATE "C"$$, $$pb_bytes(msg, 'orders.Order:items[0]')$$,
		$$pb_bigint(msg, 'orders.Order:items[sku="sku3"].qty')$$, $$pb_numeric(msg, 'orders.Order:serials[0]')$$,
		$$pb_float8(msg, 'orders.Order:weights[0]')$$, $$pb_bool(msg, '9[0]:bool')$$,
		$$pb_timestamptz(msg, 'orders.Order:placed')$$, $$pb_timestamptz(msg, 'orders.Order:number', unit => 'ms')$$,
		$$pb_has(msg, 'orders.Order:customer')$$, $$pb_count(msg, 'orders.Order:items[*].labels[*]')$$]) getter,
	   unnest(ARRAY[
		'SELECT id FROM pb.orders WHERE %s IS NOT NULL', 'SELECT %s, count(*) FROM pb.orders GROUP BY 1',
		'SELECT count(DISTINCT %s) FROM pb.orders', 'SELECT id, %s FROM pb.orders ORDER BY 2 DESC, 1 LIMIT 99']) query
 GROUP BY 1 ORDER BY getter COLLATE "C";
SELECT pb.check($$SELECT date_trunc('day', gpu.pb_timestamptz(msg, 'orders.Order:placed')),
						 sum(gpu.pb_numeric(msg, 'orders.Order:serials[0]')) FROM pb.orders GROUP BY 1$$);
SELECT * FROM pb.why($$SELECT sum(gpu.pb_numeric(msg, 'orders.Order:weights[0]')) FROM pb.orders$$);
SELECT * FROM pb.why($$SELECT max(gpu.pb_timestamptz(msg, '1:int64', unit => shop)) FROM pb.orders$$);

-- The same messages in Confluent's framing, with Order's index or another, and three whose framing is damaged.
CREATE TABLE pb.topic (id int, value bytea);
INSERT INTO pb.topic
SELECT id, (ARRAY['\x00000000070204', '\x00000000070402c801'])[1 + (id % 7 = 0)::int]::bytea || msg AS value FROM pb.orders
 UNION ALL VALUES (0, '\x010000000700'::bytea), (-1, '\x000000'), (-2, '\x00000000070402');
SELECT FROM gpu.cache('pb.topic');
SELECT pb.check($$SELECT gpu.pb_text(gpu.pb_confluent_payload(value, 'null'), 'orders.Order:city'), count(*) FROM pb.topic GROUP BY 1$$);
SELECT pb.check($$SELECT id, gpu.pb_confluent_payload(value) FROM pb.topic WHERE id > 0 ORDER BY 2, 1$$);
SET pg_gpu.offload = require;
SELECT pb.outcome('SELECT count(gpu.pb_confluent_payload(value)) FROM pb.topic') LIKE 'error: %Confluent%';
RESET pg_gpu.offload;

SELECT FROM gpu.pb_create_view('pb.plain', 'pb.orders', 'msg', 'orders.Order');
SELECT FROM gpu.pb_create_view('pb.framed', 'pb.topic', 'value', 'orders.Order', framing => 'confluent', on_error => 'null');
SELECT pb.check(format(query, 'pb.plain')), pb.check(format(query, 'pb.framed'))
  FROM unnest(ARRAY[
		$$SELECT city, sum(number), max(placed) FROM %s WHERE 'red' = ANY (tags) GROUP BY 1$$,
		$$SELECT id, tags, flags, serials FROM %s WHERE placed > '2023-11-20' ORDER BY number DESC LIMIT 20$$,
		$$SELECT city, tag, count(*) FROM %s, unnest(tags) tag GROUP BY 1, 2$$,
		$$SELECT flag, email, count(*) FROM %s LEFT JOIN unnest(customer_emails) email ON true, unnest(flags) flag GROUP BY 1, 2$$,
		$$SELECT sku, sum(qty) FROM %s, unnest(items_sku, items_qty) i(sku, qty) GROUP BY 1$$,
		$$SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM %s WHERE number > 7) s GROUP BY 1$$]) query;

SET client_min_messages = warning;
DROP SCHEMA pb CASCADE;
SELECT FROM gpu.pb_unregister('orders.proto');
SELECT FROM gpu.pb_unregister('google/protobuf/timestamp.proto');
