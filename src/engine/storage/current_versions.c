/*
 * current_versions.c
 *	  The current version of each cached table. Versions are freed outside the lock.
 */
#include <stdlib.h>

#include "engine/storage/current_versions.h"

typedef struct Entry
{
	struct Entry *next;
	TableKey key;
	Version *version;
} Entry;

#define N_BUCKETS 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *buckets[N_BUCKETS];
static LIST_HEAD(, Ticket) tickets = LIST_HEAD_INITIALIZER(tickets);

static Entry **
find_link(TableKey key)
{
	Entry **link = &buckets[hash_mix(key.database, key.relid) % N_BUCKETS];

	while (*link != NULL &&
		   ((*link)->key.database != key.database || (*link)->key.relid != key.relid))
		link = &(*link)->next;
	return link;
}

static bool
evicts(TableKey pattern, TableKey key)
{
	return pattern.database == key.database && (pattern.relid == 0 || pattern.relid == key.relid);
}

Version *
versions_find(TableKey key)
{
	pthread_mutex_lock(&lock);

	Entry *entry = *find_link(key);
	Version *version = entry == NULL ? NULL : entry->version;

	if (version != NULL)
		version->references++;
	pthread_mutex_unlock(&lock);
	return version;
}

void
versions_evict(TableKey key)
{
	Entry *evicted = NULL;

	pthread_mutex_lock(&lock);
	for (Ticket *ticket = LIST_FIRST(&tickets); ticket != NULL; ticket = LIST_NEXT(ticket, link))
		ticket->revoked |= evicts(key, ticket->key);
	for (int b = 0; b < N_BUCKETS; b++)
	{
		for (Entry **link = &buckets[b]; *link != NULL;)
		{
			Entry *entry = *link;

			if (!evicts(key, entry->key))
			{
				link = &entry->next;
				continue;
			}
			*link = entry->next;
			entry->next = evicted;
			evicted = entry;
		}
	}
	pthread_mutex_unlock(&lock);

	while (evicted != NULL)
	{
		Entry *entry = evicted;

		evicted = entry->next;
		version_release(entry->version);
		free(entry);
	}
}

void
ticket_issue(Ticket *ticket, TableKey key)
{
	*ticket = (Ticket){.key = key};
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&tickets, ticket, link);
	pthread_mutex_unlock(&lock);
}

void
ticket_return(Ticket *ticket)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(ticket, link);
	pthread_mutex_unlock(&lock);
}

bool
versions_publish(const Ticket *ticket, Version *version)
{
	Version *replaced = NULL;

	pthread_mutex_lock(&lock);

	bool allowed = !ticket->revoked;

	if (allowed)
	{
		Entry **link = find_link(version->key);

		if (*link == NULL)
			*link = host_zeroed(1, sizeof(Entry));
		replaced = (*link)->version;
		(*link)->key = version->key;
		(*link)->version = version;
		version->references++;
	}
	pthread_mutex_unlock(&lock);
	version_release(replaced);
	return allowed;
}

/* Needs the lock. */
static bool
another_loads(const Ticket *own, TableKey key)
{
	for (Ticket *ticket = LIST_FIRST(&tickets); ticket != NULL; ticket = LIST_NEXT(ticket, link))
		if (ticket != own && evicts(ticket->key, key))
			return true;
	return false;
}

Version **
versions_list(const Ticket *ticket, size_t *count)
{
	Version **versions = NULL;

	*count = 0;
	pthread_mutex_lock(&lock);
	for (int b = 0; b < N_BUCKETS; b++)
	{
		for (Entry *entry = buckets[b]; entry != NULL; entry = entry->next)
		{
			if (another_loads(ticket, entry->key))
				continue;
			versions = host_resize(versions, *count + 1, sizeof(Version *));
			versions[(*count)++] = entry->version;
			entry->version->references++;
		}
	}
	pthread_mutex_unlock(&lock);
	return versions;
}

void
versions_replace(const Ticket *ticket, Version *old, Version *version)
{
	pthread_mutex_lock(&lock);

	Entry *entry = *find_link(old->key);
	bool allowed = entry != NULL && entry->version == old && !another_loads(ticket, old->key);

	if (allowed)
	{
		entry->version = version;
		version->references++;
	}
	pthread_mutex_unlock(&lock);
	if (allowed)
		version_release(old);
}
