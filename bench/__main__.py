"""Runs the measurements named on the command line, or all of them."""

import sys

import uvloop

from bench import checkins, hook, messaging, rig, wakes

MEASUREMENTS = {
    "send": messaging.send,
    "talk": messaging.talk,
    "checkin": checkins.at_rest,
    "checkin-storm": checkins.storm,
    "watcher-wake": wakes.watcher,
    "webhook-wake": wakes.webhook,
    "hook": hook.hook,
}


async def main(names: list[str]) -> None:
    for name in names:
        # A fresh store each time, so that no figure depends on what ran before it.
        async with rig.running() as running:
            await MEASUREMENTS[name](running)


if unknown := set(sys.argv[1:]) - MEASUREMENTS.keys():
    sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(MEASUREMENTS)}.")
uvloop.run(main(sys.argv[1:] or list(MEASUREMENTS)))
