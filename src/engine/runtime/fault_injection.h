/*
 * fault_injection.h
 *	  Faults that a test asks for.
 */
#ifndef ENGINE_RUNTIME_FAULT_INJECTION_H
#define ENGINE_RUNTIME_FAULT_INJECTION_H

#include "core/wire/protocol.h"

/* Returns whether the fault asked for before was still to come. */
extern bool provoke(const ProvokeRequest *request);

/* For each allocation on the device, with its client's socket or -1. True if it must fail. */
extern bool provoked_at_allocation(int socket);

#endif /* ENGINE_RUNTIME_FAULT_INJECTION_H */
