\echo Use "CREATE EXTENSION pg_gpu" to load this file. \quit

CREATE SCHEMA gpu;
GRANT USAGE ON SCHEMA gpu TO PUBLIC;
COMMENT ON SCHEMA gpu IS 'objects of the pg_gpu extension';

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

CREATE FUNCTION gpu.cache(rel regclass, columns name[] DEFAULT NULL, wait bool DEFAULT true)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_cache' LANGUAGE c;
COMMENT ON FUNCTION gpu.cache IS 'registers a table, vacuums it if needed, and loads it';

CREATE FUNCTION gpu.refresh(rel regclass, wait bool DEFAULT true)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_refresh' LANGUAGE c;
COMMENT ON FUNCTION gpu.refresh IS 'vacuums a cached table and reloads its changed pages';

CREATE FUNCTION gpu.uncache(rel regclass)
    RETURNS void AS 'MODULE_PATHNAME', 'gpu_uncache' LANGUAGE c;
COMMENT ON FUNCTION gpu.uncache IS 'forgets a cached table and frees its memory';

-- The engine's memory is shared by the whole cluster, so an administrator decides who may fill it.
REVOKE EXECUTE ON FUNCTION gpu.cache, gpu.refresh, gpu.uncache FROM PUBLIC;

CREATE FUNCTION gpu.list_tables()
    RETURNS TABLE (relation regclass, parent regclass, state text, rows bigint, cached_pages bigint,
                   stale_pages bigint, total_pages bigint, bytes bigint, hits bigint,
                   fallbacks bigint, last_refresh timestamptz, last_error text)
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

-- gpu.group_agg: one result type for each kind of key and value, and one aggregate for each pair of
-- argument types. Without aggregates of their own, smallint and integer values would resolve to
-- float8, and their sums would not be exact.

CREATE FUNCTION gpu.group_agg_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_group_agg_serialize' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_serialize IS 'serialization function of gpu.group_agg';
CREATE FUNCTION gpu.group_agg_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_deserialize' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_deserialize IS 'deserialization function of gpu.group_agg';
CREATE FUNCTION gpu.group_agg_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_combine IS 'combine function of gpu.group_agg';

CREATE TYPE gpu.group_bigint_bigint AS (
	key bigint, n_rows bigint, n_values bigint, sum numeric, min bigint, max bigint, avg numeric);
COMMENT ON TYPE gpu.group_bigint_bigint IS 'one group from gpu.group_agg';
CREATE FUNCTION gpu.group_bigint_bigint_final(internal) RETURNS gpu.group_bigint_bigint[]
	AS 'MODULE_PATHNAME', 'gpu_group_agg_final' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_bigint_bigint_final IS 'final function of gpu.group_agg';

CREATE FUNCTION gpu.group_agg_step(internal, bigint, smallint) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, bigint, smallint)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key bigint, value smallint) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_bigint_bigint_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(bigint, smallint)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE FUNCTION gpu.group_agg_step(internal, bigint, integer) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, bigint, integer)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key bigint, value integer) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_bigint_bigint_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(bigint, integer)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE FUNCTION gpu.group_agg_step(internal, bigint, bigint) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, bigint, bigint)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key bigint, value bigint) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_bigint_bigint_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(bigint, bigint)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE TYPE gpu.group_bigint_float8 AS (
	key bigint, n_rows bigint, n_values bigint, sum float8, min float8, max float8, avg float8);
COMMENT ON TYPE gpu.group_bigint_float8 IS 'one group from gpu.group_agg';
CREATE FUNCTION gpu.group_bigint_float8_final(internal) RETURNS gpu.group_bigint_float8[]
	AS 'MODULE_PATHNAME', 'gpu_group_agg_final' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_bigint_float8_final IS 'final function of gpu.group_agg';

CREATE FUNCTION gpu.group_agg_step(internal, bigint, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, bigint, float8)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key bigint, value float8) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_bigint_float8_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(bigint, float8)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE TYPE gpu.group_bigint_numeric AS (
	key bigint, n_rows bigint, n_values bigint, sum numeric, min numeric, max numeric, avg numeric);
COMMENT ON TYPE gpu.group_bigint_numeric IS 'one group from gpu.group_agg';
CREATE FUNCTION gpu.group_bigint_numeric_final(internal) RETURNS gpu.group_bigint_numeric[]
	AS 'MODULE_PATHNAME', 'gpu_group_agg_final' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_bigint_numeric_final IS 'final function of gpu.group_agg';

CREATE FUNCTION gpu.group_agg_step(internal, bigint, numeric) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, bigint, numeric)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key bigint, value numeric) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_bigint_numeric_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(bigint, numeric)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE TYPE gpu.group_text_bigint AS (
	key text, n_rows bigint, n_values bigint, sum numeric, min bigint, max bigint, avg numeric);
COMMENT ON TYPE gpu.group_text_bigint IS 'one group from gpu.group_agg';
CREATE FUNCTION gpu.group_text_bigint_final(internal) RETURNS gpu.group_text_bigint[]
	AS 'MODULE_PATHNAME', 'gpu_group_agg_final' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_text_bigint_final IS 'final function of gpu.group_agg';

CREATE FUNCTION gpu.group_agg_step(internal, text, smallint) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, text, smallint)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key text, value smallint) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_text_bigint_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(text, smallint)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE FUNCTION gpu.group_agg_step(internal, text, integer) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, text, integer)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key text, value integer) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_text_bigint_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(text, integer)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE FUNCTION gpu.group_agg_step(internal, text, bigint) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, text, bigint)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key text, value bigint) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_text_bigint_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(text, bigint)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE TYPE gpu.group_text_float8 AS (
	key text, n_rows bigint, n_values bigint, sum float8, min float8, max float8, avg float8);
COMMENT ON TYPE gpu.group_text_float8 IS 'one group from gpu.group_agg';
CREATE FUNCTION gpu.group_text_float8_final(internal) RETURNS gpu.group_text_float8[]
	AS 'MODULE_PATHNAME', 'gpu_group_agg_final' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_text_float8_final IS 'final function of gpu.group_agg';

CREATE FUNCTION gpu.group_agg_step(internal, text, float8) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, text, float8)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key text, value float8) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_text_float8_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(text, float8)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE TYPE gpu.group_text_numeric AS (
	key text, n_rows bigint, n_values bigint, sum numeric, min numeric, max numeric, avg numeric);
COMMENT ON TYPE gpu.group_text_numeric IS 'one group from gpu.group_agg';
CREATE FUNCTION gpu.group_text_numeric_final(internal) RETURNS gpu.group_text_numeric[]
	AS 'MODULE_PATHNAME', 'gpu_group_agg_final' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_text_numeric_final IS 'final function of gpu.group_agg';

CREATE FUNCTION gpu.group_agg_step(internal, text, numeric) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_group_agg_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.group_agg_step(internal, text, numeric)
	IS 'transition function of gpu.group_agg';
CREATE AGGREGATE gpu.group_agg(key text, value numeric) (
	SFUNC = gpu.group_agg_step, STYPE = internal, FINALFUNC = gpu.group_text_numeric_final,
	SERIALFUNC = gpu.group_agg_serialize, DESERIALFUNC = gpu.group_agg_deserialize,
	COMBINEFUNC = gpu.group_agg_combine, PARALLEL = SAFE);
COMMENT ON AGGREGATE gpu.group_agg(text, numeric)
	IS 'count, sum, min, max and avg of the values for each key';

CREATE TYPE gpu.pbpath;

-- STABLE, so that no index comes to rely on a cast from text. A literal is read once, when parsed.
CREATE FUNCTION gpu.pbpath_in(cstring) RETURNS gpu.pbpath
	AS 'MODULE_PATHNAME', 'gpu_pbpath_in' LANGUAGE c STRICT STABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pbpath_out(gpu.pbpath) RETURNS cstring
	AS 'MODULE_PATHNAME', 'gpu_pbpath_out' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pbpath_recv(internal) RETURNS gpu.pbpath
	AS 'MODULE_PATHNAME', 'gpu_pbpath_recv' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION gpu.pbpath_send(gpu.pbpath) RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pbpath_send' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;

CREATE TYPE gpu.pbpath (
	INPUT = gpu.pbpath_in, OUTPUT = gpu.pbpath_out, RECEIVE = gpu.pbpath_recv, SEND = gpu.pbpath_send,
	INTERNALLENGTH = VARIABLE, STORAGE = extended);

COMMENT ON TYPE gpu.pbpath IS 'the place and type of a field in a protobuf message';
COMMENT ON FUNCTION gpu.pbpath_in IS 'text input of gpu.pbpath';
COMMENT ON FUNCTION gpu.pbpath_out IS 'text output of gpu.pbpath';
COMMENT ON FUNCTION gpu.pbpath_recv IS 'binary input of gpu.pbpath';
COMMENT ON FUNCTION gpu.pbpath_send IS 'binary output of gpu.pbpath';

-- Paths compare by their bytes.

CREATE FUNCTION gpu.pbpath_eq(gpu.pbpath, gpu.pbpath) RETURNS bool
	AS 'byteaeq' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR gpu.= (FUNCTION = gpu.pbpath_eq, LEFTARG = gpu.pbpath, RIGHTARG = gpu.pbpath,
	COMMUTATOR = OPERATOR(gpu.=), NEGATOR = OPERATOR(gpu.<>), RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON FUNCTION gpu.pbpath_eq IS 'implementation of the = operator';
COMMENT ON OPERATOR gpu.= (gpu.pbpath, gpu.pbpath) IS 'equal';

CREATE FUNCTION gpu.pbpath_ne(gpu.pbpath, gpu.pbpath) RETURNS bool
	AS 'byteane' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR gpu.<> (FUNCTION = gpu.pbpath_ne, LEFTARG = gpu.pbpath, RIGHTARG = gpu.pbpath,
	COMMUTATOR = OPERATOR(gpu.<>), NEGATOR = OPERATOR(gpu.=), RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON FUNCTION gpu.pbpath_ne IS 'implementation of the <> operator';
COMMENT ON OPERATOR gpu.<> (gpu.pbpath, gpu.pbpath) IS 'not equal';

CREATE FUNCTION gpu.pbpath_lt(gpu.pbpath, gpu.pbpath) RETURNS bool
	AS 'bytealt' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR gpu.< (FUNCTION = gpu.pbpath_lt, LEFTARG = gpu.pbpath, RIGHTARG = gpu.pbpath,
	COMMUTATOR = OPERATOR(gpu.>), NEGATOR = OPERATOR(gpu.>=), RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON FUNCTION gpu.pbpath_lt IS 'implementation of the < operator';
COMMENT ON OPERATOR gpu.< (gpu.pbpath, gpu.pbpath) IS 'less than';

CREATE FUNCTION gpu.pbpath_le(gpu.pbpath, gpu.pbpath) RETURNS bool
	AS 'byteale' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR gpu.<= (FUNCTION = gpu.pbpath_le, LEFTARG = gpu.pbpath, RIGHTARG = gpu.pbpath,
	COMMUTATOR = OPERATOR(gpu.>=), NEGATOR = OPERATOR(gpu.>), RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON FUNCTION gpu.pbpath_le IS 'implementation of the <= operator';
COMMENT ON OPERATOR gpu.<= (gpu.pbpath, gpu.pbpath) IS 'less than or equal';

CREATE FUNCTION gpu.pbpath_gt(gpu.pbpath, gpu.pbpath) RETURNS bool
	AS 'byteagt' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR gpu.> (FUNCTION = gpu.pbpath_gt, LEFTARG = gpu.pbpath, RIGHTARG = gpu.pbpath,
	COMMUTATOR = OPERATOR(gpu.<), NEGATOR = OPERATOR(gpu.<=), RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON FUNCTION gpu.pbpath_gt IS 'implementation of the > operator';
COMMENT ON OPERATOR gpu.> (gpu.pbpath, gpu.pbpath) IS 'greater than';

CREATE FUNCTION gpu.pbpath_ge(gpu.pbpath, gpu.pbpath) RETURNS bool
	AS 'byteage' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR gpu.>= (FUNCTION = gpu.pbpath_ge, LEFTARG = gpu.pbpath, RIGHTARG = gpu.pbpath,
	COMMUTATOR = OPERATOR(gpu.<=), NEGATOR = OPERATOR(gpu.<), RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON FUNCTION gpu.pbpath_ge IS 'implementation of the >= operator';
COMMENT ON OPERATOR gpu.>= (gpu.pbpath, gpu.pbpath) IS 'greater than or equal';

CREATE FUNCTION gpu.pbpath_cmp(gpu.pbpath, gpu.pbpath) RETURNS int
	AS 'byteacmp' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR CLASS gpu.pbpath_ops DEFAULT FOR TYPE gpu.pbpath USING btree AS
	OPERATOR 1 gpu.<, OPERATOR 2 gpu.<=, OPERATOR 3 gpu.=, OPERATOR 4 gpu.>=, OPERATOR 5 gpu.>,
	FUNCTION 1 gpu.pbpath_cmp(gpu.pbpath, gpu.pbpath);
COMMENT ON FUNCTION gpu.pbpath_cmp IS 'order of two paths';
COMMENT ON OPERATOR CLASS gpu.pbpath_ops USING btree IS 'sorting of paths';
COMMENT ON OPERATOR FAMILY gpu.pbpath_ops USING btree IS 'sorting of paths';

CREATE FUNCTION gpu.pbpath_hash(gpu.pbpath) RETURNS int
	AS 'hashvarlena' LANGUAGE internal STRICT IMMUTABLE PARALLEL SAFE;
CREATE OPERATOR CLASS gpu.pbpath_ops DEFAULT FOR TYPE gpu.pbpath USING hash AS
	OPERATOR 1 gpu.=, FUNCTION 1 gpu.pbpath_hash(gpu.pbpath);
COMMENT ON FUNCTION gpu.pbpath_hash IS 'hash of a path';
COMMENT ON OPERATOR CLASS gpu.pbpath_ops USING hash IS 'hashing of paths';
COMMENT ON OPERATOR FAMILY gpu.pbpath_ops USING hash IS 'hashing of paths';

CREATE FUNCTION gpu.pb_support(internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'gpu_pb_support' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION gpu.pb_support IS 'planner support for the protobuf functions';

-- A getter reads every tag of a message, so it costs about one operator for each field.

CREATE FUNCTION gpu.pb_text(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS text
	AS 'MODULE_PATHNAME', 'gpu_pb_text' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_text IS 'a string or enum field of a protobuf message';

CREATE FUNCTION gpu.pb_bytes(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_bytes' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bytes IS 'a bytes, string or message field of a protobuf message';

CREATE FUNCTION gpu.pb_bigint(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bigint
	AS 'MODULE_PATHNAME', 'gpu_pb_bigint' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bigint IS 'an integer or enum field of a protobuf message';

CREATE FUNCTION gpu.pb_numeric(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS numeric
	AS 'MODULE_PATHNAME', 'gpu_pb_numeric' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_numeric IS 'any number field of a protobuf message';

CREATE FUNCTION gpu.pb_float8(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS float8
	AS 'MODULE_PATHNAME', 'gpu_pb_float8' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_float8 IS 'a floating-point or integer field of a protobuf message';

CREATE FUNCTION gpu.pb_bool(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_bool' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bool IS 'a bool field of a protobuf message';

CREATE FUNCTION gpu.pb_has(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_has' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_has IS 'whether a protobuf message holds a field';

CREATE FUNCTION gpu.pb_timestamptz(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error',
		unit text DEFAULT NULL)
	RETURNS timestamptz
	AS 'MODULE_PATHNAME', 'gpu_pb_timestamptz' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_timestamptz IS 'a Timestamp of a protobuf message, or an integer that counts from 1970';

CREATE FUNCTION gpu.pb_count(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS int
	AS 'MODULE_PATHNAME', 'gpu_pb_count' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 20
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_count IS 'the number of elements that a protobuf path matches';

CREATE FUNCTION gpu.pb_text_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS text[]
	AS 'MODULE_PATHNAME', 'gpu_pb_text_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_text_array IS 'gpu.pb_text of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_bytes_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bytea[]
	AS 'MODULE_PATHNAME', 'gpu_pb_bytes_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bytes_array IS 'gpu.pb_bytes of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_bigint_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gpu_pb_bigint_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bigint_array IS 'gpu.pb_bigint of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_numeric_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS numeric[]
	AS 'MODULE_PATHNAME', 'gpu_pb_numeric_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_numeric_array IS 'gpu.pb_numeric of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_float8_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS float8[]
	AS 'MODULE_PATHNAME', 'gpu_pb_float8_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_float8_array IS 'gpu.pb_float8 of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_bool_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS bool[]
	AS 'MODULE_PATHNAME', 'gpu_pb_bool_array' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_bool_array IS 'gpu.pb_bool of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_timestamptz_array(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error',
		unit text DEFAULT NULL)
	RETURNS timestamptz[]
	AS 'MODULE_PATHNAME', 'gpu_pb_timestamptz_array' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_timestamptz_array IS 'gpu.pb_timestamptz of each element that a protobuf path matches';

CREATE FUNCTION gpu.pb_confluent_payload(msg bytea, on_error text DEFAULT 'error')
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'gpu_pb_confluent_payload' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_confluent_payload IS 'the protobuf message inside Confluent''s Kafka framing';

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

-- The library reads and writes this table as PostgreSQL does a catalog, and like a catalog anyone
-- may read it. The bigints count registrations: they say who had a file or a message's name first.
CREATE TABLE gpu.pb_files (
	owner gpu.pb_owner,
	file text COLLATE "C",
	created bigint NOT NULL,
	changed bigint NOT NULL,
	messages text[] NOT NULL,
	messages_created bigint[] NOT NULL,
	descriptor bytea NOT NULL,
	PRIMARY KEY (owner, file)
) USING heap;
GRANT SELECT ON gpu.pb_files TO PUBLIC;
COMMENT ON TABLE gpu.pb_files IS 'registered protobuf files, each as a FileDescriptorProto';
SELECT pg_catalog.pg_extension_config_dump('gpu.pb_files', '');

CREATE FUNCTION gpu.pb_files_changed() RETURNS trigger
	AS 'MODULE_PATHNAME', 'gpu_pb_files_changed' LANGUAGE c;
REVOKE EXECUTE ON FUNCTION gpu.pb_files_changed FROM PUBLIC;
COMMENT ON FUNCTION gpu.pb_files_changed IS 'makes sessions see restored protobuf files';
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON gpu.pb_files
	EXECUTE FUNCTION gpu.pb_files_changed();
ALTER TABLE gpu.pb_files ENABLE ALWAYS TRIGGER changed;
COMMENT ON TRIGGER changed ON gpu.pb_files IS 'makes sessions see restored protobuf files';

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

CREATE FUNCTION gpu.pb_to_jsonb(msg bytea, path gpu.pbpath, on_error text DEFAULT 'error')
	RETURNS jsonb
	AS 'MODULE_PATHNAME', 'gpu_pb_to_jsonb' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 500
	SUPPORT gpu.pb_support;
COMMENT ON FUNCTION gpu.pb_to_jsonb IS 'a protobuf message as canonical JSON';

CREATE FUNCTION gpu.pb_is_valid(msg bytea, path gpu.pbpath) RETURNS bool
	AS 'MODULE_PATHNAME', 'gpu_pb_is_valid' LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION gpu.pb_is_valid IS 'whether a protobuf message parses, and has its required fields';

CREATE FUNCTION gpu.pb_create_view(view text, rel regclass, col name, type text,
								   framing text DEFAULT 'none', on_error text DEFAULT 'error',
								   replace bool DEFAULT false)
	RETURNS void AS 'MODULE_PATHNAME', 'gpu_pb_create_view' LANGUAGE c;
COMMENT ON FUNCTION gpu.pb_create_view IS 'creates a view with a column for each field of a protobuf message';
CREATE FUNCTION gpu.why(query text)
RETURNS TABLE (relation regclass, operation text, offloaded boolean, reason text, hint text)
LANGUAGE c STRICT VOLATILE ROWS 4
AS 'MODULE_PATHNAME', 'gpu_why';
COMMENT ON FUNCTION gpu.why(text) IS
	'plans a query without running it, and says what would be offloaded and why not';

