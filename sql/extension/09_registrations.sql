CREATE FUNCTION gpu.list_registrations()
    RETURNS TABLE (relation regclass, columns name[], excluded bool)
    AS 'MODULE_PATHNAME', 'gpu_list_registrations' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.list_registrations IS 'the rows of gpu.registrations';
CREATE VIEW gpu.registrations AS SELECT * FROM gpu.list_registrations();
COMMENT ON VIEW gpu.registrations IS 'tables to cache, with their columns, or NULL for all';
GRANT SELECT ON gpu.registrations TO PUBLIC;

-- The library reads and writes this store as PostgreSQL does a catalog. It is a materialized view
-- because no publication can include one. Its query reads the store itself, so REFRESH loses nothing.
CREATE MATERIALIZED VIEW gpu.registration_store USING heap AS SELECT * FROM gpu.list_registrations();
CREATE UNIQUE INDEX registration_store_pkey ON gpu.registration_store (relation);
COMMENT ON MATERIALIZED VIEW gpu.registration_store IS
    'tables to cache, with their columns, or NULL for all';
COMMENT ON COLUMN gpu.registration_store.excluded IS
    'the row keeps a table out, though its schema or a table above it is cached';

