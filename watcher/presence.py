"""What a look at a pane says about its agent."""

from bellpull.client._watcher_models import Pane, Presence
from bellpull.watcher.drivers import driver_for
from bellpull.watcher.obstacles import Deferred, Failed, Obstacle

_PRESENCE_BEHIND: dict[Obstacle, Presence] = {
    Obstacle.BUSY: "busy",
    Obstacle.DIALOG: "blocked",
    Obstacle.DRAFT: "idle",
    Obstacle.SHELL: "offline",
    Obstacle.NOT_HERE: "offline",
}


def presence_in(pane: Pane) -> Presence | None:
    """None where the look tells nothing, so that it does not overrule a hook."""
    try:
        driver_for(pane.driver, pane.target).check()
    except Deferred as deferred:
        return _PRESENCE_BEHIND.get(deferred.obstacle)
    except Failed:
        return None
    return "idle"
