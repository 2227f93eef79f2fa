
-- The stores' rows pass through two tables into and out of a dump, and those stay empty. pg_dump
-- refuses a table under row security and skips a view, so a dump condition adds the rows that its
-- user may see. The access method checks an inserted row, and puts it in the store.
CREATE FUNCTION gpu.carrier_handler(internal) RETURNS table_am_handler
    AS 'MODULE_PATHNAME', 'gpu_carrier_handler' LANGUAGE c;
COMMENT ON FUNCTION gpu.carrier_handler IS 'the handler of access method pg_gpu_carrier';
CREATE ACCESS METHOD pg_gpu_carrier TYPE TABLE HANDLER gpu.carrier_handler;
COMMENT ON ACCESS METHOD pg_gpu_carrier IS 'restores the rows that are inserted, and keeps none';

-- A relation is text here, so that a dump which leaves its table out can still be restored.
CREATE TABLE gpu.registration_dump (
    relation text NOT NULL,
    columns name[],
    excluded bool NOT NULL DEFAULT false
) USING pg_gpu_carrier;
COMMENT ON TABLE gpu.registration_dump IS 'carries registrations into and out of dumps';
SELECT pg_catalog.pg_extension_config_dump('gpu.registration_dump',
    'UNION ALL SELECT relation::pg_catalog.text, columns, excluded FROM gpu.list_registrations()');

CREATE TABLE gpu.pb_files (
    owner gpu.pb_owner NOT NULL,
    file text NOT NULL,
    created bigint NOT NULL,
    changed bigint NOT NULL,
    messages text[] NOT NULL,
    messages_created bigint[] NOT NULL,
    descriptor bytea NOT NULL
) USING pg_gpu_carrier;
COMMENT ON TABLE gpu.pb_files IS 'carries protobuf files into and out of dumps';
SELECT pg_catalog.pg_extension_config_dump('gpu.pb_files',
    'UNION ALL SELECT * FROM gpu.pb_list_files()');

GRANT SELECT, INSERT ON gpu.registration_dump, gpu.pb_files TO PUBLIC;

CREATE FUNCTION gpu.unpublish() RETURNS void
    AS 'MODULE_PATHNAME', 'gpu_unpublish' LANGUAGE c;
COMMENT ON FUNCTION gpu.unpublish IS 'keeps the tables of pg_gpu out of every publication';
CREATE FUNCTION gpu.publications_changed() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'gpu_unpublish' LANGUAGE c
    SECURITY DEFINER SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION gpu.publications_changed IS 'gpu.unpublish as an event trigger';
REVOKE EXECUTE ON FUNCTION gpu.unpublish, gpu.publications_changed FROM PUBLIC;

CREATE EVENT TRIGGER pg_gpu_unpublish ON ddl_command_end
    WHEN TAG IN ('CREATE PUBLICATION', 'ALTER PUBLICATION', 'DROP PUBLICATION', 'DROP OWNED')
    EXECUTE FUNCTION gpu.publications_changed();
ALTER EVENT TRIGGER pg_gpu_unpublish ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER pg_gpu_unpublish IS 'keeps the tables of pg_gpu out of every publication';
SELECT gpu.unpublish();

-- After GRANT ON ALL FUNCTIONS, a dump made by 0.1.0 names these, and would not restore without them.
CREATE FUNCTION gpu.registrations_changed() RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION gpu.restore_registration() RETURNS void LANGUAGE sql AS '';
CREATE FUNCTION gpu.pb_files_changed() RETURNS void LANGUAGE sql AS '';
COMMENT ON FUNCTION gpu.registrations_changed IS 'a name that older dumps may grant privileges on';
COMMENT ON FUNCTION gpu.restore_registration IS 'a name that older dumps may grant privileges on';
COMMENT ON FUNCTION gpu.pb_files_changed IS 'a name that older dumps may grant privileges on';

