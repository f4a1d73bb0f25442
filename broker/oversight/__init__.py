"""A workspace as its owner sees it. Looking changes nothing that an agent can see."""
