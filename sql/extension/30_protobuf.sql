
CREATE TYPE gpu.pbpath;

-- STABLE, so that no index comes to rely on a cast from text. A literal is read once, when parsed.
CREATE FUNCTION gpu.pbpath_in(cstring) RETURNS gpu.pbpath
	AS 'MODULE_PATHNAME', 'gpu_pbpath_in' LANGUAGE c STRICT STABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pbpath_out(gpu.pbpath) RETURNS cstring
	AS 'MODULE_PATHNAME', 'gpu_pbpath_out' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pbpath_recv(internal) RETURNS gpu.pbpath
	AS 'MODULE_PATHNAME', 'gpu_pbpath_recv' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pbpath_send(gpu.pbpath) RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pbpath_send' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;

CREATE TYPE gpu.pbpath (
	INPUT = gpu.pbpath_in, OUTPUT = gpu.pbpath_out, RECEIVE = gpu.pbpath_recv, SEND = gpu.pbpath_send,
	INTERNALLENGTH = VARIABLE, STORAGE = extended);

COMMENT ON TYPE gpu.pbpath IS 'the place and type of a field in a protobuf message';
COMMENT ON FUNCTION gpu.pbpath_in IS 'text input of gpu.pbpath';
COMMENT ON FUNCTION gpu.pbpath_out IS 'text output of gpu.pbpath';
COMMENT ON FUNCTION gpu.pbpath_recv IS 'binary input of gpu.pbpath';
COMMENT ON FUNCTION gpu.pbpath_send IS 'binary output of gpu.pbpath';

-- A getter reads every tag of a message, so it costs about one operator for each field.

CREATE FUNCTION gpu.pb_text(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS text
	AS 'MODULE_PATHNAME', 'gpu_pb_text' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_text IS 'a string or enum field of a protobuf message';

CREATE FUNCTION gpu.pb_bytes(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_bytes' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_bytes IS 'a bytes, string or message field of a protobuf message';

CREATE FUNCTION gpu.pb_bigint(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bigint
	AS 'MODULE_PATHNAME', 'gpu_pb_bigint' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_bigint IS 'an integer or enum field of a protobuf message';

CREATE FUNCTION gpu.pb_numeric(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS numeric
	AS 'MODULE_PATHNAME', 'gpu_pb_numeric' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_numeric IS 'any number field of a protobuf message';

CREATE FUNCTION gpu.pb_float8(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS float8
	AS 'MODULE_PATHNAME', 'gpu_pb_float8' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_float8 IS 'a floating-point or integer field of a protobuf message';

CREATE FUNCTION gpu.pb_bool(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_bool' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_bool IS 'a bool field of a protobuf message';

CREATE FUNCTION gpu.pb_has(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_has' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION gpu.pb_has IS 'whether a protobuf message holds a field';
