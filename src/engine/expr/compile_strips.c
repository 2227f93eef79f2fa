/*
 * compile_strips.c
 *	  From an expression that facts.c has cleared to a program for core/eval/strip.h.
 */
#include "engine/expr/compile.h"
#include "engine/expr/constant_tables.h"

/* Longer expressions are left to the evaluator of rows. */
#define MAX_STRIP_INSTRUCTIONS 256

typedef struct StripCompiler
{
	const Rows *rows;
	StripInstruction code[MAX_STRIP_INSTRUCTIONS];
	uint32_t length;
	uint32_t depth;
	uint32_t tests;
	bool failed;
} StripCompiler;

/* A node, and what must be done to it to make it comparable with the other operand. */
typedef struct Term
{
	int32_t node;
	uint64_t factor;
	bool float_key;
} Term;

static void compile_node(StripCompiler *compiler, int32_t number);

static void
emit(StripCompiler *compiler, StripInstruction instruction)
{
	compiler->failed |= compiler->length == MAX_STRIP_INSTRUCTIONS;
	if (!compiler->failed)
		compiler->code[compiler->length++] = instruction;
	compiler->depth += (instruction.opcode == STRIP_PUSH) - (instruction.operand == OPERAND_STACK);
	compiler->tests += (instruction.opcode == STRIP_TEST) - (instruction.opcode == STRIP_CHOOSE);
	compiler->failed |= compiler->depth > STRIP_MAX_STACK || compiler->tests > STRIP_MAX_TESTS;
}

static void
emit_with_constant(StripCompiler *compiler, StripOpcode opcode, uint16_t detail, uint64_t constant)
{
	emit(compiler, (StripInstruction){.opcode = opcode,
									  .operand = OPERAND_CONSTANT,
									  .detail = detail,
									  .constant = constant});
}

static Term
plain(int32_t node)
{
	return (Term){node, 1, false};
}

static void
compile_term(StripCompiler *compiler, Term term)
{
	compile_node(compiler, term.node);
	if (term.factor != 1)
		emit_with_constant(compiler, STRIP_MULTIPLY, 0, term.factor);
	if (term.float_key)
		emit(compiler, (StripInstruction){.opcode = STRIP_FLOAT_KEY});
}

/* False unless the node is a column plus or minus a constant, or a constant minus a column. */
static bool
as_shifted_column(const Rows *rows, int32_t number, StripInstruction *instruction)
{
	const ExprNode *nodes = rows->query->nodes;
	const ExprNode *node = &nodes[number];

	if (node->op != EXPR_ADD && node->op != EXPR_SUBTRACT)
		return false;

	int side = nodes[node->args[0]].op == EXPR_CONST;
	uint32_t scale = rows->nodes[number].bounds.max_scale;
	const ExprNode *constant = &nodes[node->args[!side]];

	if (!is_column(&nodes[node->args[side]]) || constant->op != EXPR_CONST ||
		rows->nodes[node->args[side]].bounds.max_scale != scale)
		return false;

	uint64_t shift =
		(uint64_t) constant->number *
		(uint64_t) power_of_ten(scale - rows->nodes[node->args[!side]].bounds.max_scale);
	bool subtracts = node->op == EXPR_SUBTRACT;

	*instruction =
		(StripInstruction){.operand = subtracts && side == 1 ? OPERAND_DIFFERENCE : OPERAND_SUM,
						   .number = nodes[node->args[side]].number,
						   .constant = subtracts && side == 0 ? 0 - shift : shift};
	return true;
}

/* Can an instruction have it as its operand, with no use of the stack? */
static bool
is_simple(const Rows *rows, int32_t number)
{
	return rows->query->nodes[number].args[0] == NO_NODE ||
		   as_shifted_column(rows, number, &(StripInstruction){0});
}

/* Returns an instruction, lacking its opcode, that has the term as its operand. */
static StripInstruction
compile_operand(StripCompiler *compiler, Term term)
{
	const ExprNode *node = &compiler->rows->query->nodes[term.node];
	StripInstruction shifted;

	if (node->op == EXPR_NULL)
		return (StripInstruction){.operand = OPERAND_NULL};
	if (node->op == EXPR_CONST)
		return (StripInstruction){.operand = OPERAND_CONSTANT,
								  .constant = term.float_key
												  ? strip_float_key((uint64_t) node->number)
												  : (uint64_t) node->number * term.factor};
	if (node->args[0] == NO_NODE && term.factor == 1 && !term.float_key)
		return (StripInstruction){.operand = OPERAND_COLUMN, .number = node->number};
	if (term.factor == 1 && as_shifted_column(compiler->rows, term.node, &shifted))
		return shifted;
	compile_term(compiler, term);
	emit(compiler, (StripInstruction){.opcode = STRIP_PUSH});
	return (StripInstruction){.operand = OPERAND_STACK};
}

static void
compile_binary(StripCompiler *compiler, const ExprNode *node, StripOpcode opcode, uint16_t detail)
{
	const Rows *rows = compiler->rows;
	Term terms[2] = {plain(node->args[0]), plain(node->args[1])};
	uint32_t scales[2] = {rows->nodes[terms[0].node].bounds.max_scale,
						  rows->nodes[terms[1].node].bounds.max_scale};

	for (int i = 0;
		 i < 2 && (opcode == STRIP_ADD || opcode == STRIP_SUBTRACT || opcode == STRIP_COMPARE); i++)
	{
		terms[i].factor = power_of_ten(CORE_MAX(scales[0], scales[1]) - scales[i]);
		terms[i].float_key = node_type(rows->query, terms[i].node) == VALUE_FLOAT;
	}

	/* A chain leans left. Taken from that end, any length needs one place on the stack. */
	bool swap =
		(opcode == STRIP_LOGIC || opcode == STRIP_ADD || opcode == STRIP_MULTIPLY) &&
		(rows->query->nodes[node->args[0]].op == node->op || is_simple(rows, node->args[0])) &&
		!is_simple(rows, node->args[1]);
	StripInstruction instruction = compile_operand(compiler, terms[swap ? 0 : 1]);

	instruction.opcode = opcode;
	instruction.detail = detail;
	compile_term(compiler, terms[swap ? 1 : 0]);
	emit(compiler, instruction);
}

static void
compile_if(StripCompiler *compiler, const ExprNode *node)
{
	StripInstruction choose = compile_operand(compiler, plain(node->args[2]));

	choose.opcode = STRIP_CHOOSE;
	compile_node(compiler, node->args[0]);
	emit(compiler, (StripInstruction){.opcode = STRIP_TEST});
	compile_node(compiler, node->args[1]);
	emit(compiler, choose);
}

static void
compile_unary(StripCompiler *compiler, int32_t number)
{
	const ExprNode *node = &compiler->rows->query->nodes[number];

	compile_node(compiler, node->args[0]);
	if (node->op == EXPR_IS_NULL)
		emit(compiler, (StripInstruction){.opcode = STRIP_IS_NULL});
	else if (node->op == EXPR_NOT)
		emit_with_constant(compiler, STRIP_COMPARE, comparison_results(EXPR_EQ), 0);
	else if (node->op == EXPR_NEGATE)
		emit_with_constant(compiler, STRIP_MULTIPLY, 0, UINT64_MAX);
	else if (node->op == EXPR_ELEMENT)
		emit(compiler, (StripInstruction){
						   .opcode = STRIP_ELEMENT,
						   .number = node->length,
						   .table = (const Value *) table_constant(compiler->rows, number).bytes});
}

static void
compile_entry_values(StripCompiler *compiler, const EntryValues *known)
{
	compile_node(compiler, known->column);
	if (known->shorts == NULL)
	{
		emit(compiler, (StripInstruction){.opcode = STRIP_ELEMENT,
										  .number = known->count,
										  .table = known->values});
		return;
	}
	emit(compiler, (StripInstruction){
					   .opcode = STRIP_SHORT, .number = known->count, .shorts = known->shorts});
	if (known->range.min != 0)
		emit_with_constant(compiler, STRIP_ADD, 0, (uint64_t) known->range.min);
}

static void
compile_node(StripCompiler *compiler, int32_t number)
{
	static const uint8_t opcodes[EXPR_OP_COUNT] = {
		[EXPR_ADD] = STRIP_ADD,			  [EXPR_SUBTRACT] = STRIP_SUBTRACT,
		[EXPR_MULTIPLY] = STRIP_MULTIPLY, [EXPR_DIVIDE] = STRIP_DIVIDE,
		[EXPR_MODULO] = STRIP_MODULO,	  [EXPR_AND] = STRIP_LOGIC,
		[EXPR_OR] = STRIP_LOGIC,		  [EXPR_COALESCE] = STRIP_COALESCE,
	};
	const ExprNode *node = &compiler->rows->query->nodes[number];
	const EntryValues *known = entry_values_of(compiler->rows->query, number);

	if (compiler->failed)
		return;
	if (known != NULL)
		compile_entry_values(compiler, known);
	else if (is_simple(compiler->rows, number))
	{
		StripInstruction load = compile_operand(compiler, plain(number));

		load.opcode = STRIP_LOAD;
		emit(compiler, load);
	}
	else if (node->args[1] == NO_NODE)
		compile_unary(compiler, number);
	else if (node->op == EXPR_IF)
		compile_if(compiler, node);
	else if (comparison_results((ExprOp) node->op) != 0)
		compile_binary(compiler, node, STRIP_COMPARE, comparison_results((ExprOp) node->op));
	else
		compile_binary(compiler, node, (StripOpcode) opcodes[node->op], node->op == EXPR_OR);
}

const StripInstruction *
strip_program(const Rows *rows, const int32_t *nodes, uint32_t count)
{
	StripCompiler compiler = {.rows = rows};

	for (uint32_t i = 0; i < count; i++)
	{
		compiler.failed |= !rows->nodes[nodes[i]].in_strips;
		if (i > 0)
			emit(&compiler, (StripInstruction){.opcode = STRIP_PUSH});
		compile_node(&compiler, nodes[i]);
		if (i > 0)
			emit(&compiler, (StripInstruction){.opcode = STRIP_LOGIC, .operand = OPERAND_STACK});
	}
	emit(&compiler, (StripInstruction){.opcode = STRIP_RETURN});

	size_t bytes = compiler.length * sizeof(StripInstruction);

	return compiler.failed ? NULL : memcpy(work_host(rows->work, bytes), compiler.code, bytes);
}

const StripInstruction *
strip_program_upload(Work *work, const StripInstruction *program)
{
	size_t length = 1;

	if (program == NULL)
		return NULL;
	while (program[length - 1].opcode != STRIP_RETURN)
		length++;
	return work_upload(work, program, length * sizeof(StripInstruction));
}
