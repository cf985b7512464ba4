"""Sharing builds among hosts, so that all the hosts finish at about the same time."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from math import prod

# Every choice is tried up to this many. The built-in feeds come to 576.
_MOST_CHOICES = 50_000


def assign_lanes(seconds: Mapping[str, Mapping[str, float]]) -> dict[str, list[str]]:
    """From each build's time on each host that has it, each host's builds in their given order.

    The longest lane is made as short as it can be, then the next longest, and so on. Between
    equal choices, a build goes to the earlier of its hosts.
    """
    options = {name: list(by_host) for name, by_host in seconds.items()}
    while prod(map(len, options.values())) > _MOST_CHOICES:
        name = max(options, key=lambda name: len(options[name]))
        options[name].remove(max(reversed(options[name]), key=seconds[name].__getitem__))

    def lane_times(hosts: tuple[str, ...]) -> list[float]:
        totals: dict[str, float] = defaultdict(float)
        for name, host in zip(options, hosts, strict=True):
            totals[host] += seconds[name][host]
        return sorted((round(total, 6) for total in totals.values()), reverse=True)

    lanes = defaultdict(list)
    for name, host in zip(options, min(product(*options.values()), key=lane_times), strict=True):
        lanes[host].append(name)
    return dict(lanes)
