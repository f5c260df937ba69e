CREATE (:KgcLease {token: $token, run: $run, holder: $holder, format: $format,
  expires: timestamp() + $milliseconds})
