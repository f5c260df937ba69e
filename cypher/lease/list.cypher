// One that is being deleted as it is read shows without its properties, and is left out.
MATCH (node:KgcLease)
WITH node {.token, .run, .holder, .format, .expires} AS lease
WHERE lease.token IS NOT NULL AND lease.format IS NOT NULL AND lease.expires IS NOT NULL
RETURN lease, lease.expires > timestamp()
