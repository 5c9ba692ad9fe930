"""The DAG of a run, which grows as steps are expanded, and the loop that works through it."""

import heapq
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from typing import Literal, NamedTuple

import anyio
import networkx as nx


class Node(NamedTuple):
    kind: Literal["start", "group", "end"]
    """A step's groups lie between its `start`, which makes them, and its `end`."""
    id: str


class Dag:
    def __init__(self) -> None:
        self._graph: nx.DiGraph[Node] = nx.DiGraph()
        self._done: set[Node] = set()
        self._unfinished: dict[Node, int] = {}
        """How many of its predecessors each node still waits for."""
        self._new: list[Node] = []
        self._lengths: dict[Node, float] = {}

    def add(
        self, node: Node, after: Iterable[Node] = (), before: Node | None = None, weight: float = 0
    ) -> None:
        self._graph.add_node(node, weight=weight)
        self._unfinished[node] = 0
        self._new.append(node)
        for earlier in after:
            self._order(earlier, node)
        if before:
            self._order(node, before)

    def _order(self, earlier: Node, later: Node) -> None:
        if not self._graph.has_edge(earlier, later):
            self._graph.add_edge(earlier, later)
            self._unfinished[later] += earlier not in self._done

    def ancestors(self, node: Node) -> set[Node]:
        return nx.ancestors(self._graph, node)

    async def work(self, visit: Callable[[Node], Awaitable[None]], jobs: int) -> None:
        """Visit each node when it is ready: `jobs` groups at once, longest path first."""
        ready: list[tuple[float, int, Node]] = []
        order = itertools.count()
        running = Counter[str]()

        async def run(node: Node) -> None:
            await visit(node)
            running[node.kind] -= 1
            self._done.add(node)
            freed = self._take_new()
            for later in self._graph.successors(node):
                self._unfinished[later] -= 1
                if not self._unfinished[later]:
                    freed.append(later)
            release(freed)

        def release(nodes: list[Node]) -> None:
            for node in nodes:
                if node.kind == "group":
                    heapq.heappush(ready, (-self._lengths[node], next(order), node))
                else:
                    launch(node)
            while ready and running["group"] < jobs:
                launch(heapq.heappop(ready)[-1])

        def launch(node: Node) -> None:
            running[node.kind] += 1
            tasks.start_soon(run, node)

        async with anyio.create_task_group() as tasks:
            release(self._take_new())

    def _take_new(self) -> list[Node]:
        """Measure the paths again if nodes were added, and give those that wait for nothing."""
        new, self._new = self._new, []
        if new:
            for node in reversed(list(nx.topological_sort(self._graph))):
                onward = max((self._lengths[later] for later in self._graph[node]), default=0)
                self._lengths[node] = self._graph.nodes[node]["weight"] + onward
        return [node for node in new if not self._unfinished[node]]
