# SPDX-License-Identifier: MIT
"""Two loads that do little but allocate: requests, or trees."""
import json
import sys


class Node:
    def __init__(self, depth: int) -> None:
        self.children = [Node(depth - 1), Node(depth - 1)] if depth else []

    def size(self) -> int:
        return 1 + sum(child.size() for child in self.children)


def trees() -> None:
    kept = Node(14)
    for _ in range(300):
        Node(10).size()
    kept.size()


def requests() -> None:
    recent: dict[int, list[tuple[str, float]]] = {}
    for number in range(60000):
        text = json.dumps({"id": number, "path": f"/items/{number}/parts",
                           "tags": [f"tag{i}" for i in range(8)]})
        request = json.loads(text)
        words = request["path"].split("/") + request["tags"]
        recent[number % 5000] = [(word.upper(), number / 7) for word in words]


{"trees": trees, "requests": requests}[sys.argv[1]]()
