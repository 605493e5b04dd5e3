"""Each workload beside its fastest peer, in one run."""
