/*
 * getters.c
 *	  Finding the protobuf getters that can share a walk over their message: see
 *	  core/protobuf/pb_shared.h.
 */
#include "engine/expr/getters.h"

/* The bits of the fields that a node reads from its message; 0 unless it is a getter of a few. */
static uint32_t
getter_fields(const Query *query, const ExprNode *node)
{
	uint32_t numbers[PB_SHARED_SPANS];
	uint32_t fields = 0;

	if ((node->op != EXPR_PROTOBUF && node->op != EXPR_PROTOBUF_LIST) ||
		query->nodes[node->args[1]].op == EXPR_NULL)
		return 0;

	const uint8_t *path = query->constants + query->nodes[node->args[1]].number;

	for (uint32_t i = pb_path_outer_fields(path, numbers, PB_SHARED_SPANS); i-- > 0;)
		fields |= pb_shared_bit(numbers[i]);
	return fields;
}

bool
getter_shares_walk(const Query *query, const ExprNode *getter, Instruction *instruction)
{
	int32_t message = getter->args[0];
	uint32_t fields = getter_fields(query, getter);
	uint32_t wanted = 0;
	uint32_t n_sharing = 0;
	bool comes_first = true;

	for (uint32_t n = 0; n < query->n_nodes && fields != 0; n++)
	{
		const ExprNode *other = &query->nodes[n];
		bool is_getter = other->op == EXPR_PROTOBUF || other->op == EXPR_PROTOBUF_LIST;

		if (is_getter && other->args[0] == message)
		{
			wanted |= getter_fields(query, other);
			n_sharing++;
		}
		comes_first &= !is_getter || other->args[0] >= message;
	}
	*instruction = (Instruction){.opcode = OP_SHARED_WALK,
								 .detail = comes_first ? 0 : PB_SHARED_WALKS - 1,
								 .number = fields,
								 .constant = value_int(wanted)};
	return n_sharing > 1;
}
