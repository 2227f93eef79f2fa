/*
 * warm_up.c
 *	  Readying an idle thread and the device for a query.
 *
 * After a pause, the driver's code has left the processor's caches, and the first call of each kind
 * takes several times as long. So each is made once while the client is still planning.
 */
#include "engine/runtime/warm_up.h"

void
warm_up(Work *work)
{
	uint64_t words[2] = {0};
	TrialStep step = {backend.allocate(sizeof(words))};

	if (step.words == NULL)
		return;
	backend.upload(step.words, words, sizeof(words));
	backend.zero(step.words, sizeof(words));
	backend.step(work, STEP_trial, &step, 1);
	backend.download(words, step.words, sizeof(words));
	backend.wait();
	backend.release(step.words);
}
