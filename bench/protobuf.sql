-- Writers of protobuf fields, for the demo's and the benchmark's data. The planner inlines them.

CREATE FUNCTION varint(n int) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
	WHEN n < 128 THEN set_byte('\x00', 0, n)
	WHEN n < 16384 THEN set_byte(set_byte('\x0000', 0, n & 127 | 128), 1, n >> 7)
	WHEN n < 2097152 THEN
		set_byte(set_byte(set_byte('\x000000', 0, n & 127 | 128), 1, (n >> 7) & 127 | 128), 2, n >> 14)
END;

-- For 0 <= n < 2^21.
CREATE FUNCTION int_field(field int, n int) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN varint(field * 8) || varint(n);

CREATE FUNCTION bytes_field(field int, b bytea) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN varint(field * 8 + 2) || varint(length(b)) || b;

CREATE FUNCTION text_field(field int, t text) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE
RETURN varint(field * 8 + 2) || varint(octet_length(t)) || convert_to(t, 'UTF8');
