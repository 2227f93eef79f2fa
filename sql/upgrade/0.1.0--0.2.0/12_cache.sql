COMMENT ON FUNCTION gpu.cache IS 'registers a table and loads it';
COMMENT ON FUNCTION gpu.refresh IS 'reloads the changed pages of a cached table';

-- Users' views and grants may depend on gpu.cached_tables, so it stays.
ALTER FUNCTION gpu.list_tables RENAME TO old_list_tables;
CREATE FUNCTION gpu.list_tables()
    RETURNS TABLE (relation regclass, parent regclass, state text, rows bigint, cached_pages bigint,
                   stale_pages bigint, total_pages bigint, bytes bigint, hits bigint,
                   fallbacks bigint, last_refresh timestamptz, last_error text, behind interval)
    AS 'MODULE_PATHNAME', 'gpu_list_tables' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.list_tables IS 'the rows of gpu.cached_tables';
CREATE OR REPLACE VIEW gpu.cached_tables AS SELECT * FROM gpu.list_tables();
DROP FUNCTION gpu.old_list_tables;
CREATE FUNCTION gpu.command_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'gpu_command_support' LANGUAGE c STRICT;
COMMENT ON FUNCTION gpu.command_support IS 'names the GRANT that a refused call lacks';
ALTER FUNCTION gpu.cache SUPPORT gpu.command_support;
ALTER FUNCTION gpu.refresh SUPPORT gpu.command_support;
ALTER FUNCTION gpu.uncache SUPPORT gpu.command_support;

