
-- A role, dumped by name. Unlike regrole, it restores in a cluster that lacks the role.
CREATE TYPE gpu.pb_owner;
CREATE FUNCTION gpu.pb_owner_in(cstring) RETURNS gpu.pb_owner
	AS 'MODULE_PATHNAME', 'gpu_pb_owner_in' LANGUAGE c STRICT STABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pb_owner_out(gpu.pb_owner) RETURNS cstring
	AS 'MODULE_PATHNAME', 'gpu_pb_owner_out' LANGUAGE c STRICT STABLE PARALLEL SAFE;
CREATE TYPE gpu.pb_owner (INPUT = gpu.pb_owner_in, OUTPUT = gpu.pb_owner_out, LIKE = pg_catalog.oid);
CREATE CAST (gpu.pb_owner AS pg_catalog.oid) WITHOUT FUNCTION AS IMPLICIT;

COMMENT ON TYPE gpu.pb_owner IS 'the role that registered a protobuf file';
COMMENT ON FUNCTION gpu.pb_owner_in IS 'text input of gpu.pb_owner';
COMMENT ON FUNCTION gpu.pb_owner_out IS 'text output of gpu.pb_owner';
COMMENT ON CAST (gpu.pb_owner AS pg_catalog.oid) IS 'the OID of the role';

-- Like a catalog, anyone may read these rows. The bigints count registrations: they say who had a
-- file or a message's name first.
CREATE FUNCTION gpu.pb_list_files()
	RETURNS TABLE (owner gpu.pb_owner, file text, created bigint, changed bigint, messages text[],
				   messages_created bigint[], descriptor bytea)
	AS 'MODULE_PATHNAME', 'gpu_pb_list_files' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.pb_list_files IS 'the rows of gpu.pb_file_store';

-- A store of the same kind as gpu.registration_store.
CREATE MATERIALIZED VIEW gpu.pb_file_store USING heap AS
SELECT owner, file COLLATE "C", created, changed, messages, messages_created, descriptor
  FROM gpu.pb_list_files();
CREATE UNIQUE INDEX pb_file_store_pkey ON gpu.pb_file_store (owner, file);
COMMENT ON MATERIALIZED VIEW gpu.pb_file_store IS
	'registered protobuf files, each as a FileDescriptorProto';

CREATE FUNCTION gpu.pb_register(descriptor_set bytea) RETURNS void
	AS 'MODULE_PATHNAME', 'gpu_pb_register' LANGUAGE c STRICT;
COMMENT ON FUNCTION gpu.pb_register IS 'registers the protobuf files that protoc -o wrote';

CREATE FUNCTION gpu.pb_unregister(file text) RETURNS void
	AS 'MODULE_PATHNAME', 'gpu_pb_unregister' LANGUAGE c STRICT;
COMMENT ON FUNCTION gpu.pb_unregister IS 'forgets a protobuf file';

CREATE FUNCTION gpu.pb_list_fields()
	RETURNS TABLE (message text, field text, number int, label text, type text, type_name text,
				   oneof text, default_value text, json_name text, file text, owner regrole)
	AS 'MODULE_PATHNAME', 'gpu_pb_list_fields' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.pb_list_fields IS 'the rows of gpu.pb_fields';
CREATE VIEW gpu.pb_fields AS SELECT * FROM gpu.pb_list_fields();
GRANT SELECT ON gpu.pb_fields TO PUBLIC;
COMMENT ON VIEW gpu.pb_fields IS 'the fields of the registered protobuf messages';
