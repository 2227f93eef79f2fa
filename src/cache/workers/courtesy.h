/*
 * courtesy.h
 *	  Cancels the loader's work when it is keeping others waiting.
 */
#ifndef CACHE_WORKERS_COURTESY_H
#define CACHE_WORKERS_COURTESY_H

extern void courtesy_init(void);
extern void courtesy_begin(Oid relid);

/* Returns whether the work was cancelled for another's sake. */
extern bool courtesy_end(void);

#endif /* CACHE_WORKERS_COURTESY_H */
