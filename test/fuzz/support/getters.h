/*
 * getters.h
 *	  Running every getter that suits a path.
 */
#ifndef FUZZ_GETTERS_H
#define FUZZ_GETTERS_H

#include "core/protobuf/pb_path.h"

/* Aborts if ways to get one result disagree. */
extern void check_getters(PbBytes message, PbBytes path);

#endif /* FUZZ_GETTERS_H */
