"""Running `sync` unattended: reuse, records, metrics, health and the scheduler."""
