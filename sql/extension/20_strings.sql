CREATE FUNCTION gpu.reverse(text) RETURNS text
	AS 'MODULE_PATHNAME', 'gpu_reverse' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.reverse IS 'the characters of a string, last first';

