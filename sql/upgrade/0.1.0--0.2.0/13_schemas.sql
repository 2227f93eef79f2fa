CREATE FUNCTION gpu.cache_schema(schema regnamespace)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_cache_schema' LANGUAGE c SUPPORT gpu.command_support;
COMMENT ON FUNCTION gpu.cache_schema IS 'caches every table of a schema, later ones included';

CREATE FUNCTION gpu.uncache_schema(schema regnamespace)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_uncache_schema' LANGUAGE c SUPPORT gpu.command_support;
COMMENT ON FUNCTION gpu.uncache_schema IS 'undoes gpu.cache_schema';

REVOKE EXECUTE ON FUNCTION gpu.cache_schema, gpu.uncache_schema FROM PUBLIC;

CREATE FUNCTION gpu.list_schemas() RETURNS TABLE (schema name)
    AS 'MODULE_PATHNAME', 'gpu_list_schemas' LANGUAGE c ROWS 4;
COMMENT ON FUNCTION gpu.list_schemas IS 'the names of the schemas in gpu.cached_schemas';
CREATE VIEW gpu.cached_schemas AS
SELECT oid::regnamespace AS schema
  FROM pg_catalog.pg_namespace JOIN gpu.list_schemas() cached ON nspname = cached.schema;
COMMENT ON VIEW gpu.cached_schemas IS 'schemas whose tables are all to be cached';
GRANT SELECT ON gpu.cached_schemas TO PUBLIC;

-- A store and its carrier, as for the registrations of tables.
CREATE MATERIALIZED VIEW gpu.schema_store USING heap AS SELECT * FROM gpu.list_schemas();
CREATE UNIQUE INDEX schema_store_pkey ON gpu.schema_store (schema);
COMMENT ON MATERIALIZED VIEW gpu.schema_store IS 'schemas whose tables are all to be cached';

CREATE TABLE gpu.schema_dump (schema name NOT NULL) USING pg_gpu_carrier;
COMMENT ON TABLE gpu.schema_dump IS 'carries cached schemas into and out of dumps';
SELECT pg_catalog.pg_extension_config_dump('gpu.schema_dump',
    'UNION ALL SELECT * FROM gpu.list_schemas()');
GRANT SELECT, INSERT ON gpu.schema_dump TO PUBLIC;
SELECT gpu.unpublish();

