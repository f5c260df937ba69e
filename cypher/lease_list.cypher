MATCH (lease:KgcLease)
RETURN lease {.token, .run, .holder, .format, .expires}, lease.expires > timestamp()
