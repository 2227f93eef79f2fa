-- Anyone may insert the rows of a dump, and gets no more than gpu.cache or gpu.pb_register would give.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/include/pb_build.sql
\i :source/include/pb_descriptors.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_first;
CREATE ROLE regress_second;
GRANT USAGE ON SCHEMA pb TO PUBLIC;
CREATE SCHEMA closed;
CREATE TABLE closed.theirs (n int);
CREATE TABLE mine (n int, m int);
CREATE VIEW seen AS TABLE mine;
ALTER TABLE mine OWNER TO regress_first;

SET ROLE regress_first;
INSERT INTO gpu.registration_dump VALUES ('public.mine');
RESET ROLE;
GRANT EXECUTE ON FUNCTION gpu.cache TO regress_first;
SET ROLE regress_first;
CREATE TEMP TABLE brief (n int);
COPY gpu.registration_dump (relation, columns) FROM stdin;
closed.theirs	\N
closed.missing	\N
public.seen	\N
brief	\N
public.mine	{m}
public.mine	{n,NULL}
\.
INSERT INTO gpu.registration_dump VALUES (NULL);
RESET ROLE;
TABLE gpu.registrations;
TABLE gpu.registration_dump;

-- A row of gpu.pb_files for a file whose one message is PACKAGE.M. Its other columns are forged.
CREATE FUNCTION pb.dumped(owner text, file text, package text, field text, moment bigint DEFAULT 1,
						  import bytea DEFAULT NULL) RETURNS gpu.pb_files
	RETURN (owner::gpu.pb_owner, file, moment, moment, ARRAY[package || '.M', 'forged.M'],
			ARRAY[moment, moment],
			gpu.pb_bytes(pb.file(file, package, 'proto3', VARIADIC array_remove(
				ARRAY[pb.message('M', pb.fields(field)), import], NULL)), '1:bytes'))::gpu.pb_files;
CREATE VIEW pb.stored AS
	SELECT owner, file, created, changed, messages, messages_created FROM gpu.pb_list_files() ORDER BY file, created;
GRANT SELECT ON pb.stored TO PUBLIC;

SET ROLE regress_first;
SELECT gpu.pb_register(pb.file('a.proto', 'a', 'proto3', pb.message('M', pb.fields('int32 first = 1'))));
SET ROLE regress_second;
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_first', 'a.proto', 'a', 'int32 second = 1');
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_nobody', 'b.proto', 'b', 'int32 n = 1');
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'a.proto', 'a', 'int32 second = 1', -5);
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'b.proto', 'b', 'int32 n = 1', 9223372036854775807);
RESET ROLE;
TABLE pb.stored;
SELECT gpu.pb_to_jsonb(pb.int(1, 7), 'a.M');

-- What is not a file of that name is passed over, as is a file that would break its owner's others.
SET ROLE regress_second;
INSERT INTO gpu.pb_files VALUES ('regress_second', 'c.proto', 1, 1, '{}', '{}', '\x0aff');
INSERT INTO gpu.pb_files VALUES ('regress_second', 'c.proto', 1, 1, '{NULL}', '{}', pb.string(1, 'd.proto'));
SELECT gpu.pb_register(pb.file('c.proto', 'c', 'proto3', pb.import('b.proto'), pb.message('M', pb.fields('.b.M b = 1'))));
COPY gpu.pb_files FROM stdin;
regress_second	b.proto	1	1	{}	{}	\\x0a07622e70726f746f
\.
SELECT gpu.pb_to_jsonb(pb.bytes(1, pb.int(1, 7)), 'c.M');

-- An inserted file waits for its import, but not beyond a rollback or a change of role.
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'e.proto', 'e', '.f.M f = 1', 1, pb.import('f.proto'));
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'd.proto', 'd', 'int32 n = 1');
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'f.proto', 'f', 'int32 n = 1');
BEGIN;
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'undone.proto', 'u', '.g.M g = 1');
ROLLBACK;
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'g.proto', 'g', 'int32 n = 1');
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'left.proto', 'l', '.h.M h = 1');
RESET ROLE;
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'h.proto', 'h', 'int32 n = 1');
SELECT string_agg(file, ' ') FROM pb.stored;
TABLE gpu.pb_files;

BEGIN;
REVOKE EXECUTE ON FUNCTION gpu.pb_register FROM PUBLIC;
SET ROLE regress_second;
INSERT INTO gpu.pb_files SELECT * FROM pb.dumped('regress_second', 'i.proto', 'i', 'int32 n = 1');
ROLLBACK;

-- Anyone's script may refresh every materialized view. That neither locks nor empties a store.
BEGIN;
SET LOCAL ROLE regress_second;
REFRESH MATERIALIZED VIEW gpu.registration_store WITH NO DATA;
REFRESH MATERIALIZED VIEW CONCURRENTLY gpu.pb_file_store;
SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND relation::regclass::text ~ '_store$';
COMMIT;
SELECT (SELECT count(*) FROM gpu.registration_store), (SELECT count(*) FROM gpu.pb_file_store);

-- No other table can use the carriers' access method to lose rows.
CREATE TABLE pb.pb_files (n int) USING pg_gpu_carrier;
INSERT INTO pb.pb_files VALUES (1);
ALTER TABLE pb.pb_files SET ACCESS METHOD heap;
INSERT INTO pb.pb_files VALUES (1) RETURNING n;

SELECT count(gpu.pb_unregister(file)) FROM (SELECT file FROM pb.stored ORDER BY file !~ '^[ce]') files;
SET client_min_messages = warning;
DROP SCHEMA pb, closed CASCADE;
DROP OWNED BY regress_first CASCADE;
DROP ROLE regress_first, regress_second;
