/*
 * pb_claims.c
 *	  Since when a role has had each of its protobuf messages' names.
 */
#include "postgres.h"

#include "protobuf/catalog/pb_claims.h"

int64 *
pb_earlier_claims(const PbPool *pool, List *rows)
{
	int64 *since = pb_allocate(pool->types.count * sizeof(int64));
	ListCell *row;
	ListCell *cell;

	foreach (row, rows)
		foreach (cell, ((PbRow *) lfirst(row))->claims)
		{
			const PbClaim *claim = lfirst(cell);
			const PbTypeDef *type = pb_type_by_name(pool, claim->message);

			if (type != NULL)
				since[type->position] = claim->since;
		}
	return since;
}

List *
pb_make_claims(const PbFile *file, const int64 *earlier, int64 now)
{
	List *claims = NIL;

	for (uint32 i = 0; i < file->types.count; i++)
	{
		const PbTypeDef *type = file->types.items[i];
		int64 since = earlier[pb_type_by_name(type->pool, type->name)->position];

		if (type->is_enum || type->is_map_entry)
			continue;

		PbClaim *claim = palloc(sizeof(PbClaim));

		*claim = (PbClaim){type->name, since != 0 ? since : now};
		claims = lappend(claims, claim);
	}
	return claims;
}
