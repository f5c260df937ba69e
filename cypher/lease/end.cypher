// Unless it has been renewed since it read as $expires. Writing first takes the node's lock.
MATCH (lease:KgcLease {token: $token})
SET lease.token = $token
WITH lease WHERE $expires IS NULL OR lease.expires = $expires
DELETE lease
