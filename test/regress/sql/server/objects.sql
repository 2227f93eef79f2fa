-- Every object of the extension has a comment, and is in schema gpu if it is in any.
CREATE TEMP VIEW members AS
SELECT type, schema, identity, obj_description(objid, classid::regclass::name) AS comment
  FROM pg_depend, pg_identify_object(classid, objid, 0)
 WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_gpu')
   -- From PostgreSQL 17, array types and tables' row types are listed too.
   AND NOT EXISTS (SELECT FROM pg_depend part
                    WHERE (part.classid, part.objid, part.deptype)
                        = (pg_depend.classid, pg_depend.objid, 'i'));

SELECT array_agg(type) @> '{schema,function,aggregate,type,table,view}' AS finds_them FROM members;
SELECT type, identity FROM members WHERE coalesce(comment, '') = '' OR schema <> 'gpu' ORDER BY 2;

BEGIN;
COMMENT ON VIEW gpu.devices IS NULL;
SELECT type, identity FROM members WHERE comment IS NULL;
ROLLBACK;
DROP VIEW members;
