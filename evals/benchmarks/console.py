"""How quick the console's lists are with 5,000 Agents, against the same list with 50, and against kubectl."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import Browser, Page

from evals.benchmarks._cluster import enter_cluster
from evals.benchmarks._figures import record
from harness import Object, manifests
from harness.browser import chromium
from harness.console import bridle_ui, go
from harness.kube import Kube

SIZES = (50, 5000)
ROUNDS = 5
# Each gives the milliseconds from an action until the frame that shows it has been drawn.
DRAWN = """async (action) => {
    const began = performance.now();
    action();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - began;
}"""
ACTIONS = {
    "sort": 'document.querySelector("[role=columnheader] button").click()',
    "scroll a screen": 'document.querySelector("[role=table]").scrollBy(0, 800)',
    "a key in the filter": """const box = document.querySelector("input[type=search]");
        box.focus();
        document.execCommand(box.value ? "delete" : "insertText", false, "7")""",
}


def median_ms(work: Callable[[int], object]) -> float:
    def timed(number: int) -> float:
        began = time.perf_counter()
        work(number)
        return (time.perf_counter() - began) * 1000

    return statistics.median(timed(number) for number in range(ROUNDS))


def wait_for_text(page: Page, selector: str, text: str) -> None:
    script = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
    page.wait_for_function(script, arg=[selector, text])


def measure(browser: Browser, kube: Kube, size: int) -> dict[str, float]:
    spec: Object = {"description": "Answers questions about one team's handbook.", "instructions": "Be brief. " * 100}
    spec |= {"modelRef": {"name": "chat"}}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(kube.create, (manifests.agent(f"team-{number}", **spec) for number in range(size))))
    figures = {"kubectl get agents": median_ms(lambda _: kube.kubectl("get", "agents"))}
    with bridle_ui(kube) as console, console.tab(browser) as page:
        go(page, f"/agents?namespace={kube.namespace}")

        def load(_: int) -> None:
            page.reload()
            wait_for_text(page, ".total", f"{size:,}")

        def change(number: int) -> None:
            kube.patch("Agent", "team-0", {"spec": {"modelRef": {"name": f"route-{number}"}}})
            wait_for_text(page, "[role=table]", f"route-{number}")

        figures["load the page"] = median_ms(load)
        figures["show a change"] = median_ms(change)
        for name, action in ACTIONS.items():
            figures[name] = statistics.median(page.evaluate(f"({DRAWN})(() => {{ {action} }})") for _ in range(ROUNDS))
    return figures


def main() -> None:
    cluster = enter_cluster("evals.benchmarks.console")
    # The operator's work on 5,000 new Agents would take the cores that are being measured.
    with cluster.operator_stopped(), chromium() as browser:
        results = []
        for size in SIZES:
            kube = cluster.create_namespace("console")
            results.append(measure(browser, kube, size))
            kube.kubectl("delete", "--raw", f"/apis/{manifests.API_VERSION}/namespaces/{kube.namespace}/agents")
    few, many = results
    for name in few:
        record(f"{name}, {SIZES[0]} Agents", few[name], "ms")
        record(f"{name}, {SIZES[1]:,} Agents", many[name], "ms")


if __name__ == "__main__":
    main()
