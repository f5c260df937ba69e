// The lock that this takes lasts until the commit, so nobody can take the lease before that.
MATCH (lease:KgcLease {token: $token})
SET lease.expires = timestamp() + $milliseconds
RETURN count(*)
