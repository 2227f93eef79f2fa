CREATE FUNCTION gpu.why(query text)
RETURNS TABLE (relation regclass, operation text, offloaded boolean, reason text, hint text)
LANGUAGE c STRICT VOLATILE ROWS 4
AS 'MODULE_PATHNAME', 'gpu_why';
COMMENT ON FUNCTION gpu.why(text) IS
	'plans a query without running it, and says what would be offloaded and why not';

