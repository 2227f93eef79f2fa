/*
 * init.h
 *	  Installs the cache's shared memory, hooks and supervisor.
 */
#ifndef CACHE_COMMANDS_INIT_H
#define CACHE_COMMANDS_INIT_H

/* Only under shared_preload_libraries. */
extern void cache_init(void);

/* ddl.c: a part of the above. */
extern void ddl_init(void);

#endif /* CACHE_COMMANDS_INIT_H */
