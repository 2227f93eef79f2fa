/*
 * compile.h
 *	  From a query's expressions to programs.
 */
#ifndef ENGINE_COMPILE_H
#define ENGINE_COMPILE_H

#include "engine/stage.h"

/* On the host, until the job ends. */
typedef struct Program
{
	Instruction *code;
	uint32_t length;
	bool can_fail;
} Program;

extern Program compile(const Stage *stage, int32_t node);

/* Gives a dictionary column's codes. */
extern Program compile_codes(const Stage *stage, uint32_t column);
extern bool program_equal(Program a, Program b);
extern const Instruction *program_upload(Work *work, Program program);

/* Sets the stage's filter, if there is a node. Returns whether it can fail. */
extern bool compile_filter(Stage *stage, int32_t node);

/* A step that evaluates these nodes, lacking only its rows and where to put the values. */
extern EvaluateStep compile_list(const Stage *stage, const int32_t *nodes, uint32_t count,
								 bool *can_fail);

/* What is known of each node, in a stage that reads a table. */
extern const Facts *infer_facts(const Stage *stage);

#endif /* ENGINE_COMPILE_H */
