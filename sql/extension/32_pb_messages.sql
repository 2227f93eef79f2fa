
CREATE FUNCTION gpu.pb_to_jsonb(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS jsonb
	AS 'MODULE_PATHNAME', 'gpu_pb_to_jsonb' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 500
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_to_jsonb IS 'a protobuf message as canonical JSON';

CREATE FUNCTION gpu.pb_is_valid(msg bytea, path gpu.pbpath) RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_is_valid' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 100
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_is_valid IS 'whether a protobuf message parses, and has its required fields';

CREATE FUNCTION gpu.pb_create_view(view text, rel regclass, col name, type text,
								   framing text DEFAULT 'none', on_error text DEFAULT 'error',
								   replace bool DEFAULT false)
	RETURNS void AS 'MODULE_PATHNAME', 'gpu_pb_create_view' LANGUAGE c;
COMMENT ON FUNCTION gpu.pb_create_view IS 'creates a view with a column for each field of a protobuf message';
