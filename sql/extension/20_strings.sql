CREATE FUNCTION gpu.reverse(text) RETURNS text
	AS 'MODULE_PATHNAME', 'gpu_reverse' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.reverse IS 'the characters of a string, last first';

CREATE FUNCTION gpu.reverse_all(text[]) RETURNS text[]
	AS 'MODULE_PATHNAME', 'gpu_reverse_all' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.reverse_all IS 'each string of an array, reversed';

CREATE FUNCTION gpu.reverse_utf8(bytea) RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_reverse_utf8' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.reverse_utf8 IS 'the characters of UTF-8 that may be broken, last first';

CREATE FUNCTION gpu.sort_key(text, words int DEFAULT 3) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gpu_sort_key' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.sort_key IS
	'a prefix of a string, seven bytes to a word, that sorts in byte order';

CREATE FUNCTION gpu.argsort(text[], descending bool DEFAULT false) RETURNS int[]
	AS 'MODULE_PATHNAME', 'gpu_argsort' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.argsort IS
	'the positions of the strings in sorted order: stable, and NULLs last';

CREATE FUNCTION gpu.take(text[], int[]) RETURNS text[]
	AS 'MODULE_PATHNAME', 'gpu_take' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.take IS 'the strings at the given positions';

CREATE FUNCTION gpu.lookup(text[], vocabulary text[]) RETURNS int[]
	AS 'MODULE_PATHNAME', 'gpu_lookup' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.lookup IS 'the first position of each string in a vocabulary';

