/*
 * getters.c
 *	  The instructions that speed up a protobuf getter: a walk that it shares with others of its
 *	  message (core/protobuf/pb_shared.h), and a shortcut (core/protobuf/pb_shortcut.h).
 */
#include "engine/expr/getters.h"

/* NULL unless the node is a getter and has one. */
static const uint8_t *
getter_path(const Query *query, const ExprNode *node)
{
	if ((node->op != EXPR_PROTOBUF && node->op != EXPR_PROTOBUF_LIST) ||
		query->nodes[node->args[1]].op == EXPR_NULL)
		return NULL;
	return query->constants + query->nodes[node->args[1]].number;
}

/* The bits of the fields that a node reads from its message; 0 unless it is a getter of a few. */
static uint32_t
getter_fields(const Query *query, const ExprNode *node)
{
	const uint8_t *path = getter_path(query, node);
	uint32_t numbers[PB_SHARED_SPANS];
	uint32_t fields = 0;

	if (path == NULL)
		return 0;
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

bool
getter_has_shortcut(const Query *query, const ExprNode *getter, Instruction *instruction)
{
	const uint8_t *path = getter_path(query, getter);

	*instruction = (Instruction){.opcode = OP_SHORTCUT};
	return path != NULL &&
		   pb_shortcut_make(path, (PbGetter) getter->detail, &instruction->shortcut);
}
