"""A walk through a report that asks for the reason of every null figure."""

# Null here means "not asked for" or "has none", and not "could not be computed".
LABELS = {"candidate", "benchmark", "name", "start", "end", "project"}


def nulls(value, path=""):
    if value is None:
        yield path.lstrip(".")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from nulls(item, f"{path}[{index}]")
    elif isinstance(value, dict):
        for key, item in value.items():
            if key != "params" and not (key in LABELS and item is None):
                yield from nulls(item, f"{path}.{key}")


def assert_nulls_are_explained(report):
    for section in (*report.families, report.overall):
        paths = set(nulls(section.model_dump()))
        assert paths == section.unavailable.keys() - LABELS
        assert all(reason.endswith(".") for reason in section.unavailable.values())
