-- Helpers that build protobuf messages. The including test drops schema pb.
CREATE SCHEMA pb;

CREATE FUNCTION pb.varint(n numeric) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
	IF n < 0 THEN
		n := n + 18446744073709551616;
	END IF;
	IF n < 128 THEN
		RETURN set_byte('\x00', 0, n::int);
	END IF;
	RETURN set_byte('\x00', 0, 128 + mod(n, 128)::int) || pb.varint(div(n, 128));
END $$;

CREATE FUNCTION pb.little_endian(b bytea) RETURNS bytea IMMUTABLE
	RETURN (SELECT string_agg(substr(b, i, 1), '' ORDER BY i DESC) FROM generate_series(1, length(b)) i);

CREATE FUNCTION pb.tag(field bigint, wire int) RETURNS bytea IMMUTABLE
	RETURN pb.varint(field * 8 + wire);
CREATE FUNCTION pb.int(field int, n numeric) RETURNS bytea IMMUTABLE
	RETURN pb.tag(field, 0) || pb.varint(n);
CREATE FUNCTION pb.fixed32(field int, big_endian bytea) RETURNS bytea IMMUTABLE
	RETURN pb.tag(field, 5) || pb.little_endian(big_endian);
CREATE FUNCTION pb.fixed64(field int, big_endian bytea) RETURNS bytea IMMUTABLE
	RETURN pb.tag(field, 1) || pb.little_endian(big_endian);
CREATE FUNCTION pb.bytes(field int, b bytea) RETURNS bytea IMMUTABLE
	RETURN pb.tag(field, 2) || pb.varint(length(b)) || b;
CREATE FUNCTION pb.string(field int, s text) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(field, convert_to(s, 'UTF8'));
CREATE FUNCTION pb.group(field int, b bytea) RETURNS bytea IMMUTABLE
	RETURN pb.tag(field, 3) || b || pb.tag(field, 4);
CREATE FUNCTION pb.packed(field int, VARIADIC ns int[]) RETURNS bytea IMMUTABLE
	RETURN pb.bytes(field, (SELECT string_agg(pb.varint(n), '' ORDER BY i) FROM unnest(ns) WITH ORDINALITY u(n, i)));

-- The message inside this many sub-messages, or groups.
CREATE FUNCTION pb.nest(field int, depth int, b bytea, groups bool DEFAULT false) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
	FOR i IN 1..depth LOOP
		b := CASE WHEN groups THEN pb.group(field, b) ELSE pb.bytes(field, b) END;
	END LOOP;
	RETURN b;
END $$;

-- The query's one value, or its error.
CREATE FUNCTION pb.outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	EXECUTE query INTO STRICT result;
	RETURN coalesce(result, 'NULL');
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
	RETURN 'error: ' || SQLERRM;
END $$;
