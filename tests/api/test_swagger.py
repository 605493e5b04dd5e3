"""Swagger UI is the first dashboard: everything is described, and every example works."""

import httpx

from tests.support import Server


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"{method} {path}", operation


def test_every_route_parameter_and_field_is_described(shared_server):
    document = httpx.get(f"{shared_server.url}/openapi.json").json()
    bare = [name for name, operation in operations(document) if len(operation["summary"].split()) < 2]
    for name, operation in operations(document):
        bare += [
            f"{name} {item['name']}" for item in operation.get("parameters", []) if "description" not in item
        ]
    for name, schema in document["components"]["schemas"].items():
        fields = schema.get("properties", {})
        bare += [f"{name}.{field}" for field in fields if "description" not in fields[field]]
    assert bare == []


def test_every_example_succeeds_when_executed_in_a_browser(page, tmp_path):
    (upload := tmp_path / "returns.csv").write_text("date,a\n2024-01-02,0.01\n2024-01-03,-0.02\n")
    with Server(f"sqlite:///{tmp_path / 'ledger.db'}") as server:
        expected = len(list(operations(httpx.get(f"{server.url}/openapi.json").json())))
        page.goto(f"{server.url}/docs")
        page.locator(".opblock").first.wait_for()
        blocks, failures = page.locator(".opblock").all(), []
        for block in blocks:
            block.locator(".opblock-summary-control").click()
            block.locator("button.execute").wait_for()
            for chooser in block.locator("input[type=file]").all():
                chooser.set_input_files(upload)
            with page.expect_response(lambda response: response.request.resource_type == "fetch") as pressed:
                block.locator("button.execute").click()
            if not pressed.value.ok:
                failures.append((pressed.value.url, pressed.value.text()))
            block.locator(".opblock-summary-control").click()
    assert failures == []
    assert len(blocks) == expected
