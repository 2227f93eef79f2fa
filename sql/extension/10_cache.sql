CREATE FUNCTION gpu.command_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'gpu_command_support' LANGUAGE c STRICT;
COMMENT ON FUNCTION gpu.command_support IS 'names the GRANT that a refused call lacks';

CREATE FUNCTION gpu.cache(rel regclass, columns name[] DEFAULT NULL, wait bool DEFAULT true)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_cache' LANGUAGE c SUPPORT gpu.command_support;
COMMENT ON FUNCTION gpu.cache IS 'registers a table and loads it';

CREATE FUNCTION gpu.refresh(rel regclass, wait bool DEFAULT true)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_refresh' LANGUAGE c SUPPORT gpu.command_support;
COMMENT ON FUNCTION gpu.refresh IS 'reloads the changed pages of a cached table';

CREATE FUNCTION gpu.uncache(rel regclass)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_uncache' LANGUAGE c SUPPORT gpu.command_support;
COMMENT ON FUNCTION gpu.uncache IS 'forgets a cached table and frees its memory';

-- The engine's memory is shared by the whole cluster, so an administrator decides who may fill it.
REVOKE EXECUTE ON FUNCTION gpu.cache, gpu.refresh, gpu.uncache FROM PUBLIC;

CREATE FUNCTION gpu.list_tables()
    RETURNS TABLE (relation regclass, parent regclass, state text, rows bigint, cached_pages bigint,
                   stale_pages bigint, total_pages bigint, bytes bigint, hits bigint,
                   fallbacks bigint, last_refresh timestamptz, last_error text, behind interval)
    AS 'MODULE_PATHNAME', 'gpu_list_tables' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.list_tables IS 'the rows of gpu.cached_tables';
CREATE VIEW gpu.cached_tables AS SELECT * FROM gpu.list_tables();
COMMENT ON VIEW gpu.cached_tables IS 'registered tables, and how much of each is in the cache';

CREATE FUNCTION gpu.list_columns()
    RETURNS TABLE (relation regclass, column_name name, encoding text, bytes bigint,
                   max_length bigint)
    AS 'MODULE_PATHNAME', 'gpu_list_columns' LANGUAGE c ROWS 100;
COMMENT ON FUNCTION gpu.list_columns IS 'the rows of gpu.cached_columns';
CREATE VIEW gpu.cached_columns AS SELECT * FROM gpu.list_columns();
COMMENT ON VIEW gpu.cached_columns IS 'loaded columns, and how each is stored';

CREATE FUNCTION gpu.list_loads()
    RETURNS TABLE (relation regclass, pid int, started timestamptz, phase text, pages_read bigint,
                   pages_to_read bigint)
    AS 'MODULE_PATHNAME', 'gpu_list_loads' LANGUAGE c ROWS 4;
COMMENT ON FUNCTION gpu.list_loads IS 'the rows of gpu.load_progress';
CREATE VIEW gpu.load_progress AS SELECT * FROM gpu.list_loads();
COMMENT ON VIEW gpu.load_progress IS 'the loads and refreshes under way, and how far each has come';

CREATE FUNCTION gpu.list_devices()
    RETURNS TABLE (kind text, name text, memory_total bigint, memory_used bigint, engine_pid int,
                   note text)
    AS 'MODULE_PATHNAME', 'gpu_list_devices' LANGUAGE c ROWS 1;
COMMENT ON FUNCTION gpu.list_devices IS 'the rows of gpu.devices';
CREATE VIEW gpu.devices AS SELECT * FROM gpu.list_devices();
COMMENT ON VIEW gpu.devices IS 'the device that the engine runs on, and its memory';

GRANT SELECT ON gpu.cached_tables, gpu.cached_columns, gpu.load_progress, gpu.devices TO PUBLIC;

