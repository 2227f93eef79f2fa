\ir pb_build.sql

-- Orders with repeated fields of each kind. A list may be empty, and a parent or the message absent.
--   1 id   2 city   3 tags*   5 codes*   6 placed {1 seconds, 2 nanos}   7 customer {1 emails*}
--   4 items* {1 sku, 2 qty, 3 labels*, 4 sizes*}   8 weights*   9 flags*   10 serials*   11 blobs*
CREATE FUNCTION pb.item(i int, n int) RETURNS bytea IMMUTABLE
	RETURN CASE WHEN (i + n) % 7 > 0 THEN pb.string(1, 'sku' || (i * n) % 11) ELSE '' END
		   || CASE WHEN (i + n) % 5 > 0 THEN pb.int(2, (i + n) % 9 - 2) ELSE '' END
		   || coalesce((SELECT string_agg(pb.string(3, 'l' || (i + k) % 4), '') FROM generate_series(1, n % 3) k), '')
		   || CASE WHEN n % 2 = 0 THEN pb.packed(4, n, i % 6) ELSE '' END;

CREATE FUNCTION pb.order_message(i int) RETURNS bytea IMMUTABLE
	RETURN pb.int(1, i) || pb.string(2, (ARRAY['Oslo', 'Århus', '東京'])[1 + i % 3])
		   || coalesce((SELECT string_agg(pb.string(3, (ARRAY['red', 'Blue', '', 'grün', 're'])[1 + (i / 4 + k * k) % 5]), '')
						  FROM generate_series(1, i % 4) k), '')
		   || coalesce((SELECT string_agg(pb.bytes(4, pb.item(i, n)), '') FROM generate_series(1, i % 5) n), '')
		   || CASE WHEN i % 6 > 0 THEN pb.packed(5, i % 7 - 3, 5) || pb.int(5, i % 2) ELSE '' END
		   || pb.bytes(6, pb.int(1, 1700000000 + i * 3600) || pb.int(2, i * 1000))
		   || CASE i % 3 WHEN 0 THEN '' WHEN 1 THEN pb.bytes(7, '') ELSE pb.bytes(7, pb.string(1, 'a@' || i % 2)) END
		   || CASE WHEN i % 2 = 0 THEN pb.fixed64(8, float8send(i % 8 / 4.0))
									   || pb.fixed64(8, float8send((ARRAY['0', '-0', 'NaN'])[1 + i % 3]::float8)) ELSE '' END
		   || pb.packed(9, i % 2, i % 3) || pb.int(10, 18446744073709551615 - i % 3) || pb.int(10, i % 2)
		   || pb.bytes(11, (ARRAY['\x00', '\x', '\x00ff', '\x0000', '\x01'])[1 + i % 5]::bytea) || pb.bytes(11, '\x0200');

CREATE TABLE pb.orders (id int PRIMARY KEY, shop text, msg bytea);
INSERT INTO pb.orders
SELECT i, 'Shop ' || i % 4, CASE WHEN i % 50 > 0 THEN pb.order_message(i) END FROM generate_series(1, 300) i;
SELECT FROM gpu.cache('pb.orders');
ANALYZE pb.orders;

-- Queries write $tags and the like for these getters.
CREATE FUNCTION pb.spelled(query text) RETURNS text LANGUAGE plpgsql AS $f$
DECLARE
	name text;
	getter text;
BEGIN
	FOR name, getter IN VALUES
		('city', $$pb_text(msg, '2:string')$$), ('tags', $$pb_text_array(msg, '3[*]:string')$$),
		('items', $$pb_bytes_array(msg, '4[*]:message')$$), ('skus', $$pb_text_array(msg, '4[*].1:string')$$),
		('qtys', $$pb_bigint_array(msg, '4[*].2:int32')$$), ('codes', $$pb_bigint_array(msg, '5[*]:int64')$$),
		('emails', $$pb_text_array(msg, '7.1[*]:string')$$), ('weights', $$pb_float8_array(msg, '8[*]:double')$$),
		('flags', $$pb_bool_array(msg, '9[*]:bool')$$), ('serials', $$pb_numeric_array(msg, '10[*]:uint64')$$),
		('blobs', $$pb_bytes_array(msg, '11[*]:bytes')$$),
		('times', $$pb_timestamptz_array(msg, '5[*]:int64', unit => 'ms')$$)
	LOOP
		query := replace(query, '$' || name, 'gpu.' || getter);
	END LOOP;
	RETURN (query);
END $f$;

-- As offloaded(), with the number of arrays that the engine unnested, and the conditions it left.
CREATE FUNCTION pb.check(query text) RETURNS text
	RETURN offloaded(pb.spelled(query)) ||
		   (SELECT concat(', unnests ' || nullif(sum(jsonb_array_length(jsonb_path_query_array(node - 'Plans', 'strict $.**.Unnest[*]'))), 0),
						  CASE WHEN bool_or(node ? 'Filter') THEN ', PostgreSQL filters' END)
			  FROM gpu_nodes(pb.spelled(query)) node);

CREATE FUNCTION pb.why(query text) RETURNS TABLE (operation text, reason text)
LANGUAGE sql SET pg_gpu.offload = force
	AS $$ SELECT operation, coalesce(reason, 'offloaded') FROM gpu.why(pb.spelled(query)) $$;
