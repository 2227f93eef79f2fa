/*
 * compile.c
 *	  From a query's expressions to programs.
 */
#include <stdlib.h>

#include "engine/compile.h"
#include "engine/getters.h"
#include "engine/tables.h"

typedef struct Compiler
{
	const Stage *stage;
	Program program;
	uint32_t capacity;
	uint32_t depth;
	uint32_t pending;
} Compiler;

/* Operators whose instruction needs only their detail and number. */
static const uint8_t plain_opcodes[EXPR_OP_COUNT] = {
	[EXPR_NOT_DISTINCT] = OP_NOT_DISTINCT,
	[EXPR_IS_NULL] = OP_IS_NULL,
	[EXPR_NOT] = OP_NOT,
	[EXPR_ROUND] = OP_ROUND,
	[EXPR_LIKE] = OP_LIKE,
	[EXPR_REVERSE] = OP_REVERSE,
	[EXPR_LENGTH] = OP_LENGTH,
	[EXPR_SKIP] = OP_SKIP,
	[EXPR_TAKE] = OP_TAKE,
	[EXPR_STARTS_WITH] = OP_STARTS_WITH,
	[EXPR_TRIM] = OP_TRIM,
	[EXPR_DATETIME] = OP_DATETIME,
	[EXPR_POSITION] = OP_POSITION,
	[EXPR_SPLIT_PART] = OP_SPLIT_PART,
	[EXPR_CONCAT] = OP_CONCAT,
	[EXPR_REVERSE_UTF8] = OP_REVERSE_UTF8,
	[EXPR_SORT_KEY] = OP_SORT_KEY,
	[EXPR_PROTOBUF] = OP_PROTOBUF,
	[EXPR_PROTOBUF_LIST] = OP_PROTOBUF_ARRAY,
	[EXPR_UNFRAME] = OP_UNFRAME,
	[EXPR_LIST_CONTAINS] = OP_ARRAY_CONTAINS,
	[EXPR_LIST_LENGTH] = OP_ARRAY_LENGTH,
};

static void compile_node(Compiler *compiler, int32_t number);
static void compile_array(Compiler *compiler, int32_t number);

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
	if (program->length == QUERY_MAX_STEPS)
		too_complex(compiler);
	program->code[program->length] = instruction;
	program->can_fail |= instruction.opcode >= OP_FIRST_FALLIBLE;
	program->heavy |= !instruction_is_light(&instruction);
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
	if (node->op != EXPR_CONST && node->op != EXPR_NULL)
		return false;
	*value = entry_value(constant_entry(node), (ValueType) node->type, query->device_constants);
	return true;
}

static void
compile_operator(Compiler *compiler, const ExprNode *node, Instruction instruction)
{
	const Query *query = compiler->stage->query;
	Instruction shared_walk;

	instruction.type = node_type(query, node->args[0]);
	if (node->op == EXPR_LIST_CONTAINS || node->op == EXPR_LIST_LENGTH)
	{
		instruction.type = element_type(query, node->args[0]);
		compile_array(compiler, node->args[0]);
	}
	else
		compile_node(compiler, node->args[0]);
	if (getter_shares_walk(query, node, &shared_walk))
		emit(compiler, shared_walk);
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

/* A sum may lie in two columns, which one more instruction puts together. */
static void
compile_aggregate(Compiler *compiler, const ExprNode *node)
{
	const Stage *stage = compiler->stage;
	AggregateColumn found = stage->aggregates[node->number];
	bool of_ints = is_int_sum(stage->query, &stage->query->aggregates[node->number]);
	bool second = node->detail == PART_SUM_HIGH || node->detail == PART_SUM_CARRY;
	Instruction read = {.opcode = OP_COLUMN, .number = found.column + second};
	bool widens = of_ints && node->type == VALUE_NUMERIC;

	if (node->detail == PART_SUM_CARRY && (of_ints || !found.may_be_wide))
		read = (Instruction){.opcode = OP_CONST, .constant = value_int(0)};
	emit(compiler, read);
	if (widens || (node->detail == PART_VALUE && found.may_be_wide))
	{
		push(compiler);
		read.number++;
		emit(compiler, read);
		emit(compiler, (Instruction){.opcode = widens	 ? OP_WIDEN
											   : of_ints ? OP_NARROW
														 : OP_NO_CARRY,
									 .pops = true});
	}
}

static void
compile_leaf(Compiler *compiler, const ExprNode *node)
{
	const Stage *stage = compiler->stage;
	bool reads_rows = node->op == EXPR_COLUMN || node->op == EXPR_CODE;

	if (node->op == EXPR_FAIL || node->op == EXPR_TRAP)
		emit(compiler,
			 (Instruction){.opcode = OP_FAULT,
						   .number = node->op == EXPR_FAIL ? FAULT_ROW
														   : FAULT_FIRST_TRAP << node->number});
	else if (reads_rows != (stage->aggregates == NULL))
		work_fail(stage->work, STATUS_BAD_REQUEST, "an expression mixes rows and groups");
	else if (reads_rows && node->number >= stage->input.source.n_columns)
		work_fail(stage->work, STATUS_BAD_REQUEST, "an expression reads a later expansion");
	else if (node->op == EXPR_AGGREGATE)
		compile_aggregate(compiler, node);
	else
	{
		emit(compiler, (Instruction){.opcode = node->op == EXPR_CODE ? OP_CODE : OP_COLUMN,
									 .number = node->number});
		if (node->op == EXPR_COLUMN && stage->columns[node->number].bounds.unfit)
			emit(compiler, (Instruction){.opcode = OP_CHECK_FIT});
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
operator_instruction(const Stage *stage, int32_t number)
{
	const ExprNode *node = &stage->query->nodes[number];

	if (plain_opcodes[node->op] != OP_RETURN)
		return (Instruction){
			.opcode = plain_opcodes[node->op], .detail = node->detail, .number = node->number};
	if (node->op == EXPR_EQ || node->op == EXPR_NE)
		return (Instruction){.opcode = OP_EQUAL, .detail = node->op == EXPR_EQ};
	if (comparison_results((ExprOp) node->op) != 0)
		return (Instruction){.opcode = OP_COMPARE, .detail = comparison_results((ExprOp) node->op)};
	if (node->op == EXPR_SEARCH || node->op == EXPR_ELEMENT)
		return (Instruction){.opcode = node->op == EXPR_SEARCH ? OP_SEARCH : OP_ELEMENT,
							 .constant = table_constant(stage, number)};
	if (node->type != node_type(stage->query, node->args[0]))
		return (Instruction){.opcode = OP_CAST, .detail = node->detail, .number = node->type};
	return (Instruction){.opcode = OP_ARITHMETIC, .detail = node->detail, .number = node->op};
}

/* A getter; an EXPR_PROTOBUF_LIST only as far as the array of core/array.h. */
static void
compile_array(Compiler *compiler, int32_t number)
{
	compile_operator(compiler, &compiler->stage->query->nodes[number],
					 operator_instruction(compiler->stage, number));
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
		compile_leaf(compiler, node);
	else if (node->op == EXPR_AND || node->op == EXPR_OR)
		compile_logic(compiler, node);
	else if (node->op == EXPR_IF || node->op == EXPR_COALESCE)
		compile_choice(compiler, node);
	else if (node->op == EXPR_PROTOBUF_LIST)
	{
		compile_array(compiler, number);
		emit(compiler,
			 (Instruction){.opcode = OP_ARRAY_TO_LIST, .type = element_type(query, number)});
	}
	else
		compile_operator(compiler, node, operator_instruction(compiler->stage, number));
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
compile_codes(const Stage *stage, int32_t node)
{
	Compiler compiler = {.stage = stage};

	emit(&compiler, (Instruction){.opcode = OP_CODE, .number = stage->query->nodes[node].number});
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

	if (stage->nodes != NULL)
		stage->input.strip_filter = compile_for_strips(stage, node);
	stage->input.filter = program_upload(stage->work, program);
	stage->input.light_filter = !program.heavy;
	return program.can_fail;
}

static EvaluateStep
compile_each(const Stage *stage, void (*compile_one)(Compiler *, int32_t), const int32_t *nodes,
			 uint32_t count, bool *can_fail)
{
	const Instruction **programs = work_host(stage->work, count * sizeof(Instruction *));
	bool light = true;

	*can_fail = false;
	for (uint32_t i = 0; i < count; i++)
	{
		Compiler compiler = {.stage = stage};

		compile_one(&compiler, nodes[i]);

		Program program = finish(&compiler);

		programs[i] = program_upload(stage->work, program);
		*can_fail |= program.can_fail;
		light &= !program.heavy;
	}
	return (EvaluateStep){.input = stage->input,
						  .programs =
							  work_upload(stage->work, programs, count * sizeof(Instruction *)),
						  .n_programs = count,
						  .light = light};
}

EvaluateStep
compile_list(const Stage *stage, const int32_t *nodes, uint32_t count, bool *can_fail)
{
	return compile_each(stage, compile_node, nodes, count, can_fail);
}

EvaluateStep
compile_arrays(const Stage *stage, const int32_t *nodes, uint32_t count)
{
	bool can_fail;

	return compile_each(stage, compile_array, nodes, count, &can_fail);
}
