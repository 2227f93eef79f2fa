-- The library reads and writes this table as PostgreSQL does a catalog.
CREATE TABLE gpu.registration_store (
    relation regclass PRIMARY KEY,
    columns name[],
    excluded bool NOT NULL DEFAULT false
) USING heap;
COMMENT ON TABLE gpu.registration_store IS 'tables to cache, with their columns, or NULL for all';
COMMENT ON COLUMN gpu.registration_store.excluded IS
    'the row keeps a partition out, though a table above it is registered';

CREATE FUNCTION gpu.registrations_changed() RETURNS trigger
    AS 'MODULE_PATHNAME', 'gpu_registrations_changed' LANGUAGE c;
COMMENT ON FUNCTION gpu.registrations_changed IS 'has restored registrations loaded';
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON gpu.registration_store
    EXECUTE FUNCTION gpu.registrations_changed();
ALTER TABLE gpu.registration_store ENABLE ALWAYS TRIGGER changed;
COMMENT ON TRIGGER changed ON gpu.registration_store IS 'has restored registrations loaded';

CREATE FUNCTION gpu.list_registrations() RETURNS SETOF gpu.registration_store
    AS 'MODULE_PATHNAME', 'gpu_list_registrations' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.list_registrations IS 'the rows of gpu.registrations';
CREATE VIEW gpu.registrations AS SELECT * FROM gpu.list_registrations();
COMMENT ON VIEW gpu.registrations IS 'tables to cache, with their columns, or NULL for all';

-- Registrations pass through this table into and out of a dump, and it stays empty. pg_dump refuses
-- a table under row security and skips a view, so this is how each user dumps just their own. A
-- relation is text here, so that a dump which leaves its table out can still be restored.
CREATE TABLE gpu.registration_dump (LIKE gpu.registration_store INCLUDING DEFAULTS) USING heap;
ALTER TABLE gpu.registration_dump ALTER relation TYPE text;
COMMENT ON TABLE gpu.registration_dump IS 'carries registrations into and out of dumps';
SELECT pg_catalog.pg_extension_config_dump('gpu.registration_dump',
    'UNION ALL SELECT relation::pg_catalog.text, columns, excluded FROM gpu.list_registrations()');

CREATE FUNCTION gpu.restore_registration() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass(NEW.relation) IS NULL THEN
        RAISE NOTICE 'relation % does not exist, so it will not be cached', NEW.relation;
    ELSE
        DELETE FROM gpu.registration_store WHERE relation = to_regclass(NEW.relation);
        INSERT INTO gpu.registration_store
        SELECT * FROM jsonb_populate_record(NULL::gpu.registration_store, to_jsonb(NEW));
    END IF;
    RETURN NULL;
END $$;
COMMENT ON FUNCTION gpu.restore_registration IS 'registers a table that a dump lists, if it exists';
CREATE TRIGGER restore BEFORE INSERT ON gpu.registration_dump
    FOR EACH ROW EXECUTE FUNCTION gpu.restore_registration();
ALTER TABLE gpu.registration_dump ENABLE ALWAYS TRIGGER restore;
COMMENT ON TRIGGER restore ON gpu.registration_dump IS 'registers the tables that a dump lists';

REVOKE EXECUTE ON FUNCTION gpu.registrations_changed, gpu.restore_registration FROM PUBLIC;
GRANT SELECT ON gpu.registrations, gpu.registration_dump TO PUBLIC;

