"""What a plan from EXPLAIN (FORMAT JSON) says about how its query ran."""

from collections.abc import Container, Iterator
from typing import Any

from shapes import Plan

WHOLE, PARTLY, FELL_BACK, NOT_OFFLOADED = WAYS = "whole", "in part", "fell back", "not offloaded"
NO_SCAN = "needed no scan"
TRIVIAL_NODES = ("Limit", "Result")


def nodes(node: Any, parameters: bool = True) -> Iterator[Any]:
    """A plan's nodes from the top down, with or without the subqueries that give parameters."""
    yield node
    for child in node.get("Plans", []):
        if parameters or child["Parent Relationship"] != "InitPlan":
            yield from nodes(child, parameters)


def gpu_nodes(plan: Any) -> list[Any]:
    return [node for node in nodes(plan) if "Custom Plan Provider" in node]


def served(plan: Any) -> list[Any]:
    """The Gpu nodes whose rows came from the engine."""
    return [node for node in gpu_nodes(plan) if node["Actual Loops"] and "Fallback" not in node]


def shows(plan: Any, wanted: Plan, version: int) -> bool:
    if wanted == Plan.ANY:
        return True
    if wanted == Plan.NO_GPU:
        return not gpu_nodes(plan)
    if wanted == Plan.RESCAN:
        return any(node["Actual Loops"] > 1 for node in served(plan))
    removed = wanted == Plan.NO_JOIN or (wanted == Plan.NO_JOIN_FROM_18 and version >= 18)
    return bool(served(plan)) and not (removed and any("Join Type" in n for n in nodes(plan)))


def how_it_ran(plan: Any) -> list[str]:
    """Of a query on one table: one of WAYS, and then details."""
    spine = list(nodes(plan, parameters=False))
    gpu = next((node for node in spine if "Custom Plan Provider" in node), None)
    if not gpu:
        return [NOT_OFFLOADED if "Relation Name" in spine[-1] else NO_SCAN]
    if "Fallback" in gpu:
        return [FELL_BACK, f"because {gpu['Fallback']}"]
    whole = "Filter" not in gpu and all(n["Node Type"] in TRIVIAL_NODES for n in spine[:-1])
    mixed = ["cache and heap"] if gpu.get("Cached Pages") and gpu.get("Heap Pages") else []
    spans = ["over partitions"] if gpu.get("Partitions Read", 0) > 1 else []
    return [WHOLE if whole else PARTLY, gpu["Custom Plan Provider"], *mixed, *spans]


def gpu_at_root(plan: Any) -> bool:
    """Whether a Gpu node gives the query's rows, with only trivial nodes above it."""
    top = next((n for n in nodes(plan, False) if n["Node Type"] not in TRIVIAL_NODES), plan)
    return "Custom Plan Provider" in top and "Filter" not in top


def joins_with_init_plan(plan: Any) -> bool:
    has_init_plan = any(node.get("Parent Relationship") == "InitPlan" for node in nodes(plan))
    return has_init_plan and any("Join" in str(node.get("Operators")) for node in gpu_nodes(plan))


def fallbacks(plan: Any) -> list[str]:
    return [node["Fallback"] for node in gpu_nodes(plan) if "Fallback" in node]


def how_join_ran(plan: Any, cached: Container[str]) -> str:
    """Of a query on several tables, of which these are cached: one of WAYS, or NO_SCAN."""
    if fallbacks(plan):
        return FELL_BACK
    scanned = any(
        node.get("Relation Name") in cached and node["Actual Loops"]
        for node in nodes(plan)
        if "Custom Plan Provider" not in node
    )
    if not served(plan):
        return NOT_OFFLOADED if scanned else NO_SCAN
    return WHOLE if gpu_at_root(plan) and not scanned else PARTLY
