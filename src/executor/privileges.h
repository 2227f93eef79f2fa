/*
 * privileges.h
 *	  The privileges on the functions that the engine stands in for.
 */
#ifndef EXECUTOR_PRIVILEGES_H
#define EXECUTOR_PRIVILEGES_H

#include "translate/offload.h"

/* True if the user may execute every function that the node's ordinary plan might check. */
extern bool may_execute_all(const Offload *offload);

#endif /* EXECUTOR_PRIVILEGES_H */
