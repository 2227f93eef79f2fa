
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
