/*
 * hooks.h
 *	  Where the extension joins PostgreSQL's planner.
 */
#ifndef PLANNER_HOOKS_H
#define PLANNER_HOOKS_H

/* Only under shared_preload_libraries. */
extern void planner_init(void);

#endif /* PLANNER_HOOKS_H */
