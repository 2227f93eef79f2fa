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
