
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

ALTER FUNCTION gpu.pb_is_valid SUPPORT gpu.pb_support;

-- A view holds neither its message's index nor a sure way to find it, so its owner must remake it.
DO $$
DECLARE
	unchecked pg_catalog.text;
BEGIN
	SELECT pg_catalog.string_agg(DISTINCT ev_class::pg_catalog.regclass::pg_catalog.text, ', ')
	  INTO unchecked
	  FROM pg_catalog.pg_depend JOIN pg_catalog.pg_rewrite ON pg_rewrite.oid = objid
	 WHERE classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass
	   AND refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass
	   AND refobjid = 'gpu.pb_confluent_payload'::pg_catalog.regproc;
	IF unchecked IS NOT NULL THEN
		RAISE WARNING 'some views read Confluent messages of every type as their own'
			USING DETAIL = pg_catalog.format('They are %s.', unchecked),
				  HINT = 'Call gpu.pb_create_view again for each, with replace => true.';
	END IF;
END $$;
