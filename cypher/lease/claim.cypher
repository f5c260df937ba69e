MERGE (lease:KgcLease {token: $token})
SET lease += {run: $run, holder: $holder, format: $format, expires: timestamp() + $milliseconds}
