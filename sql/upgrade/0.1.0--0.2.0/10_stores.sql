-- The stores become materialized views, which no publication can include. Each is filled by the
-- library from the table that it replaces, and only then takes the name that the library looks for.
LOCK TABLE gpu.registration_store, gpu.registration_dump, gpu.pb_files;

-- Users' views and grants may depend on gpu.registrations, so it stays.
ALTER FUNCTION gpu.list_registrations RENAME TO old_list_registrations;
CREATE FUNCTION gpu.list_registrations()
    RETURNS TABLE (relation regclass, columns name[], excluded bool)
    AS 'MODULE_PATHNAME', 'gpu_list_registrations' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.list_registrations IS 'the rows of gpu.registrations';
CREATE OR REPLACE VIEW gpu.registrations AS SELECT * FROM gpu.list_registrations();
DROP FUNCTION gpu.old_list_registrations;

CREATE MATERIALIZED VIEW gpu.new_store USING heap AS SELECT * FROM gpu.list_registrations();
DROP TABLE gpu.registration_store;
ALTER MATERIALIZED VIEW gpu.new_store RENAME TO registration_store;
CREATE UNIQUE INDEX registration_store_pkey ON gpu.registration_store (relation);
COMMENT ON MATERIALIZED VIEW gpu.registration_store IS
    'tables to cache, with their columns, or NULL for all';
COMMENT ON COLUMN gpu.registration_store.excluded IS
    'the row keeps a table out, though its schema or a table above it is cached';

CREATE FUNCTION gpu.pb_list_files()
    RETURNS TABLE (owner gpu.pb_owner, file text, created bigint, changed bigint, messages text[],
                   messages_created bigint[], descriptor bytea)
    AS 'MODULE_PATHNAME', 'gpu_pb_list_files' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.pb_list_files IS 'the rows of gpu.pb_file_store';

CREATE MATERIALIZED VIEW gpu.new_store USING heap AS
SELECT owner, file COLLATE "C", created, changed, messages, messages_created, descriptor
  FROM gpu.pb_list_files();
ALTER MATERIALIZED VIEW gpu.new_store RENAME TO pb_file_store;
CREATE UNIQUE INDEX pb_file_store_pkey ON gpu.pb_file_store (owner, file);
COMMENT ON MATERIALIZED VIEW gpu.pb_file_store IS
    'registered protobuf files, each as a FileDescriptorProto';

-- Only ALTER EXTENSION also takes a table off the list of those to dump.
ALTER EXTENSION pg_gpu DROP TABLE gpu.pb_files;
ALTER EXTENSION pg_gpu DROP TABLE gpu.registration_dump;
DROP TABLE gpu.pb_files;
ALTER TABLE gpu.registration_dump RENAME TO old_registration_dump;
DROP TRIGGER restore ON gpu.old_registration_dump;
DROP FUNCTION gpu.registrations_changed, gpu.restore_registration, gpu.pb_files_changed;

DO $$
BEGIN
    IF obj_description((SELECT oid FROM pg_extension WHERE extname = 'pg_gpu'), 'pg_extension')
       = 'run grouping, sorting, string and protobuf queries on a GPU' THEN
        COMMENT ON EXTENSION pg_gpu IS NULL;
    END IF;
END $$;

