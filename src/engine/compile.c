/*
 * compile.c
 *	  From a query's expressions to programs.
 */
#include <stdlib.h>

#include "engine/compile.h"

/* Shared nodes are compiled once for each use, so a small query could make an endless program. */
#define MAX_INSTRUCTIONS 16384

typedef struct Compiler
{
	const Stage *stage;
	Program program;
	uint32_t capacity;
	uint32_t depth;
	uint32_t pending;
} Compiler;

/* The results for less, equal and greater. */
static const uint8_t comparison_results[EXPR_OP_COUNT] = {
	[EXPR_LT] = 1, [EXPR_LE] = 3, [EXPR_GT] = 4, [EXPR_GE] = 6};

static void compile_node(Compiler *compiler, int32_t number);

static void
too_complex(Compiler *compiler)
{
	work_fail(compiler->stage->work, STATUS_UNSUPPORTED, "an expression is too large or too deep");
}

static uint32_t
emit(Compiler *compiler, Instruction instruction)
{
	Program *program = &compiler->program;

	if (program->length == compiler->capacity)
	{
		compiler->capacity = CORE_MAX(16, 2 * compiler->capacity);
		program->code = host_resize(program->code, compiler->capacity, sizeof(Instruction));
	}
	if (program->length == MAX_INSTRUCTIONS)
		too_complex(compiler);
	program->code[program->length] = instruction;
	program->can_fail |= instruction.opcode == OP_ARITHMETIC ||
						 instruction.opcode == OP_FLOAT_TO_INT || instruction.opcode == OP_NARROW ||
						 instruction.opcode == OP_PROTOBUF;
	return program->length++;
}

/* Makes a jump go to the next instruction to be emitted. */
static void
land(Compiler *compiler, uint32_t jump)
{
	compiler->program.code[jump].number = compiler->program.length - jump - 1;
}

static void
push(Compiler *compiler)
{
	emit(compiler, (Instruction){.opcode = OP_PUSH});
	if (compiler->depth >= PROGRAM_MAX_STACK)
		too_complex(compiler);
}

static bool
as_constant(const Query *query, const ExprNode *node, Value *value)
{
	if (node->op == EXPR_NULL)
		*value = value_null();
	else if (node->op != EXPR_CONST)
		return false;
	else if (node->type == VALUE_STRING)
		*value = value_string(query->device_constants + node->number, node->length);
	else
		*value = value_int(node->number);
	return true;
}

static void
compile_operator(Compiler *compiler, const ExprNode *node, Instruction instruction)
{
	const Query *query = compiler->stage->query;

	instruction.type = node_type(query, node->args[0]);
	compile_node(compiler, node->args[0]);
	if (node->args[1] != NO_NODE &&
		!as_constant(query, &query->nodes[node->args[1]], &instruction.constant))
	{
		push(compiler);
		compiler->depth++;
		compile_node(compiler, node->args[1]);
		compiler->depth--;
		instruction.pops = true;
	}
	emit(compiler, instruction);
}

static void
compile_column(Compiler *compiler, const ExprNode *node)
{
	const Stage *stage = compiler->stage;
	Instruction read = {.opcode = OP_COLUMN, .number = node->number};

	if ((node->op == EXPR_COLUMN) != (stage->aggregates == NULL))
	{
		work_fail(stage->work, STATUS_BAD_REQUEST, "an expression mixes rows and groups");
		return;
	}
	if (node->op == EXPR_AGGREGATE)
		read.number = stage->aggregates[node->number].column + (node->detail == PART_SUM_HIGH);
	emit(compiler, read);
	if (node->op == EXPR_AGGREGATE && node->detail == PART_VALUE &&
		stage->aggregates[node->number].may_be_wide)
	{
		push(compiler);
		read.number++;
		emit(compiler, read);
		emit(compiler, (Instruction){.opcode = OP_NARROW, .pops = true});
	}
}

static void
compile_logic(Compiler *compiler, const ExprNode *node)
{
	uint8_t decides = node->op == EXPR_OR;

	compile_node(compiler, node->args[0]);

	uint32_t jump = emit(compiler, (Instruction){.opcode = OP_LOGIC_FIRST, .detail = decides});

	if (++compiler->pending > PROGRAM_MAX_PENDING)
		too_complex(compiler);
	compile_node(compiler, node->args[1]);
	compiler->pending--;
	emit(compiler, (Instruction){.opcode = OP_LOGIC_SECOND, .detail = decides});
	land(compiler, jump);
}

static void
compile_choice(Compiler *compiler, const ExprNode *node)
{
	bool is_if = node->op == EXPR_IF;

	compile_node(compiler, node->args[0]);

	uint32_t jump =
		emit(compiler, (Instruction){.opcode = is_if ? OP_JUMP_UNLESS_TRUE : OP_JUMP_UNLESS_NULL});

	compile_node(compiler, node->args[1]);
	if (is_if)
	{
		uint32_t to_else = jump;

		jump = emit(compiler, (Instruction){.opcode = OP_JUMP});
		land(compiler, to_else);
		compile_node(compiler, node->args[2]);
	}
	land(compiler, jump);
}

/* The instruction for an operator that evaluates all its operands. */
static Instruction
operator_instruction(const Query *query, const ExprNode *node)
{
	switch ((ExprOp) node->op)
	{
		case EXPR_EQ:
		case EXPR_NE:
			return (Instruction){.opcode = OP_EQUAL, .detail = node->op == EXPR_EQ};
		case EXPR_LT:
		case EXPR_LE:
		case EXPR_GT:
		case EXPR_GE:
			return (Instruction){.opcode = OP_COMPARE, .detail = comparison_results[node->op]};
		case EXPR_NOT_DISTINCT:
			return (Instruction){.opcode = OP_NOT_DISTINCT};
		case EXPR_IS_NULL:
			return (Instruction){.opcode = OP_IS_NULL};
		case EXPR_NOT:
			return (Instruction){.opcode = OP_NOT};
		case EXPR_LIKE:
			return (Instruction){.opcode = OP_LIKE, .detail = node->detail};
		case EXPR_REVERSE:
			return (Instruction){.opcode = OP_REVERSE, .detail = node->detail};
		case EXPR_PROTOBUF:
			return (Instruction){
				.opcode = OP_PROTOBUF, .detail = node->detail, .number = node->number != 0};
		default:
			if (node->type == node_type(query, node->args[0]))
				return (Instruction){
					.opcode = OP_ARITHMETIC, .detail = node->detail, .number = node->op};
			return (Instruction){.opcode =
									 node->type == VALUE_INT ? OP_FLOAT_TO_INT : OP_INT_TO_FLOAT,
								 .detail = node->detail};
	}
}

static void
compile_node(Compiler *compiler, int32_t number)
{
	const Query *query = compiler->stage->query;
	const ExprNode *node = &query->nodes[number];
	Instruction constant = {.opcode = OP_CONST};

	if (work_failed(compiler->stage->work))
		return;
	if (as_constant(query, node, &constant.constant))
		emit(compiler, constant);
	else if (node->args[0] == NO_NODE)
		compile_column(compiler, node);
	else if (node->op == EXPR_AND || node->op == EXPR_OR)
		compile_logic(compiler, node);
	else if (node->op == EXPR_IF || node->op == EXPR_COALESCE)
		compile_choice(compiler, node);
	else
		compile_operator(compiler, node, operator_instruction(query, node));
}

static Program
finish(Compiler *compiler)
{
	emit(compiler, (Instruction){.opcode = OP_RETURN});

	Program program = compiler->program;
	size_t bytes = program.length * sizeof(Instruction);

	program.code = memcpy(work_host(compiler->stage->work, bytes), program.code, bytes);
	free(compiler->program.code);
	return program;
}

Program
compile(const Stage *stage, int32_t node)
{
	Compiler compiler = {.stage = stage};

	compile_node(&compiler, node);
	return finish(&compiler);
}

Program
compile_codes(const Stage *stage, uint32_t column)
{
	Compiler compiler = {.stage = stage};

	emit(&compiler, (Instruction){.opcode = OP_CODE, .number = column});
	return finish(&compiler);
}

bool
program_equal(Program a, Program b)
{
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): an Instruction has no padding */
	return a.length == b.length && memcmp(a.code, b.code, a.length * sizeof(Instruction)) == 0;
}

const Instruction *
program_upload(Work *work, Program program)
{
	return work_upload(work, program.code, program.length * sizeof(Instruction));
}

bool
compile_filter(Stage *stage, int32_t node)
{
	if (node == NO_NODE)
		return false;

	Program program = compile(stage, node);

	stage->input.filter = program_upload(stage->work, program);
	return program.can_fail;
}

EvaluateStep
compile_list(const Stage *stage, const int32_t *nodes, uint32_t count, bool *can_fail)
{
	const Instruction **programs = work_host(stage->work, count * sizeof(Instruction *));

	*can_fail = false;
	for (uint32_t i = 0; i < count; i++)
	{
		Program program = compile(stage, nodes[i]);

		programs[i] = program_upload(stage->work, program);
		*can_fail |= program.can_fail;
	}
	return (EvaluateStep){.input = stage->input,
						  .programs =
							  work_upload(stage->work, programs, count * sizeof(Instruction *)),
						  .n_programs = count};
}
