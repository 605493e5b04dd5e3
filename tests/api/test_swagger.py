"""Swagger UI is the first dashboard: everything is described, and every example works."""

import httpx

from tests.support import Server


def document_of(server):
    return httpx.get(f"{server.url}/openapi.json", timeout=90).json()


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"{method} {path}", operation


def test_every_route_parameter_and_field_is_described(shared_server):
    document = document_of(shared_server)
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
    page.set_default_timeout(120_000)
    with Server(f"sqlite:///{tmp_path / 'ledger.db'}") as server:
        expected = len(list(operations(document_of(server))))
        page.goto(f"{server.url}/docs")
        page.wait_for_selector(".opblock")
        # Once for all routes. Left to itself, Swagger UI reads the whole document again for each.
        page.evaluate("() => { ui.specActions.requestResolvedSubtree(['paths']) }")
        page.wait_for_function("!!ui.specSelectors.specResolvedSubtree(['paths'])")
        # Every route that is in view is drawn again at each step, so one group is open at a time.
        groups, answers = page.query_selector_all(".opblock-tag-section"), []
        for group in groups:
            press(group, ".opblock-tag")
        for group in groups:
            press(group, ".opblock-tag")
            group.wait_for_selector(".opblock", state="attached")
            answers += [execute(page, block, upload) for block in group.query_selector_all(".opblock")]
            press(group, ".opblock-tag")
        assert [(answer.url, answer.text()) for answer in answers if not answer.ok] == []
    assert len(answers) == expected


def execute(page, block, upload):
    press(block, ".opblock-summary-control")
    block.wait_for_selector("button.execute", state="attached")
    for chooser in block.query_selector_all("input[type=file]"):
        chooser.set_input_files(upload)
    with page.expect_response(lambda response: response.request.resource_type == "fetch") as pressed:
        press(block, "button.execute")
    press(block, ".opblock-summary-control")
    return pressed.value


def press(part, selector):
    """Without scrolling to it and waiting for its animation, which is most of the time of a mouse's click."""
    part.eval_on_selector(selector, "(button) => button.click()")
