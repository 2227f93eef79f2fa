
CREATE FUNCTION gpu.pb_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_pb_support' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.pb_support IS 'planner support for the protobuf functions';

-- A getter reads every tag of a message, so it costs about one operator for each field.

CREATE FUNCTION gpu.pb_text(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS text
	AS 'MODULE_PATHNAME', 'gpu_pb_text' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_text IS 'a string or enum field of a protobuf message';

CREATE FUNCTION gpu.pb_bytes(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_bytes' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bytes IS 'a bytes, string or message field of a protobuf message';

CREATE FUNCTION gpu.pb_bigint(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bigint
	AS 'MODULE_PATHNAME', 'gpu_pb_bigint' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bigint IS 'an integer or enum field of a protobuf message';

CREATE FUNCTION gpu.pb_numeric(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS numeric
	AS 'MODULE_PATHNAME', 'gpu_pb_numeric' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_numeric IS 'any number field of a protobuf message';

CREATE FUNCTION gpu.pb_float8(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS float8
	AS 'MODULE_PATHNAME', 'gpu_pb_float8' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_float8 IS 'a floating-point or integer field of a protobuf message';

CREATE FUNCTION gpu.pb_bool(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_bool' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bool IS 'a bool field of a protobuf message';

CREATE FUNCTION gpu.pb_has(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_has' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_has IS 'whether a protobuf message holds a field';

CREATE FUNCTION gpu.pb_timestamptz(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error',
		unit text DEFAULT NULL)
	RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'gpu_pb_timestamptz' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_timestamptz IS 'a Timestamp of a protobuf message, or an integer that counts from 1970';

CREATE FUNCTION gpu.pb_count(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS int
	AS 'MODULE_PATHNAME', 'gpu_pb_count' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_count IS 'the number of elements that a protobuf path matches';

CREATE FUNCTION gpu.pb_text_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS text[]
	AS 'MODULE_PATHNAME', 'gpu_pb_text_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_text_array IS 'gpu.pb_text of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_bytes_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bytea[]
	AS 'MODULE_PATHNAME', 'gpu_pb_bytes_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bytes_array IS 'gpu.pb_bytes of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_bigint_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gpu_pb_bigint_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bigint_array IS 'gpu.pb_bigint of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_numeric_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS numeric[]
	AS 'MODULE_PATHNAME', 'gpu_pb_numeric_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_numeric_array IS 'gpu.pb_numeric of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_float8_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS float8[]
	AS 'MODULE_PATHNAME', 'gpu_pb_float8_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_float8_array IS 'gpu.pb_float8 of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_bool_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool[]
	AS 'MODULE_PATHNAME', 'gpu_pb_bool_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bool_array IS 'gpu.pb_bool of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_timestamptz_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error',
		unit text DEFAULT NULL)
	RETURNS timestamptz[]
	AS 'MODULE_PATHNAME', 'gpu_pb_timestamptz_array' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_timestamptz_array IS 'gpu.pb_timestamptz of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_confluent_payload(msg bytea, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_confluent_payload' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_confluent_payload IS 'the protobuf message inside Confluent''s Kafka framing';

CREATE FUNCTION gpu.pb_confluent_message(msg bytea, index text, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_confluent_message' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_confluent_message IS 'the protobuf message inside Confluent''s Kafka framing, which must have this message index';

CREATE FUNCTION gpu.pb_confluent_index(msg bytea, on_error text DEFAULT 'error')
	RETURNS text
	AS 'MODULE_PATHNAME', 'gpu_pb_confluent_index' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_confluent_index IS 'the message index in Confluent''s Kafka framing';

CREATE FUNCTION gpu.pb_confluent_schema_id(msg bytea, on_error text DEFAULT 'error')
	RETURNS int
	AS 'MODULE_PATHNAME', 'gpu_pb_confluent_schema_id' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_confluent_schema_id IS 'the schema id in Confluent''s Kafka framing';

CREATE FUNCTION gpu.pb_confluent_schema_guid(msg bytea, on_error text DEFAULT 'error')
	RETURNS uuid
	AS 'MODULE_PATHNAME', 'gpu_pb_confluent_schema_guid' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_confluent_schema_guid IS 'the schema GUID in Confluent''s Kafka framing';

CREATE FUNCTION gpu.pb_unframe(msg bytea, framing text, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_unframe' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_unframe IS 'the protobuf message after a gRPC header or a length';

CREATE FUNCTION gpu.pb_split(stream bytea, framing text DEFAULT 'delimited', on_error text DEFAULT 'error')
	RETURNS SETOF bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_split' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE ROWS 100
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_split IS 'the protobuf messages of a stream, each of which follows a gRPC header or a length';
