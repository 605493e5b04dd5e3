"""From a project's entries to its report: no I/O."""
